// Command core is the Go core of the Python package, built with
// -buildmode=c-shared. It never touches Python: the C shim in ../shim opens it,
// and speaks to it in the words that ../wire/abi.h describes.
//
// To give Python a new function, add a row to a table of functions here, and
// call it as core.name(...).
package main

/*
#include <stdlib.h>
#include "../wire/abi.h"

static void host_yield(nd_host *host) { host->yield(); }
static _Thread_local _Bool ignoring;
static void ignore_interrupts(_Bool ignore) { ignoring = ignore; }
static int host_interrupted(nd_host *host) { return !ignoring && host->interrupted(); }
static const char *host_line(nd_host *host) { return host->line(); }
static void host_release_owner(nd_host *host, uintptr_t owner) { host->release_owner(owner); }

// C.malloc ends the process if it fails.
static int64_t *try_words(size_t count) { return malloc(count * sizeof(int64_t)); }
*/
import "C"

import (
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/pyext/wire"
)

var shim *C.nd_host

// This does not compile if the counters outgrow their room.
const _ = uint(C.ND_COUNTER_ROOM - backend.CounterCount)

// Nor does this, if the shim numbers them otherwise.
var _ = [1]struct{}{}[(C.ND_DOWNLOADS^backend.Downloads)|(C.ND_BYTES_DOWNLOADED^backend.BytesDownloaded)|
	(C.ND_KERNELS_LAUNCHED^backend.KernelsLaunched)|(C.ND_LIVE_BUFFERS^backend.LiveBuffers)|(C.ND_LIVE_BYTES^backend.LiveBytes)]

func main() {}

func words(start *C.int64_t, count C.int64_t) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(start)), count)
}

// copyToC returns nil if there is no memory.
func copyToC(stream []int64) *C.int64_t {
	block := C.try_words(C.size_t(len(stream)))
	if block != nil {
		copy(words(block, C.int64_t(len(stream))), stream)
	}
	return block
}

// ignorePanic, deferred, keeps a panic from ending Python where there is no way to
// report it.
func ignorePanic() { _ = recover() }

func releaseOwner(owner int) { C.host_release_owner(shim, C.uintptr_t(owner)) }

// markOpenCLStarted tells the shim that a forked child must use neither OpenCL nor
// CUDA, which are one driver on NVIDIA's cards.
func markOpenCLStarted() { shim.opencl_started = 1 }

// ignoreInterrupts keeps Ctrl-C from stopping work on this thread.
func ignoreInterrupts(ignore bool) { C.ignore_interrupts(C._Bool(ignore)) }

//export nd_start
func nd_start(given *C.nd_host) {
	defer ignorePanic()
	shim = given
	backend.CountInto((*backend.Counters)(unsafe.Pointer(&shim.counters)))
	host.Install(host.Hooks{
		Yield:       func() { C.host_yield(shim) },
		Interrupted: func() bool { return C.host_interrupted(shim) != 0 },
		Line:        func() string { return C.GoString(C.host_line(shim)) },
	})
	array.ReleaseByHand()
	if shim.opencl_lost != 0 {
		array.Lose(backend.OpenCL, errOpenCLLost)
		array.Lose(backend.CUDA, errCUDALost)
	}
	if shim.inherited.words != nil {
		restoreAfterFork(words(shim.inherited.words, shim.inherited.count))
	}
}

//export nd_find
func nd_find(name *C.char) C.int64_t {
	return C.int64_t(findFunction(C.GoString(name)))
}

//export nd_call
func nd_call(frame *C.nd_call_frame) {
	room := words(frame.reply, frame.reply_words)
	reply, err := dispatch(frame, room[:0])
	if err != nil {
		reply = appendError(room[:0], err)
	}
	if len(reply) > len(room) {
		frame.reply = copyToC(reply)
	} else if &reply[0] != &room[0] {
		copy(room, reply)
	}
}

func dispatch(frame *C.nd_call_frame, reply []int64) (_ []int64, err error) {
	defer errs.Recover(&err)
	function, stream := int(frame.function), words(frame.request, frame.request_words)
	if done, keptWindows := callAtOnce(function, stream, words(frame.released, frame.released_count), reply); done != nil {
		frame.kept_windows = C.int64_t(wordOf(keptWindows))
		return done, nil
	}
	request := reader{words: stream}
	defer request.releaseTemporaries()
	var result any
	switch {
	case function == wire.Window:
		return appendWindow(reply, handles.array(request.word()), request.word() != 0), nil
	case function < wire.NoFunction:
		result, err = callDirect(function, &request)
	default:
		result, err = callFunction(function, &request)
	}
	if err != nil {
		return nil, err
	}
	if a, isArray := result.(*array.Array); isArray && frame.takes_element != 0 {
		t := a.DType()
		if bits, taken := takeElement(a); taken {
			return appendElement(reply, t, bits), nil
		}
	}
	return appendValue(reply, result)
}

//export nd_release
func nd_release(handle C.uint64_t) {
	defer ignorePanic()
	handles.release(int(handle))
}

//export nd_snapshot
func nd_snapshot(snapshot *C.nd_fork_snapshot) {
	defer ignorePanic()
	stream := snapshotForFork()
	snapshot.words, snapshot.count = copyToC(stream), C.int64_t(len(stream))
}

//export nd_halt
func nd_halt() {
	defer ignorePanic()
	if shim.opencl_started != 0 {
		array.HaltDrivers()
	}
}
