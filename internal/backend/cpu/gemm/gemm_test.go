package gemm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

// dirtyMemory lends Go's memory, full of NaNs.
type dirtyMemory struct{}

func (dirtyMemory) Alloc(bytes int, _ backend.Kind) (backend.Memory, error) {
	return memoryOf(slices.Repeat([]int64{-1}, bytes/8+1)), nil
}
func (dirtyMemory) Free(backend.Memory) {}

func memoryOf[T any](s []T) backend.Memory {
	return backend.Memory{Host: unsafe.Pointer(&s[0]), Bytes: len(s) * sizeOf[T]()}
}

// Package backendtest checks every type and the special values. These shapes
// cross the edges of panels, blocks and spans, in every layout.
func TestShapesAndLayouts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := [][4]int{ // batch, M, N, K
		{1, 1030, 9, 20}, {1, 50, 500, 30}, {2, 50, 30, 300}, {1, 1, 1, 70_001}, {2, 3, 5, 40_000},
		{1, 1, 9000, 20}, {1, 3, 700, 70}, {1, 3000, 1, 3}, {700, 4, 4, 4}, {1, 1, 131, 203}, {2, 1, 300, 37},
	}
	extent := func(limit int) int { return int(math.Pow(float64(limit+1), random.Float64())) }
	for range 40 {
		shapes = append(shapes, [4]int{extent(3), extent(70), extent(70), extent(300)})
	}
	small := func() float32 { return float32(random.IntN(9) - 4) }
	for _, shape := range shapes {
		for range 3 {
			check(t, random, dtype.Float32, shape, small)
			check(t, random, dtype.Float64, shape, func() float64 { return float64(small()) })
			check(t, random, dtype.Complex64, shape, func() complex64 { return complex(small(), small()) })
			check(t, random, dtype.Int64, shape, random.Int64)
		}
	}
}

func check[T float32 | float64 | complex64 | int64](t *testing.T, random *rand.Rand, element dtype.DType, shape [4]int, next func() T) {
	batch, m, n, k := shape[0], shape[1], shape[2], shape[3]
	operand := func(rows, columns int) (backend.Operand, func(b, i, j int) T) {
		values := make([]T, 2*batch*rows*columns)
		for i := range values {
			values[i] = next()
		}
		o := []backend.Operand{
			{Strides: []int{rows * columns, columns, 1}},
			{Strides: []int{rows * columns, 1, rows}},
			{Strides: []int{0, -columns, 1}, Offset: rows * columns},
			{Strides: []int{-2 * rows * columns, -2 * columns, -2}, Offset: len(values) - 1},
		}[random.IntN(4)]
		o.Memory = memoryOf(values)
		return o, func(b, i, j int) T { return values[o.Offset+b*o.Strides[0]+i*o.Strides[1]+j*o.Strides[2]] }
	}
	a, ofA := operand(m, k)
	b, ofB := operand(k, n)
	out := slices.Repeat([]T{99}, batch*m*n)
	if err := MatMul(&backend.MatMul{
		Scratch: backend.Scratch{Pool: dirtyMemory{}}, Type: element, Out: backend.Dense{Memory: memoryOf(out)},
		A: a, B: b, Batch: batch, M: m, N: n, K: k,
	}); err != nil {
		t.Fatal(err)
	}
	for at, got := range out {
		var want T
		for term := range k {
			want += ofA(at/n/m, at/n%m, term) * ofB(at/n/m, term, at%n)
		}
		if got != want {
			t.Fatalf("%s %v, strides %v and %v: element %d is %v, want %v", element, shape, a.Strides, b.Strides, at, got, want)
		}
	}
}

// So many multiplications take several bands, between which Ctrl-C is heard.
func TestBandsAddUp(t *testing.T) {
	const m, n, k = blockRows, 1100, 2*panelDepth + 3
	ones, out := backend.Operand{Memory: memoryOf([]float32{1}), Strides: []int{0, 0, 0}}, make([]float32, m*n)
	err := MatMul(&backend.MatMul{
		Scratch: backend.Scratch{Pool: dirtyMemory{}}, Type: dtype.Float32, Out: backend.Dense{Memory: memoryOf(out)},
		A: ones, B: ones, Batch: 1, M: m, N: n, K: k,
	})
	if err != nil || slices.Min(out) != k || slices.Max(out) != k {
		t.Errorf("sums from %v to %v, want %d; %v", slices.Min(out), slices.Max(out), k, err)
	}
}

func TestAProductWithItsOwnTransposeIsWhole(t *testing.T) {
	const n, k = 531, 9
	random, values := rand.New(rand.NewPCG(3, 4)), make([]float64, n*k)
	for i := range values {
		values[i] = float64(random.IntN(99))
	}
	for _, strides := range [][2]int{{k, 1}, {1, n}} {
		out, row, term := slices.Repeat([]float64{-1}, n*n), strides[0], strides[1]
		err := MatMul(&backend.MatMul{
			Scratch: backend.Scratch{Pool: dirtyMemory{}}, Type: dtype.Float64, Out: backend.Dense{Memory: memoryOf(out)},
			A:     backend.Operand{Memory: memoryOf(values), Strides: []int{0, row, term}},
			B:     backend.Operand{Memory: memoryOf(values), Strides: []int{0, term, row}},
			Batch: 1, M: n, N: n, K: k,
		})
		for at, got := range out {
			var want float64
			for i := range k {
				want += values[at/n*row+i*term] * values[at%n*row+i*term]
			}
			if err != nil || got != want {
				t.Fatalf("strides %v: element %d is %v, want %v; %v", strides, at, got, want, err)
			}
		}
	}
}
