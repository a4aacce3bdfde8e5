package vector

import (
	"encoding/binary"
	"fmt"
	"testing"
	"unsafe"

	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/dtype"
)

const block = 1024

// BenchmarkLoops times each loop on a block that fits L1, beside its plain twin,
// and on so few elements that the call is what counts.
func BenchmarkLoops(b *testing.B) {
	for _, s := range subjects(b) {
		var operands [3]unsafe.Pointer
		for i, t := range s.operands {
			operands[i] = ordinary(t)
		}
		out := ordinary(s.result)
		run := func(name string, loop loops.Loop, n int) {
			b.Run(fmt.Sprintf("%s/%s/%d", s.name, name, n), func(b *testing.B) {
				for b.Loop() {
					loop(n, out, operands[0], operands[1], operands[2])
				}
			})
		}
		run("vector", s.loop, 8)
		run("vector", s.loop, block)
		run("plain", s.twin, block)
	}
}

// ordinary returns a block of small positive values.
func ordinary(t dtype.DType) unsafe.Pointer {
	data := make([]byte, block*8)
	for i := range block {
		bits := uint64(i % 2)
		if t.Is(dtype.Float) {
			bits = encode(0.1+float64(i)/100, t)
		}
		binary.LittleEndian.PutUint64(data[i*t.Size():], bits)
	}
	return unsafe.Pointer(&data[0])
}

func BenchmarkReductions(b *testing.B) {
	benchmarkReduction(b, "sum/float32", SumFloat32)
	benchmarkReduction(b, "min/float32", MinFloat32)
	benchmarkReduction(b, "max/float32", MaxFloat32)
	benchmarkReduction(b, "sum/float64", SumFloat64)
	benchmarkReduction(b, "min/float64", MinFloat64)
	benchmarkReduction(b, "max/float64", MaxFloat64)
}

func benchmarkReduction[T float](b *testing.B, name string, reduce func([]T) T) {
	for _, n := range []int{8, block} {
		x := normals[T](n)
		b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
			for b.Loop() {
				reduce(x)
			}
		})
	}
}
