package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
)

var (
	//go:embed scan.cl
	scanSource string
	//go:embed scan_tiles.cl
	scanTilesSource string
)

const (
	// coalescedInner columns side by side make good use of a GPU's memory bus
	// with no help from tiles.
	coalescedInner = 32
	// A work-item of the plain scan takes at least minScanSpan steps.
	minScanSpan = 64
	// On a GPU it takes at most maxScanSpan, so that a launch can be short.
	maxScanSpan = 1 << 13
	// maxSpan keeps positions in a piece within 32 bits.
	maxSpan = 1 << 24
)

// Scan computes running totals. Rows too few to fill the device are cut into
// chunks: it totals each, scans the totals, and scans each chunk from there.
func (a *Algorithms) Scan(r backend.Scan) error {
	name, known := map[kernel.Reduction]string{kernel.Sum: "sum", kernel.Prod: "product"}[r.Reduction]
	if r.Type = wrapping(r.Type); !known || !accumulates(r.Type) {
		return errs.New(errs.ErrDType, "scan: cannot run reduction %d on %s", r.Reduction, r.Type)
	}
	return a.run(r.Pool, variant{name, r.Type}, func() source {
		s := source{
			defines: map[string]any{"T": clmath.Type(r.Type), "COLUMNS": a.scanColumns(), "RUN": scanRun(r)},
			plain:   scanSource, tiled: scanTilesSource, tiledKernels: []string{"scan_tiles"},
		}
		switch {
		case multipliesFloats(r):
			s.plain = "#pragma OPENCL FP_CONTRACT OFF\n" + clmath.Product(r.Type) + s.plain
		case r.Reduction == kernel.Prod:
			s.defines["OPERATOR"] = "*"
		default:
			s.defines["OPERATOR"] = "+"
		}
		return s
	}, func(j *job) { j.scan(r, false) })
}

func multipliesFloats(r backend.Scan) bool {
	return r.Reduction == kernel.Prod && r.Type.Is(dtype.Inexact)
}

// totalBytes is the size of the kernels' Total.
func totalBytes(r backend.Scan) int {
	if multipliesFloats(r) {
		return clmath.ProductBytes(r.Type)
	}
	return r.Type.Size()
}

// scanColumns is how many columns one work-item of the plain scan takes.
func (a *Algorithms) scanColumns() int {
	if a.limits.GPU {
		return 1
	}
	return 256
}

// scanRun is how many elements of a tile one work-item takes. It is odd, so
// that neighbours use different banks of local memory.
func scanRun(r backend.Scan) int { return (ceilDiv(64, totalBytes(r)) - 1) | 1 }

// scan is nested if it reads and writes the totals of another's pieces.
func (j *job) scan(r backend.Scan, nested bool) {
	name, launch := "scan_columns", j.tasks
	perPiece := ceilDiv(r.Inner, j.scanColumns())
	wanted, granule := ceilDiv(j.saturation(), perPiece), minScanSpan
	sharers := 1 // work-items that share a column of a piece
	if j.tiled && r.Inner < coalescedInner {
		name, launch, perPiece = "scan_tiles", j.groups, 1
		wanted, granule = j.saturation()/groupSize, groupSize/r.Inner*scanRun(r)
		sharers = groupSize / r.Inner
	}
	span := roundUp(ceilDiv(r.Outer*r.Length, wanted), granule)
	if 2*span >= r.Length { // a second pass would cost more than the idle units do
		span = max(span, r.Length)
	}
	if j.limits.GPU {
		span = min(span, maxScanSpan*sharers)
	}
	p := cut(r.Outer, r.Length, min(span, maxSpan))
	j.itemSteps = ceilDiv(p.span, sharers) * 2 * codegen.MemorySteps

	carries := r.In // not read unless there are chunks
	if p.chunks > 1 {
		bytes := p.pieces() * r.Inner * totalBytes(r)
		totals := r
		totals.In, totals.Out, totals.Length = j.scratch(bytes), j.scratch(bytes), p.chunks
		launch(name, p.pieces()*perPiece, totals.In, r.In, carries, p, r.Inner, nested, true)
		steps := j.itemSteps
		j.scan(totals, true)
		j.itemSteps = steps
		carries = totals.Out
	}
	launch(name, p.pieces()*perPiece, r.Out, r.In, carries, p, r.Inner, nested, false)
}

// wrapping maps a signed type to the unsigned one, whose sums and products have
// the same bits and whose overflow is defined.
func wrapping(t dtype.DType) dtype.DType {
	if t.Is(dtype.Signed) {
		return dtype.Of(dtype.Unsigned, t.Size())
	}
	return t
}

// accumulates reports whether the kernels can add and multiply in a type.
func accumulates(t dtype.DType) bool { return t.Size() >= 4 }
