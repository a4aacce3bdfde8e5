package clmath

import (
	_ "embed" // for the source

	"ndbridge/internal/dtype"
)

//go:embed product.cl
var productSource string

// ROUNDS_TO_ZERO is the log2 of half the least subnormal.
const (
	singleProduct = `typedef float Part;
#define ROUNDS_TO_ZERO (-150)
#define POWER_OF_TWO(n) as_float(((n) + 127) << 23)
`
	doubleProduct = `typedef double Part;
#define ROUNDS_TO_ZERO (-1075)
#define POWER_OF_TWO(n) as_double(((n) + 1023L) << 52)
`
)

// Product returns the source with which reductions and scans multiply a float
// or complex type: a Total, made by total_of, joined by combine with the earlier
// one first, and read by value_of.
func Product(t dtype.DType) string {
	prelude := singleProduct
	if dtype.NeedsFP64(t) {
		prelude = doubleProduct
	}
	if t.Is(dtype.Complex) {
		prelude += "#define FACTOR_IS_COMPLEX\n"
	}
	return prelude + "typedef " + Type(t) + " Factor;\n" + productSource
}

// ProductBytes is the size of Product's Total.
func ProductBytes(t dtype.DType) int { return 16 + t.Size()/8*8 }
