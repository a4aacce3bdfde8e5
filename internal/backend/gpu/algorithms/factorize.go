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
	//go:embed factorize_tiles.cl
	factorizeTilesSource string
)

const (
	// panelWidth is how many columns are finished before the rest are updated.
	panelWidth = 32
	// A matrix up to this size does not get a whole group.
	largestSmall = 16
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

// factorize runs work in place. So a refusal can lead to the plain kernels only if
// it is of the first launch.
func (a *Algorithms) factorize(t dtype.DType, work func(*job)) error {
	if !t.Is(dtype.Inexact) || t == dtype.Float16 {
		return errs.New(errs.ErrDType, "cannot factorize %s", t)
	}
	return a.run(nil, variant{"factorize", t}, func() source {
		return source{
			defines: map[string]any{
				"T": clmath.Type(t), "REAL": clmath.Type(dtype.Part(t)), "COMPLEX": t.Is(dtype.Complex),
				"SIDE": updateSide, "WIDTH": panelWidth, "SMALL": largestSmall,
			},
			plain:        factorizeSource + "#define TILED 0\n" + panelSource,
			tiled:        "#define TILED 1\n" + panelSource + factorizeTilesSource,
			tiledKernels: []string{"lu_panel_tiles", "lu_small_tiles", "substitute_tiles", "cholesky_panel_tiles"},
		}
	}, func(j *job) {
		if work(j); j.launched && codegen.NeedsPlainer(j.err) {
			j.built.tuned = false
		}
	})
}

// panel launches a work-item, or a group, for each matrix of n rows.
func (j *job) panel(kernel string, n, rows, width, batch int, args ...any) {
	j.itemSteps = rows * width * width * codegen.MemorySteps
	if args = append(args, rows, width, batch); j.tiled && n > largestSmall {
		j.itemSteps = ceilDiv(j.itemSteps, groupSize)
		j.groups(kernel+"_tiles", batch, args...)
	} else {
		j.tasks(kernel, batch, args...)
	}
}

// exchange swaps count rows of some columns as pivots say, from row start on. It
// passes over the skipped columns from that start.
func (j *job) exchange(m, pivots matrices, start, count, columns, skipped, batch int) {
	j.itemSteps = 5 * count * codegen.MemorySteps
	j.items("exchange_rows", batch*columns, m, pivots.from(start, 0), start, count, columns, skipped, batch)
}

// substitute solves for columns of b with a small lower triangle.
func (j *job) substitute(lower, b matrices, size, columns, batch int, unit, conjugate bool) {
	args := []any{lower, b, size, columns, batch, unit, conjugate}
	// A work-item for each column wastes less, once there are enough to fill the device.
	if j.tiled && batch*columns < j.saturation()/4 {
		j.itemSteps = lightSteps
		j.groups("substitute_tiles", ceilDiv(batch*columns, groupSize/size), args...)
		return
	}
	j.itemSteps = size * size * codegen.MemorySteps
	j.items("substitute", batch*columns, args...)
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
		if j.tiled && n <= largestSmall {
			j.groups("lu_small_tiles", ceilDiv(r.Batch, groupSize/n), m, pivots, n, r.Batch)
			return
		}
		for k := 0; k < n; k += panelWidth {
			width := min(panelWidth, n-k)
			next := k + width
			j.panel("lu_panel", n, n-k, width, r.Batch, m.from(k, k), pivots.from(k, 0), k)
			j.exchange(m, pivots, k, width, n-width, width, r.Batch)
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
			j.exchange(b, columnMajor(r.Pivots, n, 1), 0, n, r.Columns, 0, r.Batch)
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
