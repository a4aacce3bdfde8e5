package algorithms_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

// scatterAdd adds to all but the first and last of some elements, and gives them all.
func scatterAdd[T any](r *rig, t dtype.DType, start []T, positions []int64, values []T) (sums []T, done bool) {
	r.Helper()
	out := upload(r, start)
	done, err := r.ScatterAdd(backend.ScatterAdd{
		Scratch: r.scratch, Type: t, Out: backend.Dense{Memory: out.Memory, Offset: 1}, Length: len(start) - 2,
		Positions: upload(r, positions), Values: upload(r, values), Count: len(positions), Broadcast: len(values) == 1,
	})
	must(r, err)
	return download[T](r, out, len(start)), done
}

// checkWholeSums adds numbers whose sums are exact in any order.
func checkWholeSums[T int32 | int64 | float32 | complex64](r *rig, t dtype.DType, next func() T) {
	for _, size := range chosen([][3]int{{3, 1, 1}, {5, 9000, 9000}, {700, 3000, 1}, {20_000, 5000, 5000}}, [][3]int{{5, 2100, 2100}}) {
		want, values := generate(size[0], next), generate(size[2], next)
		positions := generate(size[1], func() int64 { return r.random.Int64N(int64(size[0])+1) - 1 })
		got, done := scatterAdd(r, t, want, positions, values)
		for i, position := range positions {
			if position > 0 && int(position) < len(want)-1 {
				want[position] += values[i%len(values)]
			}
		}
		if !done || !slices.Equal(got, want) {
			r.Errorf("%s %v: done is %v, or the sums are wrong", t, size, done)
		}
	}
}

func TestScatterAddShapes(t *testing.T) {
	withTiles(t, func(r *rig) {
		checkWholeSums(r, dtype.Int32, r.random.Int32)
		checkWholeSums(r, dtype.Int64, func() int64 { return int64(r.random.Uint64()) })
		checkWholeSums(r, dtype.Float32, r.smallInteger)
		checkWholeSums(r, dtype.Complex64, func() complex64 { return complex(r.smallInteger(), r.smallInteger()) })
	})
}

// checkCancellation hides a few small terms in each bin among huge ones that cancel.
func checkCancellation[T float32 | float64](r *rig, t dtype.DType, precision, reach int) {
	const bins = 40
	var positions []int64
	var values []T
	exact := generate(bins+2, func() *big.Float { return new(big.Float).SetPrec(3000) })
	for i := range 3000 {
		bin, value := 1+i%bins, T(math.Ldexp(r.random.NormFloat64(), r.random.IntN(2*reach)-reach))
		if i < bins || i < 5*bins && bin > bins/2 {
			value = T(math.Ldexp(r.random.NormFloat64(), bin-reach/2))
			exact[bin].Add(exact[bin], big.NewFloat(float64(value)))
		} else {
			positions, values = append(positions, int64(bin)), append(values, -value)
		}
		positions, values = append(positions, int64(bin)), append(values, value)
	}
	sums, done := scatterAdd(r, t, make([]T, bins+2), positions, values)
	for bin, sum := range sums {
		want, _ := exact[bin].Float64()
		tolerance := math.Ldexp(math.Abs(want), 1-precision)
		if bin <= bins/2 {
			tolerance = 0 // one term is left
		}
		if !done || !(math.Abs(float64(sum)-want) <= tolerance) {
			r.Fatalf("%s: done is %v, and bin %d is %v, want %v", t, done, bin, sum, want)
		}
	}
}

func TestScatterAddLosesNoTerm(t *testing.T) {
	withTiles(t, func(r *rig) {
		if checkCancellation[float32](r, dtype.Float32, 24, 120); r.hardware.Info().FP64 {
			checkCancellation[float64](r, dtype.Float64, 53, 1020)
		}
	})
}

func TestScatterAddDeclinesWhatIntegersCannotHold(t *testing.T) {
	withTiles(t, func(r *rig) {
		for _, c := range [][2]float64{{1, math.NaN()}, {1, math.Inf(-1)}, {math.Copysign(0, -1), 0}} {
			start := []float32{0, float32(c[0]), 2, 0}
			sums, done := scatterAdd(r, dtype.Float32, start, []int64{1, 2}, []float32{float32(c[1]), 3})
			if done || !slices.Equal(sums, start) {
				r.Errorf("%v: done is %v, and the sums are %v", c, done, sums)
			}
		}
	})
}
