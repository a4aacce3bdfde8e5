package cuda

import (
	"math"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

var (
	getrf, potrf = solverFunc("Xgetrf"), solverFunc("Xpotrf")
	laswp        = byType(&cusolver, "cusolverDn", "laswp")
	trsm         = byType(&cublas, "cublas", "trsm_v2")
)

// byType declares a function's form for each type, under LAPACK's letters.
func byType(library *cuapi.Library, prefix, name string) map[dtype.DType]*cuapi.Func {
	return map[dtype.DType]*cuapi.Func{
		dtype.Float32: library.Func(prefix + "S" + name), dtype.Float64: library.Func(prefix + "D" + name),
		dtype.Complex64: library.Func(prefix + "C" + name), dtype.Complex128: library.Func(prefix + "Z" + name),
	}
}

// suitsSolver leaves small matrices to our own kernels, which take a whole stack at once.
func (d *Device) suitsSolver(batch, n int) bool {
	const leastAlone = 64
	return n >= leastAlone*min(batch, 8) && d.solverHandle() != 0
}

// LU uses cuSOLVER where it can.
func (d *Device) LU(r backend.LU) error {
	if !d.suitsSolver(r.Batch, r.N) {
		return d.Device.LU(r)
	}
	t, n := r.Type, r.N
	// cuSOLVER passes over a NaN in its search for a pivot, and may report a zero.
	if finite, err := d.allFinite(r.Scratch, t, r.A, r.Batch*n*n); err != nil {
		return err
	} else if !finite {
		return d.Device.LU(r)
	}
	failures, err := r.Pool.Alloc(r.Batch*dtype.Int32.Size(), backend.Plain) // a zero pivot shows by itself
	if err != nil {
		return err
	}
	defer r.Pool.Free(failures)
	err = d.solveEach(solverCall{getrf, func(i int) []uintptr {
		return []uintptr{uintptr(n), uintptr(n), dataTypes[t], nth(r.A, t, i, n*n), uintptr(n), nth(r.Pivots, dtype.Int64, i, n), dataTypes[t]}
	}}, r.Pool, r.Batch, backend.Dense{Memory: failures})
	if err != nil {
		return err
	}
	return d.renumber(r.Scratch, r.Pivots, dtype.Int64, r.Pivots, r.Batch, n, 0)
}

// allFinite adds up each element less itself, and waits to see that this is zero.
func (d *Device) allFinite(s backend.Scratch, t dtype.DType, elements backend.Dense, count int) (bool, error) {
	k, err := d.kernelOf(kernel.Sum, []kernel.Instr{{Code: kernel.Load, Type: t}, {Code: kernel.Apply, Type: t, Op: op.Subtract}})
	if err != nil {
		return false, err
	}
	total, err := s.Pool.Alloc(t.Size(), backend.Plain)
	if err != nil {
		return false, err
	}
	defer s.Pool.Free(total)
	err = k.Run(&backend.Launch{
		Scratch: s, Shape: []int{1, count}, Reduced: 1, Out: backend.Operand{Memory: total, Strides: []int{1}},
		Inputs: []backend.Operand{{Memory: elements.Memory, Offset: elements.Offset, Strides: []int{0, 1}}},
	})
	var sum [16]byte
	if err == nil {
		err = d.Download(sum[:t.Size()], total, 0)
	}
	return sum == [16]byte{}, err
}

// renumber copies int64 pivots between counting from one and from zero, to start at
// first. It keeps them within the matrix, whatever an overflow did to their choice.
func (d *Device) renumber(s backend.Scratch, to backend.Dense, t dtype.DType, from backend.Dense, batch, n, first int) error {
	const wide = dtype.Int64
	instrs, consts := []kernel.Instr{{Code: kernel.Load, Type: wide}}, []dtype.Bits{}
	apply := func(o op.Op, operand int) {
		last := kernel.Value(len(instrs) - 1)
		instrs = append(instrs, kernel.Instr{Code: kernel.Const, Type: wide, Slot: uint8(len(consts))},
			kernel.Instr{Code: kernel.Apply, Type: wide, Op: o, Args: [3]kernel.Value{last, last + 1}})
		consts = append(consts, dtype.FromInt(wide, int64(operand)))
	}
	apply(op.Add, 2*first-1)
	apply(op.Maximum, first)
	apply(op.Minimum, first+n-1)
	instrs = append(instrs, kernel.Instr{Code: kernel.Cast, Type: t, Args: [3]kernel.Value{kernel.Value(len(instrs) - 1)}})
	return d.runFlat(s, instrs, consts, to, from, batch*n)
}

// Cholesky uses cuSOLVER where it can, and then waits to learn of failures.
func (d *Device) Cholesky(r backend.Cholesky) error {
	if !d.suitsSolver(r.Batch, r.N) {
		return d.Device.Cholesky(r)
	}
	t, n, statuses := r.Type, r.N, make([]byte, r.Batch*dtype.Int32.Size())
	failures, err := r.Pool.Alloc(len(statuses), backend.Plain)
	if err != nil {
		return err
	}
	defer r.Pool.Free(failures)
	err = d.solveEach(solverCall{potrf, func(i int) []uintptr {
		return []uintptr{lowerTriangle, uintptr(n), dataTypes[t], nth(r.A, t, i, n*n), uintptr(n), dataTypes[t]}
	}}, r.Pool, r.Batch, backend.Dense{Memory: failures})
	if err == nil {
		err = d.Download(statuses, failures, 0)
	}
	for i := 0; err == nil && i < r.Batch; i++ {
		if [4]byte(statuses[4*i:]) != [4]byte{} {
			err = d.Upload(r.A.Memory, (r.A.Offset+i*n*n)*t.Size(), make([]byte, t.Size()))
		}
	}
	return err
}

// TriangularSolve uses cuBLAS where it can.
func (d *Device) TriangularSolve(r backend.TriangularSolve) error {
	t, n, context := r.Type, r.N, d.driver.context
	if r.Columns*n > math.MaxInt32 || !d.suitsSolver(r.Batch, n) || d.blasHandle() == 0 || !laswp[t].Exists() {
		return d.Device.TriangularSolve(r)
	}
	var pivots backend.Dense
	var err error
	if r.Pivots.Memory.Bytes > 0 {
		if pivots.Memory, err = r.Pool.Alloc(r.Batch*n*dtype.Int32.Size(), backend.Plain); err != nil {
			return err
		}
		defer r.Pool.Free(pivots.Memory)
		err = d.renumber(r.Scratch, pivots, dtype.Int32, r.Pivots, r.Batch, n, 1)
	}
	const onTheLeft, asItIs = 0, 0
	one := dtype.FromInt(t, 1)
	for i := 0; err == nil && i < r.Batch; i++ {
		b := nth(r.B, t, i, n*r.Columns)
		if pivots.Memory.Bytes > 0 {
			err = context.Call(laswp[t], d.solverHandle(), uintptr(r.Columns), b, uintptr(n), 1, uintptr(n), nth(pivots, dtype.Int32, i, n), 1)
		}
		if err == nil {
			err = context.Call(trsm[t], d.blasHandle(), onTheLeft, flag(r.Upper), asItIs, flag(r.Unit), uintptr(n), uintptr(r.Columns),
				uintptr(unsafe.Pointer(&one)), nth(r.A, t, i, n*n), uintptr(n), b, uintptr(n))
		}
		if err == nil {
			err = d.Launched()
		}
	}
	return d.driver.Explain(err)
}

func flag(on bool) uintptr {
	if on {
		return 1
	}
	return 0
}
