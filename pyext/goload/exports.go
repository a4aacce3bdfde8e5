package goload

// All that touches C: the exports, the host's table, and the items of crossing.h.

/*
#include <pthread.h>
#include "../crossing/crossing.h"

// C.malloc ends the process if it fails.
static void *try_malloc(size_t bytes) { return malloc(bytes + 1); }
static uintptr_t this_thread(void) { return (uintptr_t)pthread_self(); }
*/
import "C"

import (
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/pyext/crossing"
	"ndbridge/pyext/goload/link"
)

const (
	tagNil     = C.ND_ITEM_NIL
	tagBool    = C.ND_ITEM_BOOL
	tagInt     = C.ND_ITEM_INT
	tagUint    = C.ND_ITEM_UINT
	tagFloat   = C.ND_ITEM_FLOAT
	tagComplex = C.ND_ITEM_COMPLEX
	tagText    = C.ND_ITEM_TEXT
	tagBytes   = C.ND_ITEM_BYTES
	tagSlice   = C.ND_ITEM_SLICE
	tagArray   = C.ND_ITEM_ARRAY
	tagObject  = C.ND_ITEM_OBJECT
	tagPython  = C.ND_ITEM_PYTHON
	tagList    = C.ND_ITEM_LIST
	tagTuple   = C.ND_ITEM_TUPLE
	tagDict    = C.ND_ITEM_DICT
	tagTyped   = C.ND_ITEM_TYPED

	flagReadOnly = C.ND_READ_ONLY
	mostLevels   = C.ND_MOST_LEVELS
	mostItems    = C.ND_MOST_ITEMS

	statusOK         = C.ND_OK
	statusFailed     = C.ND_FAILED
	statusNoMemory   = C.ND_NO_MEMORY
	statusOutOfRange = C.ND_OUT_OF_RANGE
	statusWrongType  = C.ND_WRONG_TYPE
	statusWrongValue = C.ND_WRONG_VALUE
)

// item is an nd_item.
type item struct {
	tag, typ    int32
	word, extra int64
	tensor      int64
}

// This does not compile if their sizes differ.
var _ [unsafe.Sizeof(item{})]byte = [C.sizeof_nd_item]byte{}

func itemsAt(first *C.nd_item, count C.int64_t) []item {
	return unsafe.Slice((*item)(unsafe.Pointer(first)), count)
}

// pointerTo turns an address outside the Go heap into a pointer.
func pointerTo(address int64) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

func addressOf(p unsafe.Pointer) int64 { return int64(uintptr(p)) }

func allocate(bytes int) unsafe.Pointer {
	block := C.try_malloc(C.size_t(bytes))
	if block == nil {
		refuse(statusNoMemory, "needs %d bytes, which cannot be allocated", bytes)
	}
	return block
}

func free(block unsafe.Pointer) { C.free(block) }

func thisThread() uintptr { return uintptr(C.this_thread()) }

// callPython runs a callback, and has read look at the reply.
func callPython(owner int64, request []item, unattended bool, read func(reply []item, failed bool)) {
	frame := C.nd_frame{
		target:        C.int64_t(owner),
		request:       (*C.nd_item)(allocate(len(request) * C.sizeof_nd_item)),
		request_count: C.int64_t(len(request)),
	}
	defer free(unsafe.Pointer(frame.request))
	copy(itemsAt(frame.request, frame.request_count), request)
	if unattended {
		frame.unattended = 1
	}
	endLeases()
	link.CallBack(unsafe.Pointer(&frame))
	defer link.EndCallBack(unsafe.Pointer(&frame))
	read(itemsAt(frame.reply, frame.reply_count), frame.status != statusOK)
}

//export nd_guest_describe
func nd_guest_describe() *C.char {
	var description []byte
	var err error
	func() {
		defer errs.Recover(&err)
		description, err = describe()
	}()
	if err != nil {
		return C.CString(err.Error())
	}
	return C.CString(string(description))
}

//export nd_guest_invoke
func nd_guest_invoke(frame *C.nd_frame) {
	binding.Do(bind)
	if source.KeepsPull {
		link.RunUnlocked(func() { answer(frame) })
	} else {
		answer(frame)
	}
}

func answer(frame *C.nd_frame) {
	room := itemsAt(frame.reply, frame.reply_count)
	reply, status := functions[frame.target].invoke(
		itemsAt(frame.request, frame.request_count), room[:0], uintptr(frame.thread), frame.main_thread != 0)
	if len(reply) > len(room) {
		block := (*C.nd_item)(C.try_malloc(C.size_t(len(reply) * C.sizeof_nd_item)))
		if block == nil {
			discard(reply)
			reply, status = nil, statusNoMemory
		} else {
			frame.reply = block
		}
	}
	frame.reply_count, frame.status = C.int64_t(len(reply)), C.int64_t(status)
	copy(itemsAt(frame.reply, frame.reply_count), reply)
}

//export nd_guest_release
func nd_guest_release(handle, references C.int64_t) { release(int64(handle), int64(references)) }

//export nd_guest_collect
func nd_guest_collect(failure *C.nd_error) {
	crossing.Report(unsafe.Pointer(failure), func() error {
		leftovers.collectIfAny()
		return nil
	})
}

//export nd_guest_halt
func nd_guest_halt() {
	var ignored error // the process is ending
	defer errs.Recover(&ignored)
	array.HaltDrivers()
}
