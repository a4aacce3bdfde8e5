package goload

import (
	"context"
	"reflect"
	"slices"
	"time"

	"ndbridge/internal/host"
)

// isIterator recognizes the shape of iter.Seq and iter.Seq2.
func isIterator(of reflect.Type) bool {
	if of.NumIn() != 1 || of.NumOut() != 0 || of.In(0).Kind() != reflect.Func {
		return false
	}
	yield := of.In(0)
	return (yield.NumIn() == 1 || yield.NumIn() == 2) && !yield.IsVariadic() &&
		yield.NumOut() == 1 && yield.Out(0) == reflect.TypeFor[bool]()
}

// asIterator adds to asFunc. An iterable comes in a list, as a function that
// starts a pass and returns the function for its steps.
func (t *converter) asIterator() {
	t.Kind = kindIterator
	yielded := slices.Collect(t.of.In(0).Ins())
	for _, of := range yielded {
		t.Yields = append(t.Yields, converterOf(of))
	}
	step := reflect.FuncOf(nil, slices.Concat([]reflect.Type{reflect.TypeFor[bool]()}, yielded), false)
	t.Source = converterOf(reflect.FuncOf(nil, []reflect.Type{step}, false))
	decodeFunc := t.decode
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		if it.tag != tagList || it.word != 1 {
			isCallable := it.tag == tagPython
			if decodeFunc(d, it, to); isCallable {
				to.Set(pullable(reflect.ValueOf(to.Interface())))
			}
			return
		}
		start := t.Source.take(d)
		to.Set(reflect.MakeFunc(t.of, func(yield []reflect.Value) []reflect.Value {
			for next := start.Call(nil)[0]; !next.IsNil(); {
				if step := next.Call(nil); !step[0].Bool() || !yield[0].Call(step[1:])[0].Bool() {
					break
				}
			}
			return nil
		}))
	}
	t.encode = func(e *encoder, v reflect.Value) {
		if e.exact || t.number < 0 {
			t.encodeOpaque(e, v)
			return
		}
		e.putType(t)
		c := &cursor{sequence: boxed(v).Elem(), cancel: e.cancel}
		e.putOpaque(c).cancel = func() { c.abandon() } // Ctrl-C may cut Python's finalizer short.
	}
}

// cursor runs an iterator on a goroutine of its own, which moves only while a
// call waits for it. iter.Pull would tie it to the thread that began it.
type cursor struct {
	sequence reflect.Value
	cancel   context.CancelFunc
	// resume is closed to stop, and steps when the goroutine has ended.
	resume chan struct{}
	steps  chan []reflect.Value
	// pending says that a step is under way, and over that no more will be.
	pending, over bool
	failure       error
}

func (c *cursor) produce() {
	defer close(c.steps)
	defer func() {
		if cause := recover(); cause != nil {
			c.failure = errorOf(cause)
		}
	}()
	more := true
	yield := reflect.MakeFunc(c.sequence.Type().In(0), func(values []reflect.Value) []reflect.Value {
		if !more {
			panic("the iterator went on after yield had returned false")
		}
		c.steps <- values
		_, more = <-c.resume
		return []reflect.Value{reflect.ValueOf(more)}
	})
	c.sequence.Call([]reflect.Value{yield})
}

// next returns nil at the end.
func (c *cursor) next() []reflect.Value {
	if c.over {
		return nil
	}
	if c.steps == nil {
		c.resume, c.steps = make(chan struct{}, 1), make(chan []reflect.Value, 1)
		go c.produce()
	} else if !c.pending {
		c.resume <- struct{}{}
	}
	return c.awaitStep()
}

func (c *cursor) awaitStep() []reflect.Value {
	c.pending = true
	step, open := await(reflect.ValueOf(c.steps))
	c.pending = false
	if !open {
		c.over = true
		check(c.failure)
	}
	return step.Interface().([]reflect.Value)
}

// stop waits for the iterator's deferred calls, unless Ctrl-C left it in mid-step.
func (c *cursor) stop() {
	if c.abandon() && !c.pending {
		c.awaitStep()
	}
}

// abandon tells the iterator to end, and reports whether it was running.
func (c *cursor) abandon() (running bool) {
	if c.cancel != nil {
		c.cancel()
	}
	running = c.steps != nil && !c.over
	if c.over = true; running {
		close(c.resume)
	}
	return running
}

func (t *converter) bindIteration() {
	self := []*converter{anyConverter}
	cursorOf := func(c *call) *cursor { return c.take(0).Interface().(*cursor) }
	t.addOperation("next", signature{Parameters: self}, func(c *call) {
		if values := cursorOf(c).next(); values != nil {
			c.out.put(tagTuple, int64(len(values)))
			for i, yielded := range t.Yields {
				yielded.write(&c.out, values[i])
			}
		}
	})
	t.addOperation("stop", signature{Parameters: self}, func(c *call) { cursorOf(c).stop() })
}

// asChannel makes an object that Python iterates over. Dropping it cancels the
// context of the call that made it, which is how a Go producer is told to stop.
func (t *converter) asChannel() {
	t.Kind, t.nilable, t.Wrapped, t.Elem, t.decode = kindChannel, true, true, converterOf(t.of.Elem()), t.decodeNothing
	t.encode = func(e *encoder, v reflect.Value) {
		if e.exact || !t.HasObjects {
			t.encodeOpaque(e, v)
		} else {
			e.putObject(t, boxed(v), fromPlace).cancel = e.cancel
		}
	}
}

func (t *converter) bindReceiving() {
	t.addOperation("next", t.takingSelf(), func(c *call) {
		if value, open := await(c.self()); open {
			c.out.put(tagTuple, 1)
			t.Elem.write(&c.out, value)
		}
	})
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
