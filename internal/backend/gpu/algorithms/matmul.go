package algorithms

import (
	_ "embed" // for the kernels
	"fmt"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

var (
	//go:embed matmul.cl
	matmulSource string
	//go:embed matmul_strips.cl
	matmulStripsSource string
	//go:embed matmul_quads.cl
	matmulQuadsSource string
	//go:embed matmul_tiles.cl
	matmulTilesSource string
	//go:embed matmul_mma.cl
	matmulMMASource string
)

const (
	// The sides of the two sizes of tile.
	smallTile, largeTile = 64, 128
	// A strip is stripRows by stripParts real numbers.
	stripRows, stripParts = 64, 16
	// A sum longer than accurateDepth is split to keep its rounding error small,
	// as far as maxPartials partial results allow.
	accurateDepth, maxPartials = 4096, 1 << 23
	// On a GPU one work-item sums at most maxTerms, so that a launch can be short,
	// unless the partial results would then rival the factors in size.
	maxTerms = 1 << 15
	// fanIn partial results are added by one work-item.
	fanIn = 32
	// At most maxLanes work-items share a sum, with minLaneTerms each at least.
	maxLanes, minLaneTerms = 32, 12
	// On a CPU, a sum shorter than cpuGranule is not worth a second launch.
	cpuGranule = 1024
)

// factor is an operand seen alike from either side of a product: its side is
// A's rows or B's columns, and its depth is K.
type factor struct {
	backend.Dense
	side                                 int
	batchStride, sideStride, depthStride int
}

// runsDeep reports whether neighbours in memory are neighbours in depth.
func (f factor) runsDeep() bool {
	return f.side == 1 || max(f.depthStride, -f.depthStride) < max(f.sideStride, -f.sideStride)
}

// product is a matrix multiplication to be planned.
type product struct {
	element      dtype.DType
	a, b         factor
	batch, depth int
}

// method is a kernel for a product, and how its work divides.
type method struct {
	kernel string
	launch func(kernel string, n int, args ...any)
	// units counts the work-items or groups that cover the output once, and
	// wanted those that fill the device.
	units, wanted int
	// lanes take the terms of one sum in turn, each with a partial result.
	lanes int
	// granule divides the depth of a split.
	granule int
	// termSteps is a work-item's work for each term of its lane.
	termSteps int
}

// MatMul multiplies matrices. A long K is split, and the partial results are
// added in a fixed tree, so the result is the same from run to run.
func (a *Algorithms) MatMul(r backend.MatMul) error {
	element := wrapping(r.Type)
	if !accumulates(element) {
		return errs.New(errs.ErrDType, "matmul: cannot multiply %s", r.Type)
	}
	return a.run(r.Pool, variant{"matmul", element},
		func() source { return a.productSource(element) }, func(j *job) { j.multiply(r, element) })
}

func (j *job) multiply(r backend.MatMul, element dtype.DType) {
	sa, sb := r.A.Strides, r.B.Strides
	p := product{
		element: element, batch: r.Batch, depth: r.K,
		a: factor{backend.Dense{Memory: r.A.Memory, Offset: r.A.Offset}, r.M, sa[0], sa[1], sa[2]},
		b: factor{backend.Dense{Memory: r.B.Memory, Offset: r.B.Offset}, r.N, sb[0], sb[2], sb[1]},
	}
	if r.N == 1 { // a column lies in memory as its transpose does
		p.a, p.b = p.b, p.a
	}
	m, count := j.matmulMethod(p), r.Batch*r.M*r.N
	splits := max(m.wanted/m.units, min(ceilDiv(r.K, accurateDepth*m.lanes), maxPartials/(count*m.lanes)), 1)
	span := min(roundUp(ceilDiv(r.K, splits), m.granule), maxSpan)
	if j.limits.GPU && min(r.M, r.N) <= maxTerms/4 {
		span = min(span, maxTerms*m.lanes)
	}
	splits = ceilDiv(r.K, span)

	// partials returns the place for some partial results of every element.
	partials := func(parts int) backend.Dense {
		if parts == 1 {
			return r.Out
		}
		return j.scratch(parts * count * element.Size())
	}
	parts := splits * m.lanes
	out := partials(parts)
	j.itemSteps = max(lightSteps, ceilDiv(min(span, r.K), m.lanes)*m.termSteps)
	m.launch(m.kernel, m.units*splits, out, p.a, p.b, r.Batch, p.a.side, p.b.side, r.K, span, m.lanes)
	j.itemSteps = lightSteps
	for parts > 1 {
		in, fewer := out, ceilDiv(parts, fanIn)
		out = partials(fewer)
		j.items("add_partials", fewer*count, out, in, fewer*count, parts*count)
		parts = fewer
	}
}

// tileSides lists a type's tiles. Large ones of the widest type would not fit
// in registers.
func tileSides(t dtype.DType) []int {
	if t == dtype.Complex128 {
		return []int{smallTile}
	}
	return []int{largeTile, smallTile}
}

func tileKernel(side int) string { return fmt.Sprint("multiply_tiles_", side) }

func (a *Algorithms) productSource(t dtype.DType) source {
	part := dtype.Part(t)
	vector := func(parts int) string { return fmt.Sprint(clmath.Type(part), parts) }
	src := source{
		defines: map[string]any{
			"T": clmath.Type(t), "COMPLEX": t.Is(dtype.Complex), "FLOATING": t.Is(dtype.Float),
			"QUAD_VECTOR": vector(4 * t.Size() / part.Size()), "PART_VECTOR": vector(16 / part.Size()), "STRIP_VECTOR": vector(stripParts),
			"STRIP_ROWS": stripRows, "STRIP_COLUMNS": stripColumns(t),
		},
		plain: matmulSource, tiled: forEachSide(t, matmulTilesSource), vectorized: matmulStripsSource,
	}
	for _, side := range tileSides(t) {
		src.tiledKernels = append(src.tiledKernels, tileKernel(side))
	}
	if a.limits.Hopper && t == dtype.Float64 {
		src.native = forEachSide(t, matmulMMASource)
	}
	return src
}

// forEachSide makes a kernel of a template for each of a type's tiles.
func forEachSide(t dtype.DType, template string) string {
	text := matmulQuadsSource
	for _, side := range tileSides(t) {
		text += fmt.Sprintf("#define SIDE %d\n#define MULTIPLY_TILES %s\n%s#undef SIDE\n#undef MULTIPLY_TILES\n", side, tileKernel(side), template)
	}
	return text
}

func stripColumns(t dtype.DType) int { return stripParts * dtype.Part(t).Size() / t.Size() }

func (j *job) matmulMethod(p product) method {
	rows, columns := p.a.side, p.b.side
	if j.tiled {
		if m, ok := j.tileMethod(p); ok {
			return m
		}
	}
	if j.vectorized && columns >= 4 && (rows >= 4 || !p.b.runsDeep()) {
		strips := p.batch * ceilDiv(rows, stripRows) * ceilDiv(columns, stripColumns(p.element))
		return method{"multiply_strips", j.tasks, strips, j.saturation(), 1, cpuGranule, stripRows * stripParts}
	}
	// Neighbouring work-items should read neighbouring elements of the larger
	// factor, but lanes must not write nearly as much as they read.
	larger, lanes := p.b, 1
	if rows > columns {
		larger = p.a
	}
	granule := cpuGranule
	if j.limits.GPU {
		for larger.runsDeep() && lanes < maxLanes && p.depth/(2*lanes) >= minLaneTerms*min(rows, columns) {
			lanes *= 2
		}
		granule = 32 * lanes
	}
	return method{"multiply_elements", j.items, p.batch * rows * columns * lanes, j.saturation(), lanes, granule, 2 * codegen.MemorySteps}
}

// tileMethod picks a tile, unless most of even a small one would be padding.
func (j *job) tileMethod(p product) (m method, ok bool) {
	rows, columns, computeUnits := p.a.side, p.b.side, max(j.limits.ComputeUnits, 1)
	padded := func(side int) int { return roundUp(rows, side) * roundUp(columns, side) }
	if 12*rows*columns < padded(smallTile) {
		return method{}, false
	}
	// A large tile is faster by about a third, if there are enough of them.
	const granule = 128
	side := tileSides(p.element)[0]
	tiles := func() int { return p.batch * padded(side) / (side * side) }
	if 3*padded(side) > 4*padded(smallTile) || tiles()*ceilDiv(p.depth, 2*granule) < computeUnits {
		side = smallTile
	}
	termSteps := side * side / groupSize * p.element.Size() / dtype.Float32.Size()
	return method{tileKernel(side), j.groups, tiles(), 2 * computeUnits * largeTile / side, 1, granule, termSteps}, true
}
