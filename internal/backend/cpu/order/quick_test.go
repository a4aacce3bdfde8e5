package order

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
)

func needQuicksort(t *testing.T) {
	if !vector.Sorts() {
		t.Skip("the processor has no AVX-512")
	}
}

func TestQuicksortAgreesWithRadixSort(t *testing.T) {
	needQuicksort(t)
	random := rand.New(rand.NewPCG(5, 6))
	lengths := []int{sharedLength, 3*sharedLength + 5}
	for n := 1; n < 600; n += 1 + n/100 {
		lengths = append(lengths, n)
	}
	for name, next := range map[string]func(i int) uint64{
		"any bits":  func(int) uint64 { return random.Uint64() },
		"few":       func(int) uint64 { return []uint64{0, 1 << 63, 1 << 31, math.MaxUint64, 7}[random.IntN(5)] },
		"clustered": func(int) uint64 { return random.Uint64N(2)<<62 | random.Uint64N(50)<<20 | random.Uint64N(9) },
		"falling":   func(i int) uint64 { return uint64(1e6 - i) },
	} {
		for i, n := range lengths {
			wide, narrow := make([]uint64, 2*n), make([]uint32, 2*n)
			for j := range wide {
				wide[j] = next(j)
				narrow[j] = uint32(wide[j])
			}
			request := backend.Sort{Scratch: backend.Scratch{Pool: goMemory{}}, Rows: 2, Length: n, Descending: i%2 == 0}
			for _, request.Type = range []dtype.DType{dtype.Uint64, dtype.Float64, dtype.Int32, dtype.Float32} {
				if request.In = dense(wide); request.Type.Size() == 4 {
					request.In = dense(narrow)
				}
				for _, request.Positions = range []bool{false, true} {
					if !slices.Equal(sorted(t, request, true), sorted(t, request, false)) {
						t.Fatalf("%s: %+v differs", name, request)
					}
				}
			}
		}
	}
}

func sorted(t *testing.T, request backend.Sort, quick bool) []uint64 {
	out := make([]uint64, request.Rows*request.Length+8) // with room to show an overrun
	request.Out = dense(out)
	if err := sortWith(request, quick); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestAPieceWithNoCreditIsStillSorted(t *testing.T) {
	needQuicksort(t)
	keys := make([]uint32, 5000)
	for i := range keys {
		keys[i] = uint32(i * 7919 % 5003)
	}
	if (piece[uint32]{keys, 1}).sort(); !slices.IsSorted(keys) {
		t.Error("the keys are out of order")
	}
}
