package algorithms

import (
	_ "embed" // for the kernels
	"fmt"
	"math"
	"strings"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

//go:embed fft.cl
var fftSource string

// FFT makes a pass of Stockham's algorithm for each factor of the length. The
// passes alternate between the output and scratch memory, and end in the output.
func (a *Algorithms) FFT(r backend.FFT) error {
	factors := radices(r.Length)
	if !r.Type.Is(dtype.Complex) || factors == nil {
		return errs.New(errs.ErrUnsupported, "fft: cannot transform %d elements of %s", r.Length, r.Type)
	}
	size := r.Outer * r.Length * r.Inner
	buffers := [2]backend.Dense{r.Out}
	if len(factors) > 1 {
		block, err := r.Pool.Alloc(size*r.Type.Size(), backend.Plain)
		if err != nil {
			return err
		}
		defer r.Pool.Free(block)
		buffers[1].Memory = block
	}
	from, done := r.In, 1
	for pass, radix := range factors {
		left, scale := len(factors)-1-pass, 1.0
		if left == 0 {
			scale = r.Scale
		}
		scaleBits := int(dtype.FromComplex(dtype.Part(r.Type), complex(scale, 0))[0])
		write := func() source { return fftPass(radix, r.Type) }
		err := a.run(r.Pool, variant{fmt.Sprint("fft", radix), r.Type}, write, func(j *job) {
			j.itemSteps += 4 * radix * codegen.MemorySteps
			j.items("fft_pass", size/radix, buffers[left%2], from, size/radix, r.Length/radix, r.Inner, done, r.Inverse, scaleBits)
		})
		if err != nil {
			return err
		}
		from, done = buffers[left%2], done*radix
	}
	return nil
}

// radices factors a length, or returns nil. The small factors come first, since
// the first pass scatters its stores a radix apart.
func radices(length int) (factors []int) {
	var sixteens []int
	for ; length%16 == 0; length /= 16 {
		sixteens = append(sixteens, 16)
	}
	for _, radix := range append([]int{8, 4}, backend.FFTPrimes...) {
		for ; length%radix == 0; length /= radix {
			factors = append(factors, radix)
		}
	}
	if length > 1 {
		return nil
	}
	return append(factors, sixteens...)
}

func fftPass(radix int, t dtype.DType) source {
	fromBits, suffix := "as_float((uint)(bits))", "f"
	if t == dtype.Complex128 {
		fromBits, suffix = "as_double(bits)", ""
	}
	var cosines, sines []string
	for k := range radix {
		sine, cosine := math.Sincos(-2 * math.Pi * float64(k) / float64(radix))
		if 4*k%radix == 0 {
			sine, cosine = math.Round(sine), math.Round(cosine)
		}
		cosines = append(cosines, fmt.Sprintf("%.17e%s", cosine, suffix))
		sines = append(sines, fmt.Sprintf("%.17e%s", sine, suffix))
	}
	return source{plain: fftSource, defines: map[string]any{
		"RADIX": radix, "REAL": clmath.Type(dtype.Part(t)), "T": clmath.Type(t), "FROM_BITS(bits)": fromBits,
		"COSINES": strings.Join(cosines, ","), "SINES": strings.Join(sines, ","),
	}}
}
