package goload

import (
	"context"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"ndbridge/internal/host"
	"ndbridge/internal/lazy"
	"ndbridge/pyext/goload/link"
)

// read fills a value from the next argument.
func (c *call) read(parameter int, to reflect.Value) {
	c.in.argument, c.in.lend = parameter, parameter < len(c.f.Lends) && c.f.Lends[parameter]
	c.in.leases = true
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
	if lazy.Leasing() {
		check(lazy.EndLeases(c.arrayResults()...))
	}
	c.encodeResults()
}

func (c *call) arrayResults() (arrays []*lazy.Array) {
	for i, t := range c.f.Results {
		if t.Kind == kindArray && arrayIn(c.results[i]).Err() == nil {
			arrays = append(arrays, arrayIn(c.results[i]).Lazy())
		}
	}
	return arrays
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
