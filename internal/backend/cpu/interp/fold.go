package interp

import (
	"bytes"
	"unsafe"

	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// block is a box's values: a matrix with a row for each output, or a column.
type block struct {
	values          unsafe.Pointer
	outputs, length int
	columns         bool
}

// reducer is one reduction of one type.
type reducer struct {
	size    int
	time    split.Nanos
	combine loops.Loop
	// foldRows, if there is one, is faster on rows than halving them is.
	foldRows     func(dst unsafe.Pointer, b block)
	foldIntegers vector.IntegerFold // or nil
	// decider is the value, if any, that no other can change.
	decider []byte
	arg     argFinder // nil but for ArgMin and ArgMax
	// multiply is set for a product of floats, which is never regrouped.
	multiply multiplier
	// repair is set for a sum of floats.
	repair  func(sums unsafe.Pointer, b block) (finite bool)
	average averager // nil but for Mean
}

// averager divides n sums by the count of their terms.
type averager func(sums unsafe.Pointer, n, count int)

func average[T float32 | float64](sums unsafe.Pointer, n, count int) {
	if count > 1 { // a sum of one term may be the input's own memory
		for i, sum := range strided.Slice[T](sums, n) {
			*strided.At[T](sums, i) = sum / T(count)
		}
	}
}

type opOnType struct {
	op.Op
	dtype.DType
}

var rowFolders = map[opOnType]func(unsafe.Pointer, block){
	{op.Add, dtype.Float32}:     eachRow(vector.SumFloat32),
	{op.Add, dtype.Float64}:     eachRow(vector.SumFloat64),
	{op.Minimum, dtype.Float32}: eachRow(vector.MinFloat32),
	{op.Minimum, dtype.Float64}: eachRow(vector.MinFloat64),
	{op.Maximum, dtype.Float32}: eachRow(vector.MaxFloat32),
	{op.Maximum, dtype.Float64}: eachRow(vector.MaxFloat64),
	{op.Minimum, dtype.Bool}:    eachRow(prevailing(0)),
	{op.Maximum, dtype.Bool}:    eachRow(prevailing(1)),
}

func newReducer(reduction kernel.Reduction, t dtype.DType) (*reducer, error) {
	o := reduction.Op()
	r := &reducer{size: t.Size(), foldRows: rowFolders[opOnType{o, t}], foldIntegers: vector.FoldIntegers(o, t)}
	r.combine, r.time = applyLoop(o, t)
	if t == dtype.Bool {
		r.decider = map[kernel.Reduction][]byte{kernel.Min: {0}, kernel.Max: {1}}[reduction]
	}
	if reduction == kernel.Mean {
		r.average = map[dtype.DType]averager{dtype.Float32: average[float32], dtype.Float64: average[float64]}[t]
	}
	if o == op.Add {
		r.repair = sumRepairers[t]
	}
	if reduction == kernel.Prod {
		r.multiply, r.time = multipliers[t], max(r.time, plainTime)
	}
	wantsArg := reduction == kernel.ArgMin || reduction == kernel.ArgMax
	if wantsArg {
		r.arg = newArgFinder(t, reduction == kernel.ArgMax)
	}
	if r.combine == nil || wantsArg && r.arg == nil {
		return nil, errs.New(errs.ErrUnsupported, "the cpu device cannot reduce %s by %s", t, o)
	}
	return r, nil
}

func eachRow[T any](fold func([]T) T) func(unsafe.Pointer, block) {
	return func(dst unsafe.Pointer, b block) {
		out, values := strided.Slice[T](dst, b.outputs), strided.Slice[T](b.values, b.outputs*b.length)
		for i := range out {
			out[i] = fold(values[i*b.length:][:b.length])
		}
	}
}

// prevailing folds bools, of which one that has the given value decides.
func prevailing(winner byte) func([]byte) byte {
	return func(row []byte) byte {
		if bytes.IndexByte(row, winner) >= 0 {
			return winner
		}
		return 1 - winner
	}
}

// fold reduces a block to one value for each output, and returns their address.
// It may use two registers, and leaves the block as it was.
func (r *reducer) fold(b block, dst, spare unsafe.Pointer) unsafe.Pointer {
	switch {
	case b.length == 1:
		return b.values
	case b.columns:
		r.halve(dst, b.values, b.length, b.outputs)
	case r.foldRows != nil:
		r.foldRows(dst, b)
	default:
		for i := range b.outputs {
			r.foldRow(spare, unsafe.Add(b.values, i*b.length*r.size), b.length)
			strided.CopyRun(r.size, unsafe.Add(dst, i*r.size), spare, strided.Axis{N: 1})
		}
	}
	return dst
}

// foldRow leaves its result at the start of a spare register.
func (r *reducer) foldRow(spare, row unsafe.Pointer, n int) {
	if whole := n * r.size &^ (vector.FoldBytes - 1); r.foldIntegers != nil && whole > 0 {
		*(*uint64)(spare) = r.foldIntegers(row, whole)
		strided.Move(unsafe.Add(spare, r.size), unsafe.Add(row, whole), n*r.size-whole)
		row, n = spare, n-whole/r.size+1
	}
	r.halve(spare, row, n, 1)
}

// decides reports whether a box's only output is final.
func (r *reducer) decides(folded unsafe.Pointer, b block) bool {
	return r.decider != nil && b.outputs == 1 && *(*byte)(folded) == r.decider[0]
}

// halve combines the two halves of a matrix until one row is left in dst. That
// is a pairwise reduction, made of long elementwise loops however narrow the
// matrix is.
func (r *reducer) halve(dst, src unsafe.Pointer, rows, width int) {
	rowBytes := width * r.size
	for ; rows > 1; src = dst {
		pairs := rows / 2
		rows -= pairs
		r.combine(pairs*width, dst, src, unsafe.Add(src, rows*rowBytes), nil)
		if rows > pairs && src != dst { // the middle row has no partner
			strided.Move(unsafe.Add(dst, pairs*rowBytes), unsafe.Add(src, pairs*rowBytes), rowBytes)
		}
	}
}
