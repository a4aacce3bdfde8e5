package goload

import (
	"reflect"
	"runtime/debug"
	"slices"
	"unsafe"

	"ndbridge/internal/dtype"
)

// call is one call from Python. Each function keeps a pool of them.
type call struct {
	f *function
	activity
	in  decoder
	out encoder
	// returnedError says that the results are there beside it.
	returnedError bool
	// values are the Go function's arguments and then its results, and pointers point to them.
	values, results []reflect.Value
	pointers        Values
	// arguments are those that Python gives, and returned the results that it gets.
	arguments, returned []place
	// holders are the values that may keep memory alive.
	holders []reflect.Value
}

type place struct {
	value   reflect.Value
	address unsafe.Pointer
}

func placesOf(values []reflect.Value) (places []place) {
	for _, v := range values {
		places = append(places, place{v, v.Addr().UnsafePointer()})
	}
	return places
}

func (f *function) newCall() *call {
	c := &call{f: f}
	if f.of != nil {
		for _, of := range slices.AppendSeq(slices.Collect(f.of.Ins()), f.of.Outs()) {
			pointer := reflect.New(of)
			c.values, c.pointers = append(c.values, pointer.Elem()), append(c.pointers, pointer.Interface())
			if dtypes[of.Kind()] == dtype.None {
				c.holders = append(c.holders, pointer.Elem())
			}
		}
		c.results = c.values[f.of.NumIn():]
		c.arguments, c.returned = placesOf(c.values[:f.of.NumIn()]), placesOf(c.results[:len(f.Results)])
		if f.Context {
			c.arguments = slices.Delete(c.arguments, f.receivers(), f.receivers()+1)
		}
	}
	return c
}

func (f *function) invoke(request, room []item, thread uintptr, mainThread bool) (reply []item, status int) {
	c, reused := f.calls.Get().(*call)
	if !reused {
		c = f.newCall()
	}
	c.in.items, c.out.items, c.thread, c.mainThread, c.in.argument = request, room, thread, mainThread, -1
	c.request, c.out.request = request, request
	status = c.attempt()
	endLeases()
	c.in.end()
	if failure := c.leave(); failure != nil && (status == statusOK || c.out.items[0].tag != tagPython) {
		status = c.raise(failure)
	}
	reply = c.out.items
	c.reset()
	f.calls.Put(c)
	return reply, status
}

func (c *call) reset() {
	c.returnedError = false
	for _, v := range c.holders {
		v.SetZero()
	}
	c.out, c.serial = encoder{}, 0
	c.in.objects, c.monitors, c.in.origin = emptied(c.in.objects), emptied(c.monitors), origin{}
	if c.in.ends != nil || c.in.immutables != nil || c.in.exact {
		c.in = decoder{objects: c.in.objects}
	}
	if c.admitters != nil || c.suspect != 0 || c.begun > 0 || c.intruded || c.failure != nil || c.cancel != nil {
		c.activity = activity{monitors: c.monitors}
	}
}

// emptied keeps a short list's room. For so few, clear would take longer.
func emptied[T any](list []*T) []*T {
	for i := len(list) - 1; i >= 0; i-- {
		list[i] = nil
	}
	return list[:0]
}

func (c *call) attempt() (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			status = c.explain(cause)
		}
	}()
	debug.SetPanicOnFault(true) // as for an argument whose mapped file has shrunk
	shared, copied := c.survey()
	if shared {
		c.enter(&c.in, c.f.monitor)
		c.passOnMonitors()
	}
	if copied {
		c.in.copyKept(c.f.Lends)
	}
	c.f.run(c)
	return statusOK
}

// passOnMonitors tells callbacks and results which objects they belong with.
func (c *call) passOnMonitors() {
	c.in.origin.serial, c.out.serial = c.serial, c.serial
	if len(c.monitors) > 0 {
		c.in.origin.monitor = c.monitors[0]
	}
	for i, o := range c.in.objects {
		if i == 0 && c.f.owner != nil && !c.f.independent {
			c.out.monitor = o.monitor
		}
		if o.holdsMap && c.out.mapMonitor == nil && !c.f.independent {
			c.out.mapMonitor = o.monitor
		}
	}
}

// shareMonitor makes the receiver take turns with an object whose maps it now holds.
func (c *call) shareMonitor() {
	mu.Lock()
	defer mu.Unlock()
	self := c.in.objects[0]
	for _, o := range c.in.objects[1:] {
		if o.holdsMap && o.monitor != nil && self.monitor != nil {
			self.monitor = o.monitor
			return
		}
	}
}

// survey says whether other threads or callbacks can concern the call, and
// whether any slice may need a copy. Most calls are spared both.
func (c *call) survey() (shared, copied bool) {
	for i := range c.in.items {
		switch it := &c.in.items[i]; it.tag {
		case tagObject, tagPython:
			shared = true
		case tagSlice:
			// A receiver may have been given as plain data too.
			copied = copied || !c.f.lendsAll || it.dtype() == dtype.Bool || c.f.owner != nil && c.in.items[0].tag != tagObject
		}
	}
	return shared || c.f.monitor != nil || heldObjects.Load() > 0, copied
}
