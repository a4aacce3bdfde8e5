package vector

import "unsafe"

// Number is the types that sums and products are computed in. Signed integers
// wrap just as unsigned ones do.
type Number interface {
	uint32 | uint64 | float32 | float64 | complex64 | complex128
}

// Tile is a product that is small enough for its sums to stay in registers. The
// rows of B and C are contiguous, and the strides count bytes.
type Tile struct {
	A, B, C                    unsafe.Pointer
	ARow, ADepth, BDepth, CRow int
	Rows, Columns, Depth       int
	Add                        bool // to C, and not in its place
}

// width is the widest vectors that the processor has, in bytes, or zero.
var width int

// TileShape returns the most rows and columns of a Tile.
func TileShape[T Number]() (rows, columns int) {
	switch size := floatSize[T](); {
	case size == 0 || width == 0:
		return 8, 16
	case width == 64:
		return 8, 3 * 64 / size
	default:
		return 6, 2 * 32 / size
	}
}

// Multiplies reports whether products of floats run in vector instructions.
func Multiplies() bool { return width > 0 }

// floatSize is zero for all but the real floats.
func floatSize[T Number]() int {
	switch any((*T)(nil)).(type) {
	case *float32:
		return 4
	case *float64:
		return 8
	}
	return 0
}

// MultiplyTile computes a tile, and adds the terms of each element in order.
func MultiplyTile[T Number](t *Tile) {
	if size := floatSize[T](); size > 0 && width > 0 {
		multiplyFloats(t, size)
		return
	}
	size := int(unsafe.Sizeof(T(0)))
	for i := range t.Rows {
		a, row, j := unsafe.Add(t.A, i*t.ARow), unsafe.Slice((*T)(unsafe.Add(t.C, i*t.CRow)), t.Columns), 0
		if !t.Add {
			clear(row)
		}
		for ; j+4 <= len(row); j += 4 {
			s0, s1, s2, s3 := fourColumns[T](a, unsafe.Add(t.B, j*size), t.ADepth, t.BDepth, t.Depth)
			row[j], row[j+1], row[j+2], row[j+3] = row[j]+s0, row[j+1]+s1, row[j+2]+s2, row[j+3]+s3
		}
		for ; j < len(row); j++ {
			row[j] += Dot[T](a, unsafe.Add(t.B, j*size), t.ADepth, t.BDepth, t.Depth)
		}
	}
}

// SummedRows is the depth of a tile for AddRows.
const SummedRows = 8

// AddsRows reports whether AddRows takes a type.
func AddsRows[T Number]() bool { return floatSize[T]() > 0 && width > 0 }

// AddRows adds to C the product of a tile of one row, which may have any number of columns.
func AddRows[T Number](t *Tile) { addFloatRows(t, floatSize[T]()) }

func fourColumns[T Number](a, b unsafe.Pointer, aStep, bStep, n int) (s0, s1, s2, s3 T) {
	for k := range n {
		x, y := *(*T)(unsafe.Add(a, k*aStep)), (*[4]T)(unsafe.Add(b, k*bStep))
		s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
	}
	return s0, s1, s2, s3
}

// Dot sums n products in plain Go. The steps count bytes.
func Dot[T Number](x, y unsafe.Pointer, xStep, yStep, n int) T {
	var s0, s1, s2, s3 T
	term := func(i, j int) T { return *(*T)(unsafe.Add(x, i)) * *(*T)(unsafe.Add(y, j)) }
	i, j := 0, 0
	for ; n >= 4; n, i, j = n-4, i+4*xStep, j+4*yStep {
		s0, s1 = s0+term(i, j), s1+term(i+xStep, j+yStep)
		s2, s3 = s2+term(i+2*xStep, j+2*yStep), s3+term(i+3*xStep, j+3*yStep)
	}
	for ; n > 0; n, i, j = n-1, i+xStep, j+yStep {
		s0 += term(i, j)
	}
	return (s0 + s1) + (s2 + s3)
}

// Dots stores the dot product of x with each of some rows, which lie stride bytes
// apart. All are contiguous, and have n elements.
func Dots[T Number](sums []T, x, rows unsafe.Pointer, stride, n int) {
	size, done := int(unsafe.Sizeof(T(0))), 0
	if floatSize[T]() > 0 && width > 0 && n*size >= 32 {
		done = n * size &^ 31
		dotFloats(unsafe.Pointer(&sums[0]), len(sums), x, rows, stride, done, size)
	} else {
		clear(sums)
	}
	if left := n - done/size; left > 0 {
		for i := range sums {
			sums[i] += Dot[T](unsafe.Add(x, done), unsafe.Add(rows, i*stride+done), size, size, left)
		}
	}
}
