package lazy

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// maxSmallProduct is the most terms for which launching a product costs more than
// computing it in any way.
const maxSmallProduct = 1 << 14

// Contracts reports whether a matrix product is best run as a sum of products, which
// fuses and joins batches. That is so where it is small, and on a GPU where each
// element of the larger factor is used once.
func (e *Engine) Contracts(r *backend.MatMul) bool {
	if !e.info.Queued || r.Type == dtype.Int32 || r.Type == dtype.Float16 {
		return false
	}
	if float64(r.Batch)*float64(r.M)*float64(r.N)*float64(r.K) <= maxSmallProduct {
		return true
	}
	sharesFactor := r.Batch > 1 && (r.A.Strides[0] == 0 || r.B.Strides[0] == 0)
	return e.info.GPU && min(r.M, r.N) == 1 && !sharesFactor && float64(r.Batch)*float64(r.M*r.N)*float64(r.K) < 1<<62
}

// Contract makes the product of a and b, which the request places, as Reduce makes a sum.
func (e *Engine) Contract(out, a, b *Array, r *backend.MatMul, result []int) error {
	var resultDims, spreadDims, leftDims, rightDims layout.Dims
	dense, spread, left, right := resultDims.Dense(result, nil), spreadDims.Empty(), leftDims.Empty(), rightDims.Empty()
	sa, sb := r.A.Strides, r.B.Strides
	for i, axis := range [...]struct{ extent, out, left, right int }{
		{r.Batch, r.M * r.N, sa[0], sb[0]}, {r.M, r.N, sa[1], 0}, {r.N, 1, 0, sb[2]}, {r.K, 0, sa[2], sb[1]},
	} {
		if summed := i == 3; summed || axis.extent > 1 {
			spread.Shape, spread.Strides = append(spread.Shape, axis.extent), append(spread.Strides, axis.out)
			left.Strides, right.Strides = append(left.Strides, axis.left), append(right.Strides, axis.right)
		}
	}
	left.Shape, left.Offset, right.Shape, right.Offset = spread.Shape, r.A.Offset, spread.Shape, r.B.Offset
	terms := Expr{Code: kernel.Apply, Op: op.Multiply, Args: [3]Arg{
		{Array: a, Part: &left, As: r.Type}, {Array: b, Part: &right, As: r.Type},
	}}
	return e.create(out, r.Type, &dense, backend.Plain, func(s *storage) error {
		now, err := e.admitReduction(fusionOff.Load())
		if err != nil {
			return err
		}
		x, err := e.describe(&terms, &spread)
		if err != nil {
			return err
		}
		x.Reduction, x.Axes = kernel.Sum, 1<<(spread.Rank()-1)
		return e.define(s, x, now)
	})
}
