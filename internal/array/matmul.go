package array //bridge:export

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
)

// MatMul multiplies matrices as NumPy's @ does: leading axes broadcast, and a
// vector counts as a row on the left and as a column on the right.
func (a *Array) MatMul(b *Array) *Array {
	return Compose("matmul", []*Array{a, b}, func(in []*Array) *Array {
		if a.Rank() == 0 || b.Rank() == 0 {
			return Invalid(ErrShape, "the operands need at least one dimension")
		}
		left, right := in[0], in[1]
		if a.Rank() == 1 {
			left = left.ExpandDims(0)
		}
		if b.Rank() == 1 {
			right = right.ExpandDims(1)
		}
		if err := FirstError(left, right); err != nil {
			return Failed(err)
		}
		l, r := left.view.Shape, right.view.Shape
		m, k, n := l[len(l)-2], l[len(l)-1], r[len(r)-1]
		batch, err := layout.BroadcastShapes(l[:len(l)-2], r[:len(r)-2])
		if err != nil || k != r[len(r)-2] {
			return Invalid(ErrShape, "shapes %s and %s are not aligned",
				layout.Format(a.view.Shape), layout.Format(b.view.Shape))
		}
		shape := slices.Clone(batch)
		if a.Rank() > 1 {
			shape = append(shape, m)
		}
		if b.Rank() > 1 {
			shape = append(shape, n)
		}
		t := CommonType(in...)
		if left.Size() == 0 || right.Size() == 0 {
			return left.scope.Load().Own(a.device.Zeros(t, shape...))
		}
		return product(left.As(t).stacked(batch, m, k), right.As(t).stacked(batch, k, n), shape).As(t)
	})
}

// stacked returns the matrices along one leading axis, in a type that backends
// multiply. Narrow integers wrap the same in int32.
func (a *Array) stacked(batch []int, rows, columns int) *Array {
	t := accumulator(a.DType())
	if a.DType().Is(dtype.Integer) && a.DType().Size() <= 4 {
		t = Int32
	}
	return a.As(t).BroadcastTo(slices.Concat(batch, []int{rows, columns})...).Reshape(-1, rows, columns)
}

func product(a, b *Array, shape []int) *Array {
	return a.RunPrimitive(a.DType(), shape, []*Array{a, b}, func(d backend.Backend, s backend.Scratch, out backend.Dense) error {
		return d.MatMul(backend.MatMul{
			Scratch: s, Type: a.DType(), Out: out, A: a.view.Operand(), B: b.view.Operand(),
			Batch: a.view.Shape[0], M: a.view.Shape[1], K: a.view.Shape[2], N: b.view.Shape[2],
		})
	})
}

// TensorDot sums the products over pairs of axes, one of a and one of b. The
// result has a's other axes, then b's.
func (a *Array) TensorDot(b *Array, aAxes, bAxes []int) *Array {
	return Compose("tensordot", []*Array{a, b}, func(in []*Array) *Array {
		aAxes, err := layout.DistinctAxes(aAxes, a.Rank())
		if err != nil {
			return Failed(err)
		}
		bAxes, err := layout.DistinctAxes(bAxes, b.Rank())
		if err != nil {
			return Failed(err)
		}
		summed := a.view.Permute(aAxes).Shape
		if other := b.view.Permute(bAxes).Shape; !slices.Equal(summed, other) {
			return Invalid(ErrShape, "the summed axes have shapes %s and %s", layout.Format(summed), layout.Format(other))
		}
		aKept, bKept := otherAxes(aAxes, a.Rank()), otherAxes(bAxes, b.Rank())
		rows, columns := a.view.Permute(aKept).Shape, b.view.Permute(bKept).Shape
		left := in[0].Transpose(append(aKept, aAxes...)...).Reshape(layout.Size(rows), layout.Size(summed))
		right := in[1].Transpose(append(bAxes, bKept...)...).Reshape(layout.Size(summed), layout.Size(columns))
		return left.MatMul(right).Reshape(slices.Concat(rows, columns)...)
	})
}

// VecDot sums, along an axis of each, the products of a's conjugate and b. The
// other axes broadcast.
func (a *Array) VecDot(b *Array, axis int) *Array {
	return Compose("vecdot", []*Array{a, b}, func(in []*Array) *Array {
		left, right := in[0].MoveAxes([]int{axis}, []int{-1}), in[1].MoveAxes([]int{axis}, []int{-1})
		if err := FirstError(left, right); err != nil {
			return Failed(err)
		}
		if m, n := left.view.Shape[left.Rank()-1], right.view.Shape[right.Rank()-1]; m != n {
			return Invalid(ErrShape, "the vectors have %d and %d elements", m, n)
		}
		if a.DType().Is(dtype.Complex) {
			left = left.Conj()
		}
		t := CommonType(in...)
		return left.As(t).As(accumulator(t)).Multiply(right.As(t)).Sum(-1).As(t)
	})
}
