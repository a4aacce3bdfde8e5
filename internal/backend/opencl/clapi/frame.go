package clapi

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The statuses that the seam itself gives.
const (
	allocationFailure = -4
	invalidOperation  = -59
)

// Frame holds what a call points to. A goroutine's stack may move between taking
// an address and making the call, so every address must be of the heap: that of
// a Frame's field, or one from Ref. Frames are pooled, so a call allocates nothing.
type Frame struct {
	// Event receives the event of a command.
	Event uintptr
	// Words is room for small arguments and results.
	Words [6]uintptr

	args   []uintptr
	refs   []unsafe.Pointer
	status int32
}

var frames = sync.Pool{New: func() any { return new(Frame) }}

// NewFrame returns a zeroed frame. Close it after use.
func NewFrame() *Frame { return frames.Get().(*Frame) }

// Close lets go of the frame and of all that it refers to.
func (f *Frame) Close() {
	clear(f.refs)
	*f = Frame{args: f.args[:0], refs: f.refs[:0]}
	frames.Put(f)
}

// Ref returns the address of *p, which stays valid until f is closed: keeping
// the pointer makes the compiler put *p on the heap.
func Ref[T any](f *Frame, p *T) uintptr {
	f.refs = append(f.refs, unsafe.Pointer(p))
	return uintptr(unsafe.Pointer(p))
}

// Call calls fn, supplying the errcode_ret argument if it has one.
func (f *Frame) Call(fn Func, args ...uintptr) (result uintptr, status int32) {
	f.args = append(f.args[:0], args...)
	if intercept := interceptor.Load(); intercept != nil {
		return (*intercept)(fn, f)
	}
	return f.Forward(fn)
}

// Args are the arguments of the call in progress.
func (f *Frame) Args() []uintptr { return f.args }

// Forward passes the call in progress to the library.
func (f *Frame) Forward(fn Func) (result uintptr, status int32) {
	functions, _ := addresses()
	if functions[fn] == 0 {
		return 0, invalidOperation
	}
	convention := table[fn].convention
	if convention == storesStatus {
		f.args = append(f.args, Ref(f, &f.status))
	}
	if turns := serializer.Load(); turns != nil {
		turns.Lock()
		defer turns.Unlock()
	}
	result, _, _ = purego.SyscallN(functions[fn], f.args...)
	switch {
	case convention == returnsStatus:
		return 0, int32(result)
	case convention == storesStatus:
		return result, f.status
	case convention == returnsMemory && result == 0:
		return 0, allocationFailure
	}
	return result, 0
}

var serializer atomic.Pointer[sync.Mutex]

// Serialize makes calls take turns from now on, for a driver that is not as safe
// for threads as the specification demands.
func Serialize() { serializer.CompareAndSwap(nil, new(sync.Mutex)) }

// Interceptor stands in for the library. It may call f.Forward(fn).
type Interceptor func(fn Func, f *Frame) (result uintptr, status int32)

var interceptor atomic.Pointer[Interceptor]

// Intercept sends every call to a test's double, until restore is called.
func Intercept(double Interceptor) (restore func()) {
	previous := interceptor.Swap(&double)
	return func() { interceptor.Store(previous) }
}

// Pointer converts an address of memory that C owns.
func Pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }
