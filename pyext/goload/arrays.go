package goload

import (
	"reflect"
	"sync"
	"sync/atomic"

	"ndbridge/bridge"
	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/lazy"
	"ndbridge/pyext/crossing"
	"ndbridge/pyext/goload/link"
)

func arrayIn(v reflect.Value) *array.Array { return (*array.Array)(v.Interface().(*bridge.Array)) }

// asArray shares the memory, and leaves Go's array to its collector. Calls that
// involve no object have a quicker rule: see function.releases.
func (t *converter) asArray() {
	t.Kind, t.nilable = kindArray, true
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		to.Set(reflect.ValueOf((*bridge.Array)(d.borrow(it.expect(tagArray, t)))))
	}
	t.encode = func(e *encoder, v reflect.Value) { e.putArray(arrayIn(v), false) }
}

// borrow makes an array over a tensor. If it is lent, it is released when the
// call ends, but a view of it keeps the memory for as long as that lives.
func (d *decoder) borrow(it *item) *array.Array {
	tensor := crossing.TensorAt(pointerTo(it.tensor))
	on, err := tensor.Device()
	check(err)
	block, lent, returned := tensor.Block(), d.lend, new(atomic.Bool)
	a := on.NewArray(tensor.DType(), func(engine *lazy.Engine, out *lazy.Array) error {
		it.tensor = 0
		tensor.Borrow(engine, out, func() {
			returned.Store(true)
			tensor.Delete()
		})
		return nil
	})
	check(a.Err())
	if d.leases && block.Host == nil {
		a.Lazy().Lease()
	}
	d.ends = append(d.ends, func() {
		if lent {
			a.Release()
		}
		if !returned.Load() {
			leftovers.add(block)
		}
	})
	return a
}

// endLeases comes before Python runs again, on any thread, since it may then write
// what it lent to any call. An error stays with the values that it concerns.
func endLeases() {
	if lazy.Leasing() {
		var ignored error
		defer errs.Recover(&ignored)
		ignored = lazy.EndLeases()
	}
}

// putArray is told whether the array is about to be released, and has no twin
// among the results, which may leave Python as the only user of its memory.
func (e *encoder) putArray(a *array.Array, last bool) {
	check(a.Err())
	if block, is := a.Lazy().Unowned(); is && e.isLent(addressOf(block.Host)) {
		a, last = a.Copy(), true // bridge.Wrap of an argument, which Python may free
		defer a.Release()
		check(a.Err())
	}
	tensor, err := crossing.Lend(a.Lazy(), a.Device().Identity(), last)
	check(err)
	e.items = append(e.items, item{tag: tagArray, tensor: addressOf(tensor.Address())})
}

// isLent reports whether an address lies in a slice that Python has passed to a call in progress.
func (e *encoder) isLent(address int64) bool {
	holds := func(request []item) bool {
		for i := range request {
			if it := &request[i]; it.tag == tagSlice && it.extra <= address && address < it.extra+int64(len(it.memory())) {
				return true
			}
		}
		return false
	}
	mu.Lock()
	defer mu.Unlock()
	return holds(e.request) || findActivity(func(a *activity) bool { return holds(a.request) }) != nil
}

// mostLeftoverBytes may wait for the collector's own pace.
const mostLeftoverBytes = 64 << 20

// blockSet is the lent memory that has outlived its call since the last
// collection. Mostly that is for a view that nobody released, and Go's collector
// cannot see what such a view holds.
type blockSet struct {
	mu     sync.Mutex
	blocks map[backend.Memory]bool
	bytes  int
	// dropped says that something was let go of that may hold arrays or callbacks.
	dropped atomic.Bool
}

var leftovers = blockSet{blocks: map[backend.Memory]bool{}}

// add counts a block once, so that passing one large array again and again never
// costs a collection.
func (s *blockSet) add(block backend.Memory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks[block] {
		return
	}
	if s.bytes > mostLeftoverBytes {
		s.collect()
	}
	// The least weight bounds the set itself.
	s.blocks[block], s.bytes = true, s.bytes+max(block.Bytes, 4096)
}

func (s *blockSet) collectIfAny() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if allocated, dropped := link.Allocated.Swap(false), s.dropped.Swap(false); allocated || dropped ||
		s.bytes > 0 || heldObjects.Load() > 0 {
		s.collect()
	}
}

func (s *blockSet) collect() {
	lazy.CollectGarbage()
	clear(s.blocks)
	s.bytes = 0
}
