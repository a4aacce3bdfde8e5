package order

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

// goMemory lends memory from Go's heap.
type goMemory struct{}

func (goMemory) Alloc(bytes int, _ backend.Kind) (backend.Memory, error) {
	return dense(make([]uint64, bytes/8+1)).Memory, nil
}
func (goMemory) Free(backend.Memory) {}

func dense[T any](s []T) backend.Dense {
	return backend.Dense{Memory: backend.Memory{Host: unsafe.Pointer(&s[0]), Bytes: len(s) * int(unsafe.Sizeof(s[0]))}}
}

// Most keys fall in one bucket, which must be partitioned again, or is all equal.
func TestLongSkewedRows(t *testing.T) {
	const n = cachedLength * 5 / 4
	var source *rand.Rand
	rare := []float64{math.NaN(), -math.NaN(), math.Inf(-1), 0, math.Copysign(0, -1), 1e300}
	for name, common := range map[string]func() float64{
		"close": func() float64 { return 1 + source.Float64()*1e-11 },
		"zeros": func() float64 { return math.Copysign(0, source.Float64()-0.5) },
	} {
		source = rand.New(rand.NewPCG(3, 4))
		in, values, positions := make([]float64, n), make([]float64, n), make([]int64, n)
		for i := range in {
			if in[i] = common(); source.IntN(20) == 0 {
				in[i] = rare[source.IntN(len(rare))]
			}
		}
		for _, descending := range []bool{false, true} {
			request := backend.Sort{
				Scratch: backend.Scratch{Pool: goMemory{}}, Type: dtype.Float64,
				Out: dense(values), In: dense(in), Rows: 1, Length: n, Descending: descending,
			}
			err := sortWith(request, false)
			request.Out, request.Positions = dense(positions), true
			if err := errors.Join(err, sortWith(request, false)); err != nil {
				t.Fatal(err)
			}
			before := func(x, y float64) bool {
				if descending {
					x, y = y, x
				}
				return x < y || math.IsNaN(y) && !math.IsNaN(x)
			}
			for i, position := range positions {
				if math.Float64bits(values[i]) != math.Float64bits(in[position]) {
					t.Fatalf("%s, descending=%t: value %d is %v, but its position holds %v", name, descending, i, values[i], in[position])
				}
				if i > 0 && !before(values[i-1], values[i]) && (before(values[i], values[i-1]) || positions[i-1] >= position) {
					t.Fatalf("%s, descending=%t: element %d is out of order", name, descending, i)
				}
			}
		}
	}
}

func TestCountingNarrowIntegers(t *testing.T) {
	const n = 40_000
	random, in, got := rand.New(rand.NewPCG(7, 8)), make([]int16, 2*n), make([]int16, 2*n)
	for i := range in {
		in[i] = int16(random.Uint32())
	}
	request := backend.Sort{Type: dtype.Int16, Out: dense(got), In: dense(in), Rows: 2, Length: n, Descending: true}
	if err := Sort(request); err != nil {
		t.Fatal(err)
	}
	for row := range slices.Chunk(in, n) {
		slices.Sort(row)
		slices.Reverse(row)
	}
	if !slices.Equal(got, in) {
		t.Error("the rows are out of order")
	}
}
