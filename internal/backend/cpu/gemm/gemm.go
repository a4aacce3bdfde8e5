// Package gemm multiplies matrices on the cpu device.
//
// A product is cut into blocks for the cores, a block into panels for the cache,
// and a panel into tiles for the registers. The order in which an element's terms
// are added depends on the shapes, the strides and the processor, and never on
// the number of cores.
package gemm

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/op"
)

const (
	// blockRows share one packing of B.
	blockRows = 1008
	// A block takes at most this many multiplications before Ctrl-C is heard.
	blockProducts = 1 << 29
	// An output of up to fewElements has too few blocks for the cores, so its depth
	// is cut too: into at most mostSpans, of leastSpan terms or more.
	fewElements, mostSpans, leastSpan = 1 << 12, 64, 1 << 14

	// The same for a vector times long rows.
	rowSpans, leastRowSpan = 8, 64

	productTime split.Nanos = 0.004 // for each byte of one multiplication's result
	plainFactor             = 16    // with no vector instructions
	memoryTime  split.Nanos = 0.06  // for each byte of the matrices
	matrixTime  split.Nanos = 30
)

// MatMul carries out a request.
func MatMul(r *backend.MatMul) error {
	switch r.Type {
	case dtype.Int32:
		return multiply[uint32, uint32](r)
	case dtype.Int64, dtype.Uint64:
		return multiply[uint64, uint64](r)
	case dtype.Float32:
		return multiply[float32, float32](r)
	case dtype.Float64:
		return multiply[float64, float64](r)
	case dtype.Complex64:
		return multiply[complex64, float32](r)
	case dtype.Complex128:
		return multiply[complex128, float64](r)
	}
	return errs.New(errs.ErrUnsupported, "the cpu device cannot multiply matrices of %s", r.Type)
}

// matrix is a stack of matrices, with its strides in bytes.
type matrix struct {
	corner             unsafe.Pointer
	batch, row, column int
}

func matrixOf(o backend.Operand, size int) matrix {
	return matrix{unsafe.Add(o.Memory.Host, o.Offset*size), o.Strides[0] * size, o.Strides[1] * size, o.Strides[2] * size}
}

// from moves the corner.
func (m matrix) from(batch, row, column int) matrix {
	m.corner = unsafe.Add(m.corner, batch*m.batch+row*m.row+column*m.column)
	return m
}

func (m matrix) transposed() matrix { return matrix{m.corner, m.batch, m.column, m.row} }

// block is the product c of a, m by k, and b, k by n. The rows of c are contiguous.
type block struct {
	a, b, c matrix
	m, n, k int
	add     bool // to c, and not in its place
}

// product is a request in elements of type T, whose parts have type P.
type product[T, P vector.Number] struct {
	block
	batch  int
	method method
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func multiply[T, P vector.Number](r *backend.MatMul) error {
	size := sizeOf[T]()
	p := product[T, P]{batch: r.Batch, block: block{
		a: matrixOf(r.A, size), b: matrixOf(r.B, size), m: r.M, n: r.N, k: r.K,
		c: matrix{unsafe.Add(r.Out.Memory.Host, r.Out.Offset*size), r.M * r.N * size, r.N * size, size},
	}}
	if p.n == 1 { // a column lies in memory as its transpose does
		p.a, p.b, p.m, p.n = p.b.transposed(), p.a.transposed(), 1, p.m
	}
	p.method = p.choose()
	if p.method != packed && p.time(r.Type, p.k).Brief() { // spares the allocations
		for i := range p.batch {
			whole := p.part(i, 0, 0, 0)
			p.compute(&whole, nil)
		}
		return nil
	}
	shared := p
	return shared.run(r.Type, r.Pool)
}

// part moves the corners to one matrix's row i, column j and term k.
func (p *product[T, P]) part(batch, i, j, k int) block {
	return block{p.a.from(batch, i, k), p.b.from(batch, k, j), p.c.from(batch, i, j), p.m - i, p.n - j, p.k - k, false}
}

func (p *product[T, P]) time(t dtype.DType, depth int) split.Nanos {
	perProduct := productTime * split.Nanos(sizeOf[T]()/sizeOf[P]())
	if !vector.Multiplies() || !t.Is(dtype.Inexact) {
		perProduct *= plainFactor
	}
	m, n, k := split.Nanos(p.m), split.Nanos(p.n), split.Nanos(depth)
	return split.Nanos(p.batch) * (matrixTime + split.Nanos(t.Size())*(perProduct*m*n*k+memoryTime*(m*k+k*n+m*n)))
}

// blockShape halves the blocks until there are enough for some workers.
func (p *product[T, P]) blockShape(stacks, workers int) (rows, columns int) {
	tileRows, tileColumns := vector.TileShape[P]()
	rows, columns = min(p.m, blockRows), min(p.n, panelBytes/sizeOf[T]())
	if p.method != packed {
		columns = min(p.n, streamBytes/sizeOf[T]())
	}
	for workers > 1 && stacks*split.Count(p.m, rows)*split.Count(p.n, columns) < 3*workers {
		switch {
		case rows > 8*tileRows && 2*rows > columns:
			rows = split.Count(rows, 2*tileRows) * tileRows
		case columns > 2*tileColumns:
			columns = split.Count(columns, 2*tileColumns) * tileColumns
		default:
			return rows, columns
		}
	}
	return rows, columns
}

func (p *product[T, P]) run(t dtype.DType, pool backend.Allocator) error {
	count, span := p.batch*p.m*p.n, p.k
	if count <= fewElements {
		span = max(split.Count(p.k, mostSpans), min(p.k, leastSpan))
	}
	if p.method == rowSums && p.batch == 1 { // whose rows the cores would rather not cut
		span = min(span, max(split.Count(p.k, rowSpans*vector.SummedRows)*vector.SummedRows, min(p.k, leastRowSpan)))
	}
	spans, mirrored := split.Count(p.k, span), p.symmetric()
	// A band is the terms that one round of blocks takes.
	band := min(span, max(blockProducts/(min(p.m, blockRows)*min(p.n, streamBytes/t.Size()))/panelDepth, 1)*panelDepth)
	job := split.Job{Items: count * spans, Time: p.time(t, band*spans), Interruptible: true}
	rows, columns := p.blockShape(p.batch*spans, job.Width())
	down, across := split.Count(p.m, rows), split.Count(p.n, columns)
	job.Items = spans * p.batch * down * across

	room := 0
	if p.method == packed {
		room = p.packingBytes(columns)
	}
	partialsAt := job.Width() * room
	scratch, err := pool.Alloc(partialsAt+(spans-1)*count*t.Size()+1, backend.Plain)
	if err != nil {
		return err
	}
	defer pool.Free(scratch)
	partials := strided.Slice[T](unsafe.Add(scratch.Host, partialsAt), (spans-1)*count)
	for first := 0; first < span && err == nil; first += band {
		err = job.Run(func(worker, from, to int) {
			for task := from; task < to; task++ {
				stack, i, j := task/(down*across), task/across%down*rows, task%across*columns
				which, batch := stack/p.batch, stack%p.batch
				if which*span+first >= p.k {
					break
				}
				b := p.part(batch, i, j, which*span+first)
				b.m, b.n, b.k, b.add = min(b.m, rows), min(b.n, columns), min(b.k, band, span-first), first > 0
				if mirrored {
					if b.m = min(b.m, j+b.n-i); b.m <= 0 {
						continue
					}
				}
				if which > 0 {
					b.c.corner = unsafe.Pointer(&partials[(which-1)*count+(batch*p.m+i)*p.n+j])
				}
				p.compute(&b, unsafe.Add(scratch.Host, worker*room))
			}
		})
	}
	add := vector.Apply(op.Add, t)
	if add == nil {
		add = loops.Apply(op.Add, t)
	}
	for ; len(partials) > 0; partials = partials[count:] {
		add(count, p.c.corner, p.c.corner, unsafe.Pointer(&partials[0]), nil)
	}
	if mirrored && err == nil {
		err = p.mirror()
	}
	return err
}

// symmetric reports whether a large matrix is multiplied by its own transpose. Blocks
// below the diagonal then need no arithmetic.
func (p *product[T, P]) symmetric() bool {
	return p.batch == 1 && p.m == p.n && p.m*p.n > fewElements &&
		p.a.corner == p.b.corner && p.a.row == p.b.column && p.a.column == p.b.row
}

// mirror copies the upper triangle of the result to the lower.
func (p *product[T, P]) mirror() error {
	const side = 16
	c := strided.Slice[T](p.c.corner, p.n*p.n)
	job := split.Job{Items: split.Count(p.n, side), Time: split.Nanos(len(c)), Interruptible: true}
	return job.Run(func(_, from, to int) {
		for top := from * side; top < to*side; top += side {
			for j := range min(top+side, p.n) {
				for i := max(top, j+1); i < min(top+side, p.n); i++ {
					c[i*p.n+j] = c[j*p.n+i]
				}
			}
		}
	})
}
