package vector

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"ndbridge/internal/backend/cpu/scalar"
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

const allowedULPs = 3

// ulpsOf allows more for erfc, which is a product of rounded factors.
func ulpsOf(name string) float64 {
	if strings.HasPrefix(name, "erfc") {
		return 2 * allowedULPs
	}
	return allowedULPs
}

// references lists the operations that are not exact.
var references = [op.Count]func(float64) float64{
	op.Exp: math.Exp, op.Log: math.Log, op.Tanh: math.Tanh, op.Sin: math.Sin, op.Cos: math.Cos,
	op.Expm1: math.Expm1, op.Sinh: math.Sinh, op.Cosh: math.Cosh, op.Tan: math.Tan,
	op.Log2: math.Log2, op.Log10: math.Log10, op.Log1p: math.Log1p,
	op.Asin: math.Asin, op.Acos: math.Acos, op.Atan: math.Atan,
	op.Asinh: math.Asinh, op.Acosh: math.Acosh, op.Atanh: math.Atanh,
	op.Erf: math.Erf, op.Erfc: math.Erfc, op.Expit: scalar.Expit, op.Logit: scalar.Logit,
}

func applied[T float](t *testing.T, o op.Op, of dtype.DType, x []T) []T {
	loop := Apply(o, of)
	if loop == nil {
		t.Skip("no vector loop in this build or on this processor")
	}
	y := make([]T, len(x))
	loop(len(x), unsafe.Pointer(&y[0]), unsafe.Pointer(&x[0]), nil, nil)
	return y
}

// ulps32 is the error of got in units of want's last place as a float32. Signs,
// NaN and overflow must be just right.
func ulps32(got float32, want float64) float64 {
	x, rounded := float64(got), float64(float32(want))
	switch {
	case math.IsNaN(x) && math.IsNaN(want), math.IsInf(x, 0) && x == rounded:
		return 0
	case math.IsNaN(x), math.IsNaN(want), math.IsInf(rounded, 0), math.Signbit(x) != math.Signbit(want):
		return math.Inf(1)
	}
	binade := math.Float64frombits(math.Float64bits(want) & (0x7ff << 52))
	return math.Abs(x-want) / max(binade*0x1p-23, 0x1p-149)
}

// A stride of 1 tries every float32, which takes several minutes a function.
func TestFloat32Accuracy(t *testing.T) {
	stride := uint64(8191)
	if stress {
		stride = 61
	}
	for o, reference := range references {
		if reference == nil {
			continue
		}
		t.Run(op.Op(o).String(), func(t *testing.T) {
			var worst float64
			var x []float32
			check := func() {
				for i, got := range applied(t, op.Op(o), dtype.Float32, x) {
					want := reference(float64(x[i]))
					if worst = max(worst, ulps32(got, want)); worst > ulpsOf(op.Op(o).String()) {
						t.Fatalf("at %v: got %v, want %v", x[i], got, want)
					}
				}
				x = x[:0]
			}
			for bits := uint64(0); bits < 1<<32; bits += stride {
				if x = append(x, math.Float32frombits(uint32(bits))); len(x) == 4096 {
					check()
				}
			}
			hard := append([]float64{128 * math.Ln2, 150 * math.Ln2, 126 * math.Ln2}, edges...)
			for k := 1.0; k < 1<<21; k = math.Ceil(k * 1.01) {
				hard = append(hard, k*math.Pi/2)
			}
			for _, v := range hard {
				for step := range uint32(5) {
					near := math.Float32frombits(math.Float32bits(float32(v)) + step - 2)
					x = append(x, near, -near)
				}
			}
			check()
			t.Logf("worst error: %.3f ULP", worst)
		})
	}
}

func wide(x float64) *big.Float { return big.NewFloat(x).SetPrec(160) }

// wideExp is good to over 100 bits: a Taylor series at x/2¹⁶, squared 16 times.
func wideExp(x float64) *big.Float {
	total, term := wide(1), wide(1)
	for k := 1.0; k < 16; k++ {
		total.Add(total, term.Mul(term, wide(x)).Quo(term, wide(k*0x1p16)))
	}
	for range 16 {
		total.Mul(total, total)
	}
	return total
}

// wideLog refines a close guess with a step of Newton's method.
func wideLog(x, guess float64) *big.Float {
	y := wide(x)
	return y.Quo(y, wideExp(guess)).Sub(y, wide(1)).Add(y, wide(guess))
}

func ulps64(got float64, want *big.Float) float64 {
	if rounded, _ := want.Float64(); math.IsNaN(got) || math.IsInf(rounded, 0) {
		if got == rounded {
			return 0
		}
		return math.Inf(1)
	}
	difference := new(big.Float).Sub(want, wide(got))
	ulps, _ := difference.SetMantExp(difference, -max(want.MantExp(nil)-53, -1074)).Float64()
	return math.Abs(ulps)
}

func TestFloat64Accuracy(t *testing.T) {
	count := 1000
	if stress {
		count = 200_000
	}
	random := rand.New(rand.NewPCG(5, 6))
	between := func(low, high float64) []float64 {
		x := make([]float64, count)
		for i := range x {
			x[i] = low + (high-low)*random.Float64()
		}
		return x
	}
	anyPositive := between(-1074, 1024)
	for i, exponent := range anyPositive {
		anyPositive[i] = math.Exp2(exponent)
	}
	const overflow, underflow = 1024 * math.Ln2, -1075 * math.Ln2

	for _, c := range []struct {
		op    op.Op
		x     []float64
		truth func(x, guess float64) *big.Float
	}{
		{
			op.Exp,
			slices.Concat(between(-750, 715), between(-750, -705), between(-1, 1), between(-1e-15, 1e-15),
				between(overflow-1e-12, overflow+1e-12), between(underflow-1e-12, underflow+1e-12)),
			func(x, _ float64) *big.Float { return wideExp(x) },
		},
		{
			op.Log,
			slices.Concat(anyPositive, between(0.5, 2), between(1-1e-13, 1+1e-13), between(0x1p-1074, 0x1p-1021),
				[]float64{0x1p-1074, 0x1p-1022, math.MaxFloat64}),
			wideLog,
		},
	} {
		t.Run(c.op.String(), func(t *testing.T) {
			var worst float64
			for i, got := range applied(t, c.op, dtype.Float64, c.x) {
				want := c.truth(c.x[i], got)
				if worst = max(worst, ulps64(got, want)); worst > allowedULPs {
					t.Fatalf("at %v: got %v, want %.20g", c.x[i], got, want)
				}
			}
			t.Logf("worst error: %.3f ULP", worst)
		})
	}
}

// The plain loops are within about 2 ULP, and have the standard's special values.
func TestApproximateLoopsAreNearTheirTwins(t *testing.T) {
	const n = 20_000
	for _, s := range subjects(t) {
		if !s.approximate {
			continue
		}
		operands, random := s.draw(2*n), rand.New(rand.NewPCG(7, 8))
		part := dtype.Part(s.result)
		for _, operand := range operands {
			for i := range len(operand) / part.Size() / 2 { // half are of a size at which the formulas change
				x := encode(random.NormFloat64(), part)
				copy(operand[i*part.Size():][:part.Size()], binary.LittleEndian.AppendUint64(nil, x))
			}
		}
		ours, twins := s.compute(s.loop, 2*n, operands), s.compute(s.twin, 2*n, operands)
		for i := range len(ours) / part.Size() {
			got, want := element(ours, part, i), element(twins, part, i)
			if isNaN(got, part) != isNaN(want, part) || !isNaN(got, part) && max(got, want)-min(got, want) > uint64(ulpsOf(s.name))+1 {
				t.Errorf("%s of %#x, %#x: got %#x, want %#x", s.name,
					element(operands[0], part, i), element(operands[len(operands)-1], part, i), got, want)
				break
			}
		}
	}
}

func TestWholePowersAndTheirLogarithmsAreExact(t *testing.T) {
	for _, of := range []dtype.DType{dtype.Float32, dtype.Float64} {
		check := func(o op.Op, want, a, b float64) {
			got, x, y := uint64(0), encode(a, of), encode(b, of)
			if loop := Apply(o, of); loop != nil {
				if loop(1, unsafe.Pointer(&got), unsafe.Pointer(&x), unsafe.Pointer(&y), nil); got != encode(want, of) {
					t.Errorf("%v of %s %v, %v: got %#x, want %v", o, of, a, b, got, want)
				}
			}
		}
		for base := -300.0; base <= 300; base++ {
			for k, power := 0.0, 1.0; k < 60 && math.Abs(power) < math.Ldexp(1, 7*of.Size()-4) && math.Abs(power) < 0x1p53; k, power = k+1, power*base {
				check(op.Pow, power, base, k)
				switch base {
				case 2:
					check(op.Log2, k, power, 0)
				case 10:
					check(op.Log10, k, power, 0)
				}
			}
			check(op.Pow, math.Abs(base), base*base, 0.5)
		}
	}
}

func TestSpecialValuesAreExact(t *testing.T) {
	inf, nan, negativeZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	for o, cases := range map[op.Op][][2]float64{
		op.Exp:  {{0, 1}, {negativeZero, 1}, {inf, inf}, {-inf, 0}, {1e30, inf}, {-1e30, 0}, {nan, nan}},
		op.Log:  {{1, 0}, {0, -inf}, {negativeZero, -inf}, {inf, inf}, {-inf, nan}, {-1, nan}, {nan, nan}},
		op.Tanh: {{0, 0}, {negativeZero, negativeZero}, {inf, 1}, {-inf, -1}, {20, 1}, {nan, nan}},
		op.Sin:  {{0, 0}, {negativeZero, negativeZero}, {inf, nan}, {-inf, nan}, {nan, nan}},
		op.Cos:  {{0, 1}, {negativeZero, 1}, {inf, nan}, {-inf, nan}, {nan, nan}},
	} {
		t.Run(o.String(), func(t *testing.T) {
			for _, c := range cases {
				results := []float64{float64(applied(t, o, dtype.Float32, []float32{float32(c[0])})[0])}
				if Apply(o, dtype.Float64) != nil {
					results = append(results, applied(t, o, dtype.Float64, c[:1])...)
				}
				for _, got := range results {
					if !identical(got, c[1]) {
						t.Errorf("at %v: got %v, want %v", c[0], got, c[1])
					}
				}
			}
		})
	}
}
