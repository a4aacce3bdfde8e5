package array //bridge:export

import (
	"slices"
	"sync"
	"unsafe"

	"ndbridge/internal/errs"
)

// loans maps each array that View has lent out to its *lazy.Loan. The collector
// cannot see a slice of array memory, so only Release may end a loan.
var loans sync.Map

// View returns the array's own memory as a slice, with no copy. The array must
// hold T, be contiguous and writable, and lie where the host can reach it: on
// the cpu device, or in [SharedMemory] on a device that has fine-grained SVM.
// Bools must be 0 or 1, as all are but those of reinterpreted or mapped memory.
//
// The slice is valid until the array is released, by [Array.Release] or by its
// [Scope], and using it later may crash the program. The garbage collector never
// frees an array that has been viewed.
//
// Writes through the slice and through the array see each other, because until
// then each operation on this memory has finished when its call returns.
func View[T Element](a *Array) ([]T, error) {
	if err := checkElement[T](a); err != nil {
		return nil, err
	}
	start, err := a.lend()
	if err != nil {
		return nil, WithOpName("view", err)
	}
	data := unsafe.Slice((*T)(start), a.Size())
	if a.DType() == Bool && len(data) > 0 && slices.Max(BytesOf(data)) > 1 {
		return nil, errs.New(ErrSharing, "view: the bools have bytes other than 0 and 1, which Go would misread: view a.NotEqual(false)")
	}
	return data, nil
}

// lend returns the address of the first element, or nil if there is none.
func (a *Array) lend() (unsafe.Pointer, error) {
	switch {
	case !a.IsContiguous():
		return nil, errs.New(ErrSharing, "the array is not contiguous in row-major order: view its Copy")
	case !a.Writable():
		return nil, errs.New(ErrReadOnly, "the array is read-only, which a slice cannot be: use ToSlice")
	case a.Size() == 0:
		return nil, nil
	}
	loan, err := a.view.Export()
	if err != nil {
		return nil, err
	}
	if loan.Memory.Host == nil {
		loan.Return()
		return nil, errs.New(ErrSharing, "the host cannot reach this memory on %s: use ToSlice", a.device)
	}
	a.viewed.Store(true)
	if _, lentBefore := loans.LoadOrStore(a, &loan); lentBefore {
		loan.Return()
	}
	// A Release on another goroutine may have come too early to find the loan.
	if err := a.Err(); err != nil {
		a.EndView()
		return nil, err
	}
	return unsafe.Add(loan.Memory.Host, a.view.Offset*a.DType().Size()), nil
}
