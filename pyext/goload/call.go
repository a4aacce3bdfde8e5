package goload

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"time"
	"unsafe"

	"ndbridge/internal/dtype"
	"ndbridge/internal/host"
	"ndbridge/pyext/goload/link"
)

// call is one call from Python. Each function keeps a pool of them.
type call struct {
	f *function
	activity
	in            decoder
	out           encoder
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

// panicked is a panic of the user's code.
type panicked struct {
	cause any
	stack []byte
}

func (p panicked) Error() string { return fmt.Sprintf("panic: %v\n\n%s", p.cause, p.stack) }

// Unwrap lets Python catch an error by its class, even if Go panicked with it.
func (p panicked) Unwrap() error {
	err, _ := p.cause.(error)
	return err
}

// errorOf must be called while the panic is in progress.
func errorOf(cause any) error {
	if a, is := cause.(abort); is {
		return a.err
	}
	return panicked{cause, debug.Stack()}
}

// explain replaces the reply by the description of a panic.
func (c *call) explain(cause any) (status int) {
	r, is := cause.(verbatim)
	if partial, isPartial := cause.(refusal); isPartial {
		r = verbatim{partial.status, fmt.Sprintf("%s: %s %s", c.f.label(), c.subjectOf(partial), partial.text)}
	} else if !is {
		return c.raise(errorOf(cause))
	}
	c.restartReply()
	c.out.putString(tagText, r.text)
	return r.status
}

func (c *call) subjectOf(r refusal) string {
	switch i := c.in.argument; {
	case c.in.exact || c.out.exact:
		return "the state"
	case i < 0:
		return "the result"
	case r.status == statusOutOfRange:
		return "argument " + c.f.Names[i]
	default:
		return fmt.Sprintf("argument %s (%s)", c.f.Names[i], c.f.Parameters[i].Go)
	}
}

func (c *call) restartReply() {
	discard(c.out.items)
	c.out.items, c.out.levels, c.out.exact = c.out.items[:0], 0, false
}

// raise replaces the reply by an exception, which for Go's own error is in a list.
func (c *call) raise(err error) (status int) {
	defer func() {
		if cause := recover(); cause != nil { // from a method of the user's error
			c.restartReply()
			c.out.putError(errors.New(errorOf(cause).Error()))
			status = statusFailed
		}
	}()
	c.restartReply()
	if raised, is := errors.AsType[*pythonError](err); is {
		if owner := raised.exception.take(); owner != 0 {
			c.out.put(tagPython, owner)
			return statusFailed
		}
	}
	c.out.put(tagList, 1)
	c.out.putError(err)
	if c.returnedError && len(c.f.Results) > 0 {
		c.addPartialResults()
	}
	return statusFailed
}

// addPartialResults sends those beside an error, such as the last line before
// io.EOF, if they can cross.
func (c *call) addPartialResults() {
	before := len(c.out.items)
	defer func() {
		if recover() != nil {
			discard(c.out.items[before:])
			c.out.items = c.out.items[:before]
		}
	}()
	c.encodeResults()
	c.out.items[0].word++
}

// read fills a value from the next argument.
func (c *call) read(parameter int, to reflect.Value) {
	c.in.argument, c.in.lend = parameter, parameter < len(c.f.Lends) && c.f.Lends[parameter]
	c.f.Parameters[parameter].read(&c.in, to)
	c.in.argument = -1
}

// take reads the next argument into a new value.
func (c *call) take(parameter int) reflect.Value {
	v := reflect.New(c.f.Parameters[parameter].of).Elem()
	c.read(parameter, v)
	return v
}

// object reads the receiver of an operation.
func (c *call) object() *object {
	it := c.in.next()
	if it.tag != tagObject || c.in.objects[it.word].class != c.f.owner {
		c.in.argument = 0
		refuse(statusWrongType, "is no object of this class")
	}
	return c.in.objects[it.word]
}

// self is the value that the receiver points to.
func (c *call) self() reflect.Value { return c.object().pointer.Elem() }

// readArguments stores the commonest itself, which saves a tenth of a short call.
func (c *call) readArguments() {
	for i, t := range c.f.Parameters {
		switch it, to := &c.in.items[0], &c.arguments[i]; {
		case it.tag == t.wordTag && it.tag != tagNil:
			*(*int64)(to.address) = c.in.next().word
		case it.tag == tagSlice && t.Kind == kindSlice:
			c.in.setSlice(c.in.next(), t, to.address)
		case it.tag == tagObject && t.Kind == kindReference && c.in.objects[it.word].class == t.Elem:
			*(*unsafe.Pointer)(to.address) = c.in.objects[c.in.next().word].pointer.UnsafePointer()
		default:
			c.read(i, to.value)
		}
	}
	if c.f.Context {
		c.values[c.f.receivers()].Set(reflect.ValueOf(c.newContext()))
	}
}

func (f *function) receivers() int {
	if f.owner == nil {
		return 0
	}
	return 1
}

// newContext is cancelled by Ctrl-C or by a callback's exception. It outlives the
// call otherwise, since a result may go on using it.
func (c *call) newContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	mu.Lock()
	c.cancel, c.out.cancel = cancel, cancel
	mu.Unlock()
	if !c.mainThread {
		return ctx
	}
	check(host.Poll())
	returned := make(chan struct{})
	c.in.ends = append(c.in.ends, func() { close(returned) })
	go func() {
		for ticks := time.Tick(pollInterval); ; {
			select {
			case <-returned:
				return
			case <-ticks:
				if link.InterruptPending() {
					cancel()
				}
			}
		}
	}()
	return ctx
}

// reflectively calls a function with the arguments from a position on.
func (c *call) reflectively(f reflect.Value, first int) {
	callWith, count := f.Call, len(c.values)-len(c.results)
	if c.f.Variadic {
		callWith = f.CallSlice
	}
	for i, result := range callWith(c.values[first:count]) {
		c.results[i].Set(result)
	}
}

func (c *call) writeResults() {
	f, results := c.f, c.results
	if f.releases && f.givesArrays {
		defer c.releaseArrays(results)
	}
	if f.Fails && !results[len(f.Results)].IsNil() {
		c.returnedError = true
		check(results[len(f.Results)].Interface().(error))
	}
	if c.in.immutables != nil {
		c.checkImmutables()
	}
	c.encodeResults()
}

func (c *call) encodeResults() {
	f, results := c.f, c.results
	if len(f.Results) > 1 {
		c.out.put(tagTuple, int64(len(f.Results)))
	}
	for i, t := range f.Results {
		switch {
		case t.wordTag != tagNil:
			c.out.put(t.wordTag, *(*int64)(c.returned[i].address))
		case f.releases && t.Kind == kindArray && !results[i].IsNil():
			a := arrayIn(results[i])
			a.EndView()
			c.out.putArray(a, !isRepeated(results, i))
		default:
			t.write(&c.out, results[i])
		}
	}
}

// isRepeated reports whether a result is an array that another result is too.
// Python then has two arrays over one block, and neither may think itself alone.
func isRepeated(results []reflect.Value, i int) bool {
	return slices.ContainsFunc(results[:i], results[i].Equal) || slices.ContainsFunc(results[i+1:], results[i].Equal)
}

func (c *call) releaseArrays(results []reflect.Value) {
	for i, t := range c.f.Results {
		if t.Kind == kindArray {
			arrayIn(results[i]).Release()
		}
	}
}

// await receives from a channel, unless Ctrl-C comes first.
func await(channel reflect.Value) (value reflect.Value, open bool) {
	if value, open = channel.TryRecv(); value.IsValid() {
		return value, open
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	cases := []reflect.SelectCase{
		{Dir: reflect.SelectRecv, Chan: channel}, {Dir: reflect.SelectRecv, Chan: reflect.ValueOf(ticker.C)},
	}
	for {
		check(host.Poll())
		if chosen, value, open := reflect.Select(cases); chosen == 0 {
			return value, open
		}
	}
}
