package array //bridge:export

import (
	"cmp"
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// MatMul multiplies matrices as NumPy's @ does: leading axes broadcast, and a
// vector counts as a row on the left and as a column on the right.
func (a *Array) MatMul(b *Array) *Array {
	if a.Err() == nil && b.Err() == nil {
		if out := a.plainProduct(b); out != nil {
			return out
		}
	}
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
		taken := a.device.productType(t, layout.Size(batch), m, n, k)
		return product(left.As(t).stacked(taken, batch, m, k), right.As(t).stacked(taken, batch, k, n), shape).As(t)
	})
}

// plainProduct multiplies vectors or single matrices that a backend takes as
// they are, with no temporaries. For any others it returns nil.
func (a *Array) plainProduct(b *Array) *Array {
	var p productPlan
	if a.device != b.device || !p.plan(a.DType(), b.DType(), &a.view.Layout, &b.view.Layout) {
		return nil
	}
	out, t := a.device.blank(), a.DType()
	_, err := layout.Bytes(p.shape(), t.Size())
	p.request.A.Strides, p.request.B.Strides = p.strides[:3], p.strides[3:]
	if err == nil && a.engine().Contracts(&p.request) {
		err = a.engine().Contract(&out.view, &a.view, &b.view, &p.request, p.shape())
	} else if err == nil {
		var dims layout.Dims
		request, strides := p.request, p.strides
		request.A.Strides, request.B.Strides = strides[:3], strides[3:]
		err = a.engine().Produce(&out.view, t, dims.Dense(p.shape(), nil), []*lazy.Array{&a.view, &b.view},
			func(d backend.Backend, s backend.Scratch, memory backend.Memory) error {
				request.Scratch, request.Out.Memory, request.A.Memory, request.B.Memory = s, memory, a.view.Memory(), b.view.Memory()
				return request.Run(d)
			})
	}
	return out.finish("matmul", cmp.Or(a.scope.Load(), b.scope.Load()), err)
}

// productPlan is a request for a plain product, but for its memory and strides.
type productPlan struct {
	request backend.MatMul
	strides [6]int // A's, then B's
	extents [2]int
	rank    int
}

func (p *productPlan) shape() []int { return p.extents[:p.rank] }

func (p *productPlan) plan(t, other DType, l, r *layout.Layout) bool {
	left, right := len(l.Shape), len(r.Shape)
	if t != other || t != accumulator(t) || min(left, right) == 0 || max(left, right) > 2 || l.Shape[left-1] != r.Shape[0] {
		return false
	}
	q := &p.request
	q.Type, q.Batch, q.M, q.N, q.K, q.A.Offset, q.B.Offset = t, 1, 1, 1, r.Shape[0], l.Offset, r.Offset
	p.strides, p.rank = [6]int{0, 0, l.Strides[left-1], 0, r.Strides[0], 0}, 0
	if left == 2 {
		q.M, p.strides[1], p.extents[0], p.rank = l.Shape[0], l.Strides[0], l.Shape[0], 1
	}
	if right == 2 {
		q.N, p.strides[5], p.extents[p.rank] = r.Shape[1], r.Strides[1], r.Shape[1]
		p.rank++
	}
	return min(q.M, q.N, q.K) > 0
}

// productType is the type in which an open device multiplies t. Narrow integers wrap
// the same in int32.
func (d *Device) productType(t DType, batch, m, n, k int) DType {
	if t.Is(dtype.Integer) && t.Size() <= 4 {
		return Int32
	}
	if t == Float16 {
		if halves, has := backend.As[backend.HalfMultiplier](d.opened.Load().Backend()); has && halves.MultipliesHalves(batch, m, n, k) {
			return t
		}
	}
	return accumulator(t)
}

// stacked returns the matrices along one leading axis, as type t.
func (a *Array) stacked(t DType, batch []int, rows, columns int) *Array {
	return a.As(t).BroadcastTo(slices.Concat(batch, []int{rows, columns})...).Reshape(-1, rows, columns)
}

func product(a, b *Array, shape []int) *Array {
	if err := FirstError(a, b); err != nil {
		return Failed(err)
	}
	request := backend.MatMul{
		Type: a.DType(), Batch: a.view.Shape[0], M: a.view.Shape[1], K: a.view.Shape[2], N: b.view.Shape[2],
		A: backend.Operand{Offset: a.view.Offset, Strides: a.view.Strides},
		B: backend.Operand{Offset: b.view.Offset, Strides: b.view.Strides},
	}
	if _, err := layout.Bytes(shape, a.DType().Size()); err == nil && a.engine().Contracts(&request) {
		out := a.device.blank()
		return out.finish("matmul", a.scope.Load(), a.engine().Contract(&out.view, &a.view, &b.view, &request, shape))
	}
	return a.RunPrimitive(a.DType(), shape, []*Array{a, b}, func(d backend.Backend, s backend.Scratch, out backend.Dense) error {
		request.Scratch, request.Out, request.A.Memory, request.B.Memory = s, out, a.view.Memory(), b.view.Memory()
		return request.Run(d)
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
