package cuda

import (
	"math"
	"os"
	"sync"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

var (
	cublas            cuapi.Library
	cublasStatusText  = cublas.Func("cublasGetStatusString")
	cublasCreate      = cublas.Func("cublasCreate_v2")
	cublasSetMathMode = cublas.Func("cublasSetMathMode")
	cublasGemm        = cublas.Func("cublasGemmStridedBatchedEx")

	openCUBLAS = sync.OnceValue(func() error {
		cublas.Describe = func(status int) string { return cublasStatusText.Text(uintptr(status)) }
		return openVendor(&cublas, "cublas", 0)
	})
)

// Constants of cublas_api.h.
const (
	// fullPrecisionSums is the default mode, which has no TF32, but with partial
	// sums of float16 kept in float32.
	fullPrecisionSums    = 16
	compute32, compute64 = 68, 70
	computeTF32          = 77
	defaultAlgorithm     = math.MaxUint32 // -1
)

func (d *Device) blasHandle() uintptr {
	return d.blas.get(d.driver.context, openCUBLAS, cublasCreate, func(made uintptr) error {
		return d.driver.context.Call(cublasSetMathMode, made, fullPrecisionSums)
	})
}

// wantsTF32 reads a setting, which reaches every Go runtime and worker process alike.
func wantsTF32() (bool, error) {
	switch setting := os.Getenv("NDBRIDGE_TF32"); setting {
	case "", "0", "1":
		return setting == "1", nil
	default:
		return false, errs.New(errs.ErrValue, "NDBRIDGE_TF32 must be 0 or 1, not %q", setting)
	}
}

var _ backend.HalfMultiplier = (*Device)(nil)

// MultipliesHalves reports whether cuBLAS is there to take a product.
func (d *Device) MultipliesHalves(batch, m, n, k int) bool { return d.suitsBLAS(batch, m, n, k) }

// suitsBLAS leaves to our own kernels what 32 bits cannot count, and single sums,
// which they add in a tree.
func (d *Device) suitsBLAS(batch, m, n, k int) bool {
	return max(batch, m, n, k) <= math.MaxInt32 && max(m, n) > 1 && d.blasHandle() != 0
}

// MatMul uses cuBLAS where it can, and otherwise our own kernels.
func (d *Device) MatMul(r backend.MatMul) error {
	dataType, takes := dataTypes[r.Type]
	if !takes || !d.suitsBLAS(r.Batch, r.M, r.N, r.K) {
		return d.Device.MatMul(r)
	}
	// cuBLAS reads columns, so it is asked for the transpose: B's times A's.
	factors := [2]matrices{matricesOf(r.B, r.Type, r.Batch, r.K, r.N), matricesOf(r.A, r.Type, r.Batch, r.M, r.K)}
	for i := range factors {
		f := &factors[i]
		if f.leading != 0 {
			continue
		}
		if r.Type != dtype.Float16 {
			return d.Device.MatMul(r)
		}
		block, err := r.Pool.Alloc(r.Batch*f.rows*f.columns*r.Type.Size(), backend.Plain)
		if err != nil {
			return err
		}
		defer r.Pool.Free(block)
		packed := backend.Operand{Memory: block, Strides: []int{f.rows * f.columns, f.columns, 1}}
		if err := d.copyStrided(r.Scratch, r.Type, []int{r.Batch, f.rows, f.columns}, packed, f.Operand); err != nil {
			return err
		}
		*f = matricesOf(packed, r.Type, r.Batch, f.rows, f.columns)
	}
	scalarType, compute := r.Type, uintptr(compute32)
	if r.Type == dtype.Float16 {
		scalarType = dtype.Float32
	} else if dtype.NeedsFP64(r.Type) {
		compute = compute64
	} else if d.tf32 {
		compute = computeTF32
	}
	one, zero, b, a := dtype.FromInt(scalarType, 1), dtype.Bits{}, &factors[0], &factors[1]
	host.Yield() // the first product of a kind loads its kernel
	err := d.driver.context.Call(cublasGemm, d.blasHandle(), b.transposed, a.transposed,
		uintptr(r.N), uintptr(r.M), uintptr(r.K), uintptr(unsafe.Pointer(&one)),
		b.address, dataType, b.leading, b.step, a.address, dataType, a.leading, a.step, uintptr(unsafe.Pointer(&zero)),
		addressOf(r.Out, r.Type), dataType, uintptr(r.N), uintptr(r.M*r.N), uintptr(r.Batch), compute, defaultAlgorithm)
	if err != nil {
		return d.driver.Explain(err)
	}
	return d.Launched()
}

// matrices is a factor as cuBLAS takes it.
type matrices struct {
	backend.Operand
	rows, columns int
	// leading is the distance between lines, or zero if cuBLAS cannot read them.
	address, transposed, leading, step uintptr
}

func matricesOf(o backend.Operand, t dtype.DType, batch, rows, columns int) matrices {
	m := matrices{Operand: o, rows: rows, columns: columns}
	m.address = addressOf(backend.Dense{Memory: o.Memory, Offset: o.Offset}, t)
	if batch > 1 {
		if o.Strides[0] < 0 {
			return m
		}
		m.step = uintptr(o.Strides[0])
	}
	if m.leading = leading(rows, o.Strides[1], columns, o.Strides[2]); m.leading == 0 {
		m.transposed, m.leading = 1, leading(columns, o.Strides[2], rows, o.Strides[1])
	}
	return m
}

// leading returns the distance between lines that are dense and do not overlap, or zero.
func leading(lines, distance, length, stride int) uintptr {
	if lines == 1 {
		distance = length
	}
	if length > 1 && stride != 1 || distance < length || distance > math.MaxInt32 {
		return 0
	}
	return uintptr(distance)
}
