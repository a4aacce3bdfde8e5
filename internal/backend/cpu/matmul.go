package cpu

import (
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

const (
	// A tile of the product is three of gonum's 64×64 blocks. From four, gonum
	// starts goroutines of its own, whose panics nobody could recover.
	tileRows, tileColumns = 192, 64
	// tileDepthBytes is how much of each row of A and column of B one call takes.
	tileDepthBytes = 2048
	// padding keeps the rows of a packed tile out of each other's cache sets.
	padding = 16
	// A tile takes at most this many multiplications before Ctrl-C is heard.
	tileProducts = 1 << 27
	// Below either of these, setting up a tile costs more than it saves.
	leastDepth, leastProducts = 8, 1024

	productTime split.Nanos = 0.05 // for each byte of one multiplication's result
)

// gemm has the signature of gonum's matrix products.
type gemm[T number] func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

// MatMul multiplies a batch of matrices.
func (*Device) MatMul(r backend.MatMul) error {
	backend.KernelsLaunched.Add(1)
	var library gonum.Implementation
	switch r.Type {
	case dtype.Int32:
		return matMul(r, integerGemm[uint32])
	case dtype.Int64, dtype.Uint64:
		return matMul(r, integerGemm[uint64])
	case dtype.Float32:
		return matMul(r, library.Sgemm)
	case dtype.Float64:
		return matMul(r, library.Dgemm)
	case dtype.Complex64:
		return matMul(r, library.Cgemm)
	case dtype.Complex128:
		return matMul(r, library.Zgemm)
	}
	return unsupported("multiply matrices of", r.Type)
}

func matMul[T number](r backend.MatMul, multiply gemm[T]) error {
	if r.K < leastDepth || r.M*r.N < leastProducts/r.K {
		job := split.Job{Items: r.Batch * r.M, Time: 2 * matMulTime(r, r.K), Interruptible: true}
		if job.Time.Brief() { // spares two allocations
			multiplyRows[T](&r, 0, job.Items)
			return nil
		}
		shared := r
		return job.Run(func(_, from, to int) { multiplyRows[T](&shared, from, to) })
	}
	t := tiledProduct[T]{
		MatMul: r, multiply: multiply,
		rows: min(r.M, tileRows), columns: min(r.N, tileColumns), depth: min(r.K, tileDepthBytes/r.Type.Size()),
	}
	return t.run()
}

func matMulTime(r backend.MatMul, depth int) split.Nanos {
	return productTime * split.Nanos(r.Type.Size()*depth) * split.Nanos(r.Batch*r.M*r.N)
}

// multiplyRows computes a range of the rows of all the products, in place.
func multiplyRows[T number](r *backend.MatMul, from, to int) {
	out, a, b := strided.Elements[T](r.Out, r.Batch*r.M*r.N), r.A.Strides[:3], r.B.Strides[:3]
	batch, i := from/r.M, from%r.M
	for row := from; row < to; row++ {
		left, right := r.A.Offset+batch*a[0]+i*a[1], r.B.Offset+batch*b[0]
		for j := range r.N {
			out[row*r.N+j] = dot(strided.At[T](r.A.Memory.Host, left), strided.At[T](r.B.Memory.Host, right+j*b[2]), r.K, a[2], b[1])
		}
		if i++; i == r.M {
			batch, i = batch+1, 0
		}
	}
}

func dot[T number](x, y *T, n, xStride, yStride int) (sum T) {
	for i := range n {
		sum += *strided.At[T](unsafe.Pointer(x), i*xStride) * *strided.At[T](unsafe.Pointer(y), i*yStride)
	}
	return sum
}

// tiledProduct computes each tile as A times the transpose of B's transpose.
// That form of gonum's product is made of dot products; its others skip the
// zeros of A, and so lose the NaN of zero times infinity.
type tiledProduct[T number] struct {
	backend.MatMul
	multiply             gemm[T]
	rows, columns, depth int // of a whole tile
}

func (t *tiledProduct[T]) run() error {
	down, across := split.Count(t.M, t.rows), split.Count(t.N, t.columns)
	band := tileProducts / (t.rows * t.columns)
	job := split.Job{Items: t.Batch * down * across, Time: matMulTime(t.MatMul, min(band, t.K)), Interruptible: true}
	room := (t.rows + t.columns) * (t.depth + padding)
	scratch, err := t.Pool.Alloc(job.Width()*room*t.Type.Size(), backend.Plain)
	if err != nil {
		return err
	}
	defer t.Pool.Free(scratch)
	for first := 0; first < t.K && err == nil; first += band {
		err = job.Run(func(worker, from, to int) {
			buffer := strided.Elements[T](backend.Dense{Memory: scratch, Offset: worker * room}, room)
			for tile := from; tile < to; tile++ {
				t.addTile(tile/across/down, tile/across%down*t.rows, tile%across*t.columns, first, min(first+band, t.K), buffer)
			}
		})
	}
	return err
}

// addTile takes in a range of the inner axis, for the tile whose corner is (i, j).
func (t *tiledProduct[T]) addTile(batch, i, j, from, to int, buffer []T) {
	rows, columns := min(t.rows, t.M-i), min(t.columns, t.N-j)
	out := strided.Elements[T](t.Out, t.Batch*t.M*t.N)[(batch*t.M+i)*t.N+j:]
	a, b := t.A.Strides, t.B.Strides
	for k := from; k < to; k += t.depth {
		depth := min(t.depth, to-k)
		left, leftStride := rowMajor(buffer, t.A, batch*a[0]+i*a[1]+k*a[2], rows, depth, a[1], a[2])
		right, rightStride := rowMajor(buffer[t.rows*(t.depth+padding):], t.B, batch*b[0]+k*b[1]+j*b[2], columns, depth, b[2], b[1])
		var kept T
		if k > 0 {
			kept = 1
		}
		t.multiply(blas.NoTrans, blas.Trans, rows, columns, depth, 1, left, leftStride, right, rightStride, kept, out, t.N)
	}
}

// rowMajor returns part of an operand as BLAS takes it: in place if it can be,
// and otherwise packed into the buffer.
func rowMajor[T any](buffer []T, o backend.Operand, offset, rows, columns, rowStride, columnStride int) (matrix []T, stride int) {
	corner := strided.At[T](o.Memory.Host, o.Offset+offset)
	if rows == 1 {
		rowStride = columns
	}
	if columnStride == 1 && rowStride >= columns {
		return unsafe.Slice(corner, (rows-1)*rowStride+columns), rowStride
	}
	strided.Copy(int(unsafe.Sizeof(*corner)), unsafe.Pointer(&buffer[0]), unsafe.Pointer(corner),
		[]strided.Axis{{N: rows, Dst: columns + padding, Src: rowStride}, {N: columns, Dst: 1, Src: columnStride}})
	return buffer, columns + padding
}

// integerGemm is the one form of gemm that tiledProduct asks for. It wraps.
func integerGemm[T uint32 | uint64](_, _ blas.Transpose, m, n, k int, _ T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	for i := range m {
		row, out, j := a[i*lda:][:k], c[i*ldc:][:n], 0
		for ; j+4 <= n; j += 4 {
			b0, b1, b2, b3 := b[j*ldb:][:k], b[(j+1)*ldb:][:k], b[(j+2)*ldb:][:k], b[(j+3)*ldb:][:k]
			for lane, sum := range fourDots(row, b0, b1, b2, b3) {
				out[j+lane] = beta*out[j+lane] + sum
			}
		}
		for ; j < n; j++ {
			out[j] = beta*out[j] + dot(&row[0], &b[j*ldb], k, 1, 1)
		}
	}
}

func fourDots[T number](x, y0, y1, y2, y3 []T) [4]T {
	y0, y1, y2, y3 = y0[:len(x)], y1[:len(x)], y2[:len(x)], y3[:len(x)]
	var s0, s1, s2, s3 T
	for i, factor := range x {
		s0, s1, s2, s3 = s0+factor*y0[i], s1+factor*y1[i], s2+factor*y2[i], s3+factor*y3[i]
	}
	return [4]T{s0, s1, s2, s3}
}
