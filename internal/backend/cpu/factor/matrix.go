package factor

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/gemm"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

type element interface {
	float32 | float64 | complex64 | complex128
}

// matrix is in column-major order, with its columns stride elements apart.
type matrix[T element] struct {
	data                  []T
	rows, columns, stride int
}

func nth[T element](stack backend.Dense, i, rows, columns int) matrix[T] {
	return matrix[T]{strided.Elements[T](stack, (i+1)*rows*columns)[i*rows*columns:], rows, columns, rows}
}

func (m matrix[T]) column(j int) []T { return m.data[j*m.stride:][:m.rows] }

func (m matrix[T]) part(i, j, rows, columns int) matrix[T] {
	return matrix[T]{m.data[j*m.stride+i:], min(rows, m.rows-i), min(columns, m.columns-j), m.stride}
}

func (m matrix[T]) cutRows(at int) (above, below matrix[T]) {
	return m.part(0, 0, at, m.columns), m.part(at, 0, m.rows, m.columns)
}

func (m matrix[T]) cutColumns(at int) (left, right matrix[T]) {
	return m.part(0, 0, m.rows, at), m.part(0, at, m.rows, m.columns)
}

func (m matrix[T]) exchangeRows(pivots []int64) {
	for j := range m.columns {
		column := m.column(j)
		for k, row := range pivots {
			column[k], column[row] = column[row], column[k]
		}
	}
}

// transposed describes the matrix to gemm, which takes rows.
func (m matrix[T]) transposed() backend.Operand {
	return backend.Operand{Memory: backend.Memory{Host: unsafe.Pointer(&m.data[0])}, Strides: []int{0, m.stride, 1}}
}

func subtractMultiple[T element](y, x []T, times T) {
	for i, element := range x[:len(y)] {
		y[i] -= element * times
	}
}

// worker takes one matrix at a time, and does nothing after an error. Its room is bounded
// and is Go's: an operation that finds the pool empty is repeated, though it has written.
type worker[T element] struct {
	dtype   dtype.DType
	product []T
	packing []byte
	err     error
}

// forEach shares out a stack of matrices, unless each is large enough to be shared.
func forEach[T element](t dtype.DType, batch, n, columns int, work func(w *worker[T], i int)) error {
	const largestAlone = 1 << 27
	size := split.Nanos(n) * split.Nanos(n) * split.Nanos(columns)
	job := split.Job{Items: batch, Time: split.Nanos(batch) * (size/4 + 50), Interruptible: true}
	if size > largestAlone {
		job.Time = 0 // which keeps it on this goroutine, where Ctrl-C is heard
	}
	workers := make([]worker[T], job.Width())
	err := job.Run(func(number, from, to int) {
		w := &workers[number]
		for w.dtype = t; from < to && w.err == nil; from++ {
			work(w, from)
		}
	})
	for i := 0; err == nil && i < len(workers); i++ {
		err = workers[i].err
	}
	return err
}

func (w *worker[T]) eachColumn(columns int, each split.Nanos, work func(j int)) {
	if w.err != nil {
		return
	}
	w.err = split.Job{Items: columns, Time: split.Nanos(columns) * each, Interruptible: true}.Run(func(_, from, to int) {
		for j := from; j < to; j++ {
			work(j)
		}
	})
}

// subtractProduct takes a times b from c, a tile at a time.
func (w *worker[T]) subtractProduct(c, a, b matrix[T]) {
	const side = 1008
	for j := 0; j < c.columns; j += side {
		for i := 0; i < c.rows && w.err == nil; i += side {
			tile := c.part(i, j, side, side)
			if size := tile.rows * tile.columns; size > len(w.product) {
				w.product = make([]T, size)
			}
			product := matrix[T]{w.product, tile.rows, tile.columns, tile.rows}
			w.err = gemm.MatMul(&backend.MatMul{
				Scratch: backend.Scratch{Pool: w}, Type: w.dtype, Batch: 1, M: tile.columns, N: tile.rows, K: a.columns,
				A: b.part(0, j, b.rows, side).transposed(), B: a.part(i, 0, side, a.columns).transposed(),
				Out: backend.Dense{Memory: product.transposed().Memory},
			})
			w.eachColumn(tile.columns, split.Nanos(tile.rows), func(j int) {
				column, terms := tile.column(j), product.column(j)
				for i, term := range terms[:len(column)] {
					column[i] -= term
				}
			})
		}
	}
}

// Alloc gives gemm its one block, at the start of a cache line.
func (w *worker[T]) Alloc(bytes int, _ backend.Kind) (backend.Memory, error) {
	const line = 64
	if bytes+line > len(w.packing) {
		w.packing = make([]byte, bytes+line)
	}
	start := unsafe.Pointer(&w.packing[0])
	return backend.Memory{Host: unsafe.Add(start, -uintptr(start)%line), Bytes: bytes}, nil
}

// Free keeps the block for the next product.
func (*worker[T]) Free(backend.Memory) {}
