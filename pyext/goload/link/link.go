// Package link joins a guest's copy of package bridge to the devices, pools and
// counters of the process that loads it. A guest's build makes bridge import it,
// so that this is done before any package of the user's starts. It is no part of
// the public API.
package link

/*
#cgo LDFLAGS: -Wl,--wrap=sigaction
#include "link.h"

static int64_t host_default_device(void) { return nd_host_table.default_device(); }
static int host_interrupted(void) { return nd_host_table.interrupted(); }
static char *host_list_opencl(nd_error *e) { return nd_host_table.list_opencl(e); }
static void host_open_opencl(int64_t at, uintptr_t *context, uintptr_t *queue, nd_error *e) {
	nd_host_table.open_opencl(at, context, queue, e);
}
static char *host_start_cuda(nd_error *e) { return nd_host_table.start_cuda(e); }
static void host_allocate(int64_t at, nd_block *b, nd_error *e) { nd_host_table.allocate(at, b, e); }
static void host_free(int64_t at, nd_block b) { nd_host_table.free(at, &b); }
static int host_interrupt_pending(void) { return nd_host_table.interrupt_pending(); }
static void host_call_back(nd_frame *f) { nd_host_table.call_back(f); }
static void host_end_call_back(nd_frame *f) { nd_host_table.end_call_back(f); }
static void host_give_back(uintptr_t owner) { nd_host_table.give_back(owner); }
*/
import "C"

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"sync/atomic"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/host"
	"ndbridge/pyext/crossing"
)

// Allocated is set whenever the guest takes memory from the host's pools.
var Allocated atomic.Bool

// init waits for the host's table, and puts it to use.
func init() {
	gpu.SetCacheDir(C.GoString(C.nd_await_host()))
	backend.CountInto((*backend.Counters)(unsafe.Pointer(C.nd_host_table.counters)))
	host.Install(host.Hooks{
		Yield:       func() {}, // a guest never has the GIL
		Interrupted: interrupted,
	})
	array.Host = lender{}
}

func threadInterrupted() bool { return C.host_interrupted() != 0 }

func threadDevice() int { return int(C.host_default_device()) }

// InterruptPending reports, on any thread, whether Ctrl-C has been pressed during
// the call that Python's main thread is in.
func InterruptPending() bool { return C.host_interrupt_pending() != 0 }

// CallBack has Python answer an nd_frame.
func CallBack(frame unsafe.Pointer) { C.host_call_back((*C.nd_frame)(frame)) }

// EndCallBack frees the answer.
func EndCallBack(frame unsafe.Pointer) { C.host_end_call_back((*C.nd_frame)(frame)) }

// GiveBack lets go of a Python object, unless the owner is zero.
func GiveBack(owner int64) {
	if owner != 0 {
		C.host_give_back(C.uintptr_t(owner))
	}
}

type lender struct{}

func (lender) OpenCL() ([]backend.Info, error) {
	var failure C.nd_error
	listing := C.host_list_opencl(&failure)
	defer C.free(unsafe.Pointer(listing))
	var infos []backend.Info
	err := json.Unmarshal([]byte(C.GoString(listing)), &infos)
	return infos, cmp.Or(crossing.Receive(unsafe.Pointer(&failure)), err)
}

func (lender) Queue(id backend.ID) (context, queue uintptr, err error) {
	var c, q C.uintptr_t
	var failure C.nd_error
	C.host_open_opencl(C.int64_t(crossing.Position(id)), &c, &q, &failure)
	return uintptr(c), uintptr(q), crossing.Receive(unsafe.Pointer(&failure))
}

func (lender) StartCUDA() error {
	var failure C.nd_error
	folders := C.host_start_cuda(&failure)
	defer C.free(unsafe.Pointer(folders))
	cuapi.SetWheelFolders(filepath.SplitList(C.GoString(folders)))
	return crossing.Receive(unsafe.Pointer(&failure))
}

func (lender) Pool(id backend.ID) backend.Allocator { return pool(crossing.Position(id)) }

func (lender) Default() (identity array.Identity, chosen bool) {
	number := defaultDevice()
	return crossing.ByNumber(number), number >= 0
}

// pool is the host's, for the device at a position.
type pool int

func (p pool) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	Allocated.Store(true)
	block := C.nd_block{bytes: C.int64_t(bytes), kind: C.int64_t(kind)}
	var failure C.nd_error
	C.host_allocate(C.int64_t(p), &block, &failure)
	if err := crossing.Receive(unsafe.Pointer(&failure)); err != nil {
		return backend.Memory{}, err
	}
	return crossing.ReadBlock(unsafe.Pointer(&block)), nil
}

func (p pool) Free(m backend.Memory) {
	var block C.nd_block
	crossing.WriteBlock(unsafe.Pointer(&block), m)
	C.host_free(C.int64_t(p), block)
}
