package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

var (
	//go:embed factorize.cl
	factorizeSource string
	//go:embed factorize_panel.cl
	panelSource string
)

const (
	// panelWidth is how many columns are finished before the rest are updated.
	panelWidth = 32
	// A matrix up to this size is factored by one work-item, and not by a group.
	largestForOne = 16
	// A work-item updates a square of this side.
	updateSide = 4
)

// matrices is a stack of matrices, or a block of each, with any strides.
type matrices struct {
	backend.Dense
	batchStride, rowStride, columnStride int
}

func columnMajor(d backend.Dense, rows, columns int) matrices {
	return matrices{d, rows * columns, 1, rows}
}

// from starts the block at an element.
func (m matrices) from(row, column int) matrices {
	m.Offset += row*m.rowStride + column*m.columnStride
	return m
}

func (m matrices) transposed() matrices {
	return matrices{m.Dense, m.batchStride, m.columnStride, m.rowStride}
}

// reversed reads n rows from the last.
func (m matrices) reversed(n int) matrices {
	m = m.from(n-1, 0)
	m.rowStride = -m.rowStride
	return m
}

// factorize runs work in place. Any tiled kernel is the first to be launched, so a
// refusal comes before any change.
func (a *Algorithms) factorize(t dtype.DType, work func(*job)) error {
	if !t.Is(dtype.Inexact) || t == dtype.Float16 {
		return errs.New(errs.ErrDType, "cannot factorize %s", t)
	}
	return a.run(nil, variant{"factorize", t}, func() source {
		return source{
			defines:      map[string]any{"T": clmath.Type(t), "REAL": clmath.Type(dtype.Part(t)), "COMPLEX": t.Is(dtype.Complex), "SIDE": updateSide},
			plain:        factorizeSource + "#define TILED 0\n" + panelSource,
			tiled:        "#define TILED 1\n" + panelSource,
			tiledKernels: []string{"lu_panel_tiles", "cholesky_panel_tiles"},
		}
	}, work)
}

// panel launches a work-item, or a group, for each matrix of n rows.
func (j *job) panel(kernel string, n, rows, width, batch int, args ...any) {
	j.itemSteps = rows * width * width * codegen.MemorySteps
	if args = append(args, rows, width, batch); j.tiled && n > largestForOne {
		j.itemSteps = ceilDiv(j.itemSteps, groupSize)
		j.groups(kernel+"_tiles", batch, args...)
	} else {
		j.tasks(kernel, batch, args...)
	}
}

// exchange swaps count rows of some columns as pivots say, from row start on.
func (j *job) exchange(m, pivots matrices, start, count, columns, batch int) {
	j.itemSteps = 5 * count * codegen.MemorySteps
	j.items("exchange_rows", batch*columns, m, pivots.from(start, 0), start, count, columns, batch)
}

// substitute solves for columns of b with a small lower triangle.
func (j *job) substitute(lower, b matrices, size, columns, batch int, unit, conjugate bool) {
	j.itemSteps = size * size * codegen.MemorySteps
	j.items("substitute", batch*columns, lower, b, size, columns, batch, unit, conjugate)
}

// subtractProduct takes a times b from c. If hermitian, it conjugates b, and may
// skip what lies above c's diagonal.
func (j *job) subtractProduct(c, a, b matrices, rows, columns, depth, batch int, hermitian bool) {
	j.itemSteps = 2 * updateSide * (depth + updateSide) * codegen.MemorySteps
	items := batch * ceilDiv(rows, updateSide) * ceilDiv(columns, updateSide)
	j.items("subtract_product", items, c, a, b, rows, columns, depth, batch, hermitian)
}

// LU factors a panel, and then updates the rest with a product.
func (a *Algorithms) LU(r backend.LU) error {
	n, m, pivots := r.N, columnMajor(r.A, r.N, r.N), columnMajor(r.Pivots, r.N, 1)
	return a.factorize(r.Type, func(j *job) {
		for k := 0; k < n; k += panelWidth {
			width := min(panelWidth, n-k)
			next := k + width
			j.panel("lu_panel", n, n-k, width, r.Batch, m.from(k, k), pivots.from(k, 0), k)
			j.exchange(m, pivots, k, width, k, r.Batch)
			j.exchange(m.from(0, next), pivots, k, width, n-next, r.Batch)
			j.substitute(m.from(k, k), m.from(k, next), width, n-next, r.Batch, true, false)
			j.subtractProduct(m.from(next, next), m.from(next, k), m.from(k, next), n-next, n-next, width, r.Batch, false)
		}
	})
}

// Cholesky factors a block of the diagonal, solves for what lies under it, and
// then updates the rest with a product.
func (a *Algorithms) Cholesky(r backend.Cholesky) error {
	n, m := r.N, columnMajor(r.A, r.N, r.N)
	return a.factorize(r.Type, func(j *job) {
		for k := 0; k < n; k += panelWidth {
			width := min(panelWidth, n-k)
			next, under := k+width, m.from(k+width, k)
			j.panel("cholesky_panel", n, width, width, r.Batch, m.from(k, k))
			j.substitute(m.from(k, k), under.transposed(), width, n-next, r.Batch, false, true)
			j.subtractProduct(m.from(next, next), under, under.transposed(), n-next, n-next, width, r.Batch, true)
		}
	})
}

// TriangularSolve substitutes a block of rows at a time. Read backward, an upper
// triangle is a lower one.
func (a *Algorithms) TriangularSolve(r backend.TriangularSolve) error {
	n, m, b := r.N, columnMajor(r.A, r.N, r.N), columnMajor(r.B, r.N, r.Columns)
	return a.factorize(r.Type, func(j *job) {
		if r.Pivots.Memory.Bytes > 0 {
			j.exchange(b, columnMajor(r.Pivots, n, 1), 0, n, r.Columns, r.Batch)
		}
		lower, x := m, b
		if r.Upper {
			lower, x = m.reversed(n).transposed().reversed(n).transposed(), b.reversed(n)
		}
		for k := 0; k < n; k += panelWidth {
			width := min(panelWidth, n-k)
			next := k + width
			j.substitute(lower.from(k, k), x.from(k, 0), width, r.Columns, r.Batch, r.Unit, false)
			j.subtractProduct(x.from(next, 0), lower.from(next, k), x.from(k, 0), n-next, r.Columns, width, r.Batch, false)
		}
	})
}
