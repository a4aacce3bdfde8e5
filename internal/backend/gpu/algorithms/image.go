package algorithms

import (
	_ "embed" // for the kernels
	"encoding/binary"
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
)

//go:embed image.cl
var imageSource string

// patches covers the rows of an output with rectangles of groupSize work-items, so that
// neighbours in both directions share a cache.
type patches struct {
	rows, width int
	shift       int // a patch is 1<<shift work-items wide
	across      int // patches side by side
}

// newPatches has each work-item make so many lanes of its row.
func newPatches(shape []int, lanes int) patches {
	const wide = 32
	p := patches{width: shape[len(shape)-1]}
	p.rows = layout.Size(shape) / p.width
	columns := ceilDiv(p.width, lanes)
	p.shift = bits.Len(uint(min(columns, max(wide, groupSize/p.rows)) - 1))
	p.across = ceilDiv(columns, 1<<p.shift)
	return p
}

// launch runs a kernel whose first parameters are PATCHES.
func (p patches) launch(j *job, kernel string, args ...any) {
	items := p.across * ceilDiv(p.rows, groupSize>>p.shift) * groupSize
	j.items(kernel, items, append([]any{p.rows, p.width, p.shift, p.across}, args...)...)
}

// tables uploads integers, and after them numbers of type t, in one block.
func (j *job) tables(integers []int, t dtype.DType, numbers []float64) (ofIntegers, ofNumbers backend.Dense) {
	data := make([]byte, 0, 8*(len(integers)+len(numbers)))
	for _, n := range integers {
		data = binary.NativeEndian.AppendUint64(data, uint64(n))
	}
	for _, x := range numbers {
		number := backend.Truncated(t, x)
		data = append(data, number.Bytes(t)...)
	}
	block := j.scratch(len(data))
	if j.err == nil {
		j.err = j.target.Upload(block.Memory, 0, data)
	}
	return block, backend.Dense{Memory: block.Memory, Offset: 8 * len(integers) / t.Size()}
}
