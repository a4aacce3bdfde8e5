package cuda

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/dtype"
	"ndbridge/internal/host"
)

var (
	cusolver             cuapi.Library
	cusolverCreate       = cusolver.Func("cusolverDnCreate")
	cusolverCreateParams = cusolver.Func("cusolverDnCreateParams")
	openCUSOLVER         = sync.OnceValue(func() error { return openVendor(&cusolver, "cusolver", 1) })

	gesvd, geqrf, syevd = solverFunc("Xgesvd"), solverFunc("Xgeqrf"), solverFunc("Xsyevd")
	// orgqr has only the older form, with a function for each type and 32-bit sizes.
	orgqr = map[dtype.DType]solverFunction{
		dtype.Float32: solverFunc("Sorgqr"), dtype.Float64: solverFunc("Dorgqr"),
		dtype.Complex64: solverFunc("Cungqr"), dtype.Complex128: solverFunc("Zungqr"),
	}
)

const (
	lowerTriangle = 0 // of cublasFillMode_t
	// leastLooped is the shortest side at which a call for each matrix of a stack pays.
	leastLooped = 128
)

// solverFunction is a function and its twin, which says how much room it needs.
type solverFunction struct{ run, measure *cuapi.Func }

func solverFunc(name string) solverFunction {
	return solverFunction{cusolver.Func("cusolverDn" + name), cusolver.Func("cusolverDn" + name + "_bufferSize")}
}

func (d *Device) solverHandle() uintptr {
	return d.solver.get(d.driver.context, openCUSOLVER, cusolverCreate, func(uintptr) error {
		return d.driver.context.Call(cusolverCreateParams, uintptr(unsafe.Pointer(&d.solverParams)))
	})
}

// nth is the address of one of the matrices or vectors of a stack.
func nth(stack backend.Dense, t dtype.DType, i, elements int) uintptr {
	return addressOf(stack, t) + uintptr(i*elements*t.Size())
}

// solverCall is a function of the 64-bit interface with its arguments for the ith
// matrix, from the third up to the room to work in.
type solverCall struct {
	solverFunction
	args func(i int) []uintptr
}

// solveEach makes a call for each matrix, and has its status put among failures.
// It allocates before it writes.
func (d *Device) solveEach(c solverCall, pool backend.Allocator, batch int, failures backend.Dense) error {
	context, handle := d.driver.context, d.solverHandle()
	host.Yield()
	room := new(struct{ onDevice, onHost uintptr })
	pinned := cuapi.Pinner{}
	defer pinned.Unpin()
	measured := c.args(0)
	if c.solverFunction == getrf { // whose twin alone leaves an argument out: the pivots
		measured = slices.Delete(measured, 5, 6)
	}
	args := slices.Concat([]uintptr{handle, d.solverParams}, measured, []uintptr{pinned.Address(&room.onDevice), pinned.Address(&room.onHost)})
	if err := context.Call(c.measure, args...); err != nil {
		return d.driver.Explain(err)
	}
	block, err := pool.Alloc(max(int(room.onDevice), 1), backend.Plain)
	if err != nil {
		return err
	}
	defer pool.Free(block)
	hostRoom := pinned.Address(&make([]uintptr, room.onHost/8+1)[0])
	for i := 0; err == nil && i < batch; i++ {
		rest := []uintptr{block.Handle, room.onDevice, hostRoom, room.onHost, nth(failures, dtype.Int32, i, 1)}
		if err = context.Call(c.run, slices.Concat([]uintptr{handle, d.solverParams}, c.args(i), rest)...); err == nil {
			err = d.Launched()
		}
		if err == nil && room.onHost > 0 {
			err = d.driver.Finish() // since the host's room is used again, or freed
		}
		if err == nil && i+1 < batch {
			err = host.Poll()
		}
	}
	return d.driver.Explain(err)
}

var _ backend.Decomposer = (*Device)(nil)

// Decomposes leaves stacks of small matrices to the host, which is quicker at them.
func (d *Device) Decomposes(m backend.Matrices) bool {
	return (m.Batch == 1 || min(m.Rows, m.Columns) >= leastLooped) && m.Rows*m.Columns <= math.MaxInt32 && d.solverHandle() != 0
}

// SVD uses the QR algorithm, as LAPACK's gesvd does.
func (d *Device) SVD(r backend.SVD) error {
	t, part, m, n := r.Type, dtype.Part(r.Type), r.Rows, r.Columns
	job := map[int]uintptr{n: 'S', 0: 'N'}[r.Vectors]
	if job == 0 {
		job = 'A'
	}
	return d.solveEach(solverCall{gesvd, func(i int) []uintptr {
		return []uintptr{
			job, job, uintptr(m), uintptr(n), dataTypes[t], nth(r.A, t, i, m*n), uintptr(m), dataTypes[part], nth(r.Values, part, i, n),
			dataTypes[t], nth(r.U, t, i, m*r.Vectors), uintptr(m), dataTypes[t], nth(r.Vh, t, i, min(r.Vectors, n)*n), uintptr(n), dataTypes[t],
		}
	}}, r.Pool, r.Batch, r.Failures)
}

// Eigh divides and conquers.
func (d *Device) Eigh(r backend.Eigh) error {
	t, part, n, job := r.Type, dtype.Part(r.Type), r.Rows, uintptr(0)
	if r.Vectors {
		job = 1
	}
	return d.solveEach(solverCall{syevd, func(i int) []uintptr {
		return []uintptr{
			job, lowerTriangle, uintptr(n), dataTypes[t], nth(r.A, t, i, n*n), uintptr(n),
			dataTypes[part], nth(r.Values, part, i, n), dataTypes[t],
		}
	}}, r.Pool, r.Batch, r.Failures)
}

// QR finds Householder reflections, and multiplies a copy of them out.
func (d *Device) QR(r backend.QR) error {
	t, m, n, k := r.Type, r.Rows, r.Columns, min(r.Rows, r.Columns)
	context, handle := d.driver.context, d.solverHandle()
	scales, err := r.Pool.Alloc(r.Batch*k*t.Size(), backend.Plain)
	if err != nil {
		return err
	}
	defer r.Pool.Free(scales)
	tau := func(i int) uintptr { return nth(backend.Dense{Memory: scales}, t, i, k) }
	var elements int32
	err = context.Call(orgqr[t].measure, handle, uintptr(m), uintptr(r.Vectors), uintptr(k),
		addressOf(r.Q, t), uintptr(m), tau(0), uintptr(unsafe.Pointer(&elements)))
	if err != nil {
		return d.driver.Explain(err)
	}
	room, err := r.Pool.Alloc(max(int(elements), 1)*t.Size(), backend.Plain)
	if err != nil {
		return err
	}
	defer r.Pool.Free(room)
	err = d.solveEach(solverCall{geqrf, func(i int) []uintptr {
		return []uintptr{uintptr(m), uintptr(n), dataTypes[t], nth(r.A, t, i, m*n), uintptr(m), dataTypes[t], tau(i), dataTypes[t]}
	}}, r.Pool, r.Batch, r.Failures)
	for i := 0; err == nil && i < r.Batch; i++ {
		q := nth(r.Q, t, i, m*r.Vectors)
		if err = context.Call(cuapi.MemcpyAsync, q, nth(r.A, t, i, m*n), uintptr(m*k*t.Size()), legacyStream); err == nil {
			err = context.Call(orgqr[t].run, handle, uintptr(m), uintptr(r.Vectors), uintptr(k), q, uintptr(m), tau(i),
				room.Handle, uintptr(elements), nth(r.Failures, dtype.Int32, i, 1))
		}
	}
	return d.driver.Explain(err)
}
