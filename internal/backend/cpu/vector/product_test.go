package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// eachWidth runs a test in each instruction set that the processor has, and in plain Go.
func eachWidth(test func()) {
	defer func(widest int) { width = widest }(width)
	for ; width >= 0; width -= 32 {
		test()
	}
}

func smallIntegers[T float32 | float64](random *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(random.IntN(17) - 8)
	}
	return values
}

func TestEveryShapeOfTile(t *testing.T) {
	eachWidth(func() { checkTiles[float32](t); checkTiles[float64](t) })
}

func checkTiles[T float32 | float64](t *testing.T) {
	const stride, depth = 50, 3
	random, size := rand.New(rand.NewPCG(1, 2)), int(unsafe.Sizeof(T(0)))
	mostRows, mostColumns := TileShape[T]()
	for shape := range 2 * mostRows * mostColumns {
		add, rows, columns := shape%2 == 0, shape/2%mostRows+1, shape/2/mostRows+1
		a, b, c := smallIntegers[T](random, depth*stride), smallIntegers[T](random, depth*stride), smallIntegers[T](random, 9*stride)
		want := slices.Clone(c)
		for at := range rows * columns {
			i, j := at/columns, at%columns
			if !add {
				want[i*stride+j] = 0
			}
			for k := range depth {
				want[i*stride+j] += a[k*stride+2*i] * b[k*stride+j]
			}
		}
		MultiplyTile[T](&Tile{
			A: unsafe.Pointer(&a[0]), B: unsafe.Pointer(&b[0]), C: unsafe.Pointer(&c[0]),
			ARow: 2 * size, ADepth: stride * size, BDepth: stride * size, CRow: stride * size,
			Rows: rows, Columns: columns, Depth: depth, Add: add,
		})
		if !slices.Equal(c, want) {
			t.Fatalf("width %d: a tile of %d by %d %T, add=%t, is wrong", width, rows, columns, c[0], add)
		}
	}
}

func TestDotsOfEveryLength(t *testing.T) {
	eachWidth(func() { checkDots[float32](t); checkDots[float64](t) })
}

func checkDots[T float32 | float64](t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for n := 1; n < 150; n++ {
		x, rows, got, want := smallIntegers[T](random, n), smallIntegers[T](random, 6*n), smallIntegers[T](random, 6), make([]T, 6)
		for i, y := range rows {
			want[i/n] += x[i%n] * y
		}
		if Dots(got, unsafe.Pointer(&x[0]), unsafe.Pointer(&rows[0]), n*int(unsafe.Sizeof(x[0])), n); !slices.Equal(got, want) {
			t.Fatalf("width %d, length %d: got %v, want %v", width, n, got, want)
		}
	}
}
