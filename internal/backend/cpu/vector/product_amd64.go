//go:build !purego

package vector

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func init() {
	if x := &cpu.X86; x.HasAVX2 && x.HasFMA {
		width = 32
		if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512BW && x.HasBMI2 {
			width = 64
			installLinks()
		}
	}
}

func multiplyFloats(t *Tile, size int) {
	switch {
	case width == 64 && size == 4:
		tileFloat32AVX512(t)
	case width == 64:
		tileFloat64AVX512(t)
	case size == 4:
		tileFloat32AVX2(t)
	default:
		tileFloat64AVX2(t)
	}
}

func addFloatRows(t *Tile, size int) {
	if size == 4 {
		addRowsFloat32(t)
	} else {
		addRowsFloat64(t)
	}
}

func dotFloats(sums unsafe.Pointer, count int, x, rows unsafe.Pointer, stride, bytes, size int) {
	for i := 0; i < count; i++ {
		switch sum, row := unsafe.Add(sums, i*size), unsafe.Add(rows, i*stride); {
		case i+4 <= count && size == 4:
			dots4Float32(sum, x, row, stride, bytes)
			i += 3
		case i+4 <= count:
			dots4Float64(sum, x, row, stride, bytes)
			i += 3
		case size == 4:
			dots1Float32(sum, x, row, stride, bytes)
		default:
			dots1Float64(sum, x, row, stride, bytes)
		}
	}
}
