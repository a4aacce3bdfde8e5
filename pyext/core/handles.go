package main

import (
	"slices"
	"sync"
	"sync/atomic"

	"ndbridge/internal/array"
)

// releaser is what a handle stands for: an array, or a loan of memory.
type releaser interface{ Release() }

// handleTable numbers the objects that C holds, since it may not hold Go
// pointers. Zero is no handle.
type handleTable struct {
	// objects is read with no lock, since a place never changes while its handle is in use.
	objects atomic.Pointer[[]releaser]

	mu     sync.Mutex
	used   int // places
	vacant []int
}

var handles = newHandleTable(make([]releaser, 1))

func newHandleTable(objects []releaser) *handleTable {
	t := &handleTable{used: len(objects)}
	t.objects.Store(&objects)
	return t
}

func (t *handleTable) add(object releaser) (handle int) {
	t.mu.Lock()
	if last := len(t.vacant) - 1; last >= 0 {
		handle, t.vacant = t.vacant[last], t.vacant[:last]
	} else {
		if handle = t.used; handle == len(*t.objects.Load()) {
			grown := append(slices.Clip(*t.objects.Load()), make([]releaser, handle)...)
			t.objects.Store(&grown)
		}
		t.used++
	}
	(*t.objects.Load())[handle] = object
	t.mu.Unlock()
	return handle
}

// array returns nil, whose Err says so, if the handle is not an array's.
func (t *handleTable) array(handle int) *array.Array {
	a, _ := (*t.objects.Load())[handle].(*array.Array)
	return a
}

func (t *handleTable) release(handle int) {
	object := (*t.objects.Load())[handle]
	t.remove([]int64{int64(handle)})
	object.Release()
}

// releaseArrays is for those whose Python objects have gone, so that no call uses them.
func (t *handleTable) releaseArrays(handles []int64) {
	if len(handles) == 0 {
		return
	}
	var room [16]*array.Array
	arrays := room[:0]
	for _, handle := range handles {
		arrays = append(arrays, t.array(int(handle)))
	}
	t.remove(handles)
	for _, a := range arrays {
		a.Recycle()
	}
}

func (t *handleTable) remove(handles []int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, handle := range handles {
		(*t.objects.Load())[handle], t.vacant = nil, append(t.vacant, int(handle))
	}
}

func (t *handleTable) snapshot() []releaser {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone((*t.objects.Load())[:t.used])
}
