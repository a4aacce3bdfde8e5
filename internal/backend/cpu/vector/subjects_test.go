package vector

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

var stress = os.Getenv("NDBRIDGE_STRESS") == "1"

// subject is one of the package's loops.
type subject struct {
	name        string
	loop, twin  loops.Loop
	operands    []dtype.DType
	result      dtype.DType
	approximate bool
}

// subjects finds every loop on offer, so that none goes untested.
func subjects(tb testing.TB) (all []subject) {
	for _, t := range dtype.All {
		for o := range op.Count {
			if loop := Apply(o, t); loop != nil {
				operands := slices.Repeat([]dtype.DType{t}, o.Row().Arity)
				if o == op.Where {
					operands[0] = dtype.Bool
				}
				name := fmt.Sprintf("%v/%v", o, t)
				all = append(all, subject{name, loop, loops.Apply(o, t), operands, o.Yields(t), references[o] != nil || o == op.Pow || o == op.Atan2})
			}
		}
		for _, to := range dtype.All {
			if loop := Cast(t, to); loop != nil {
				name := fmt.Sprintf("cast/%v/%v", t, to)
				all = append(all, subject{name, loop, loops.Cast(t, to), []dtype.DType{t}, to, false})
			}
		}
	}
	if all == nil {
		tb.Skip("no vector loops in this build or on this processor")
	}
	return all
}

func call(loop loops.Loop, n int, out []byte, operands [][]byte) {
	var p [3]unsafe.Pointer
	for i, operand := range operands {
		p[i] = unsafe.Pointer(&operand[0])
	}
	loop(n, unsafe.Pointer(&out[0]), p[0], p[1], p[2])
}

func (s subject) compute(loop loops.Loop, n int, operands [][]byte) []byte {
	out := make([]byte, n*s.result.Size())
	call(loop, n, out, operands)
	return out
}

// edges are magnitudes at which some loop changes its behaviour.
var edges = []float64{
	0, 0.5, 1, 1.5, 2.5, math.Inf(1), math.NaN(), 0x1p20, 0x1p23, 0x1p52, 1e30,
	0x1p-25, 0x1p-24, 65504, 65520, 1 + 0x1p-11, 1 + 0x1p-24,
	0x1p-149, 0x1p-126, math.MaxFloat32, 0x1p-1074, 0x1p-1022, math.MaxFloat64,
}

// draw returns n elements of each operand: a mix of edge cases, which often
// tie, of ordinary numbers, and of arbitrary bits.
func (s subject) draw(n int) (operands [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, t := range s.operands {
		var data []byte
		part := dtype.Part(t)
		for range n * t.Size() / part.Size() {
			data = append(data, binary.LittleEndian.AppendUint64(nil, drawBits(random, part))[:part.Size()]...)
		}
		operands = append(operands, data)
	}
	return operands
}

func drawBits(random *rand.Rand, t dtype.DType) uint64 {
	choice := random.IntN(4)
	switch {
	case t == dtype.Bool:
		return random.Uint64N(2)
	case choice == 0:
		return random.Uint64()
	case !t.Is(dtype.Float):
		near := [...]uint64{0, 1 << (8*t.Size() - 1), 1 << random.IntN(64)}[choice-1]
		return near + random.Uint64N(5) - 2
	case choice == 1:
		return encode(10*random.NormFloat64(), t)
	}
	return encode(math.Copysign(edges[random.IntN(len(edges))], random.NormFloat64()), t)
}

func encode(x float64, t dtype.DType) uint64 {
	switch t {
	case dtype.Float16:
		return uint64(dtype.HalfBits(x))
	case dtype.Float32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func element(data []byte, t dtype.DType, i int) uint64 {
	var bits [8]byte
	copy(bits[:t.Size()], data[i*t.Size():])
	return binary.LittleEndian.Uint64(bits[:])
}

func isNaN(bits uint64, t dtype.DType) bool {
	return t.Is(dtype.Float) && bits&^encode(math.Copysign(0, -1), t) > encode(math.Inf(1), t)
}

// identical tells the zeros apart, and takes all NaNs for the same.
func identical[T float](a, b T) bool {
	x, y := float64(a), float64(b)
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}
