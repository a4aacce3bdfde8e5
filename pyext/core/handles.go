package main

import (
	"slices"
	"sync"

	"ndbridge/internal/array"
)

// releaser is what a handle stands for: an array, or a loan of memory.
type releaser interface{ Release() }

// handleTable numbers the objects that C holds, since it may not hold Go
// pointers. Zero is no handle.
type handleTable struct {
	mu      sync.Mutex
	objects []releaser
	vacant  []int
}

var handles = handleTable{objects: make([]releaser, 1)}

func (t *handleTable) add(object releaser) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.vacant) - 1
	if last < 0 {
		t.objects = append(t.objects, object)
		return len(t.objects) - 1
	}
	handle := t.vacant[last]
	t.objects[handle], t.vacant = object, t.vacant[:last]
	return handle
}

// array returns nil, whose Err says so, if the handle is not an array's.
func (t *handleTable) array(handle int) *array.Array {
	t.mu.Lock()
	defer t.mu.Unlock()
	a, _ := t.objects[handle].(*array.Array)
	return a
}

func (t *handleTable) release(handle int) { t.remove(handle).Release() }

func (t *handleTable) releaseAll(handles []int64) {
	for _, handle := range handles {
		t.release(int(handle))
	}
}

func (t *handleTable) remove(handle int) releaser {
	t.mu.Lock()
	defer t.mu.Unlock()
	object := t.objects[handle]
	t.objects[handle], t.vacant = nil, append(t.vacant, handle)
	return object
}

func (t *handleTable) snapshot() []releaser {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.objects)
}
