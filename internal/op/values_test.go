package op_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"ndbridge/internal/dtype"
)

var families = map[string]dtype.Kind{
	"integer": dtype.Integer, "signed": dtype.Signed, "unsigned": dtype.Unsigned,
	"float": dtype.Float, "complex": dtype.Complex,
}

// casesFor picks the cases about one type, or about a cast from it to another.
func casesFor(lines string, from, to dtype.DType) (cases []string) {
	includes := func(names string, t dtype.DType) bool {
		return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
			return name == t.String() || t.Is(families[name]) && t != dtype.Float16
		})
	}
	for line := range strings.Lines(lines) {
		types, list, _ := strings.Cut(line, ":")
		sources, targets, _ := strings.Cut(types, ">")
		if includes(sources, from) && (to == dtype.None || includes(targets, to)) {
			cases = append(cases, strings.Split(list, ";")...)
		}
	}
	return cases
}

// parse reads a number, or the min or max of an integer type.
func parse(t dtype.DType, text string) dtype.Bits {
	switch {
	case text == "min":
		least, _ := dtype.Range(t)
		return dtype.FromInt(t, least)
	case text == "max":
		_, greatest := dtype.Range(t)
		return dtype.FromUint(t, greatest)
	case t.Is(dtype.Signed):
		return dtype.FromInt(t, must(strconv.ParseInt(text, 10, 64)))
	case t.Is(dtype.Unsigned):
		return dtype.FromUint(t, must(strconv.ParseUint(text, 10, 64)))
	}
	return dtype.FromComplex(t, must(strconv.ParseComplex(text, 128)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// draw returns a random value, with a taste for where functions go wrong.
func draw(t dtype.DType, r *rand.Rand) dtype.Bits {
	switch {
	case t == dtype.Bool:
		return dtype.Bits{r.Uint64N(2)}
	case t.Is(dtype.Integer) && r.IntN(8) == 0:
		return parse(t, []string{"min", "max"}[r.IntN(2)])
	case t.Is(dtype.Integer):
		return dtype.FromInt(t, int64(r.Uint64())>>r.IntN(70))
	}
	return dtype.FromComplex(t, complex(drawReal(dtype.Part(t), r), drawReal(dtype.Part(t), r)))
}

func drawReal(t dtype.DType, r *rand.Rand) float64 {
	f := formats[t]
	sign := float64(1 - 2*r.IntN(2))
	switch r.IntN(8) {
	case 0:
		return sign * []float64{0, 1, math.Inf(1), math.NaN(), f.greatest, f.least}[r.IntN(6)]
	case 1:
		return sign * f.least * math.Exp2(r.Float64()*40)
	case 2:
		return sign * math.Pow(f.greatest, 2*r.Float64()-1)
	case 3:
		return sign * math.Log(f.greatest) * 1.1 * r.Float64()
	case 4:
		return sign * (1 + math.Ldexp(r.NormFloat64(), -r.IntN(f.digits)))
	case 5:
		return sign * math.Round(math.Exp2(r.Float64()*20)) * math.Pi / 2
	case 6:
		return sign * float64(r.IntN(20)) / 2
	}
	return r.NormFloat64()
}

var formats = map[dtype.DType]struct {
	digits          int
	least, greatest float64
}{
	dtype.Float16: {11, 0x1p-24, 65504},
	dtype.Float32: {24, math.SmallestNonzeroFloat32, math.MaxFloat32},
	dtype.Float64: {53, math.SmallestNonzeroFloat64, math.MaxFloat64},
}

// number widens an inexact value.
func number(t dtype.DType, bits dtype.Bits) complex128 {
	if x, isReal := bits.Value(t).(float64); isReal {
		return complex(x, 0)
	}
	return bits.Value(t).(complex128)
}
