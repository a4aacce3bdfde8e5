package goload

import (
	"cmp"
	"errors"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"ndbridge/internal/errs"
	"ndbridge/internal/lazy"
	"ndbridge/pyext/goload/link"
)

// held is a reference to a Python object.
type held struct{ owner atomic.Int64 }

var heldObjects atomic.Int64

// hold takes an item's Python object, until the holder is collected at the latest.
func hold[T any](holder *T, it *item) *held {
	h := new(held)
	h.owner.Store(it.word)
	it.word = 0
	heldObjects.Add(1)
	runtime.AddCleanup(holder, (*held).letGo, h)
	return h
}

// take returns zero from the second time on.
func (h *held) take() (owner int64) {
	if owner = h.owner.Swap(0); owner != 0 {
		heldObjects.Add(-1)
	}
	return owner
}

func (h *held) letGo() { link.GiveBack(h.take()) }

// pace runs Go's collector as callbacks pile up, since it cannot see what they hold.
type pace struct {
	mu        sync.Mutex
	survivors int64
	notBefore time.Time
}

var heldPace pace

func (p *pace) collectIfDue() {
	const leastGrowth, restPerWork = 32, 4
	if !p.mu.TryLock() {
		return
	}
	defer p.mu.Unlock()
	p.survivors = min(p.survivors, heldObjects.Load())
	if start := time.Now(); heldObjects.Load() > 2*p.survivors+leastGrowth && start.After(p.notBefore) {
		lazy.CollectGarbage()
		p.survivors, p.notBefore = heldObjects.Load(), time.Now().Add(restPerWork*time.Since(start))
	}
}

// pythonError is what a callback raised.
type pythonError struct {
	message   string
	exception *held
}

func (e *pythonError) Error() string { return e.message }

func (t *converter) asFunc() {
	t.Kind, t.nilable, t.Wrapped = kindFunc, true, true
	t.Call = new(signatureOf(t.of, 0))
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		if it.tag == tagInt { // one of the library's own functions
			to.Set(functions[it.word].value.Convert(t.of))
			return
		}
		cb := &callback{of: t, origin: d.origin}
		cb.function = hold(cb, it.expect(tagPython, t))
		if d.lend {
			d.ends = append(d.ends, cb.function.letGo)
		} else {
			d.ends = append(d.ends, heldPace.collectIfDue)
		}
		to.Set(reflect.MakeFunc(t.of, cb.call))
	}
	t.encode = func(e *encoder, v reflect.Value) {
		if e.exact {
			refuse(statusWrongType, "holds a function")
		}
		t.encodeCopy(e, v)
	}
	if isIterator(t.of) {
		t.asIterator()
	}
}

// callback is a Python callable as a Go function.
type callback struct {
	of       *converter
	function *held
	origin   origin
}

// call passes an exception to the call from Python that is waiting. Go's code
// sees an error if the function has one. Failing that it is unwound, unless this
// is another goroutine, where a panic would end the process: that gets zeros.
func (cb *callback) call(arguments []reflect.Value) []reflect.Value {
	results := make([]reflect.Value, cb.of.of.NumOut())
	for i := range results {
		results[i] = reflect.New(cb.of.of.Out(i)).Elem()
	}
	inline, err := cb.relayed(arguments, results)
	if err == nil {
		return results
	}
	for _, result := range results {
		result.SetZero()
	}
	if cb.of.Call.Fails {
		results[len(results)-1].Set(reflect.ValueOf(err))
	} else if inline {
		check(err)
	}
	return results
}

// relayed takes a callback to Python's thread, if this goroutine stands in for that.
func (cb *callback) relayed(arguments, results []reflect.Value) (bool, error) {
	relay := link.CurrentRelay()
	if relay == nil {
		return cb.onThisThread(arguments, results)
	}
	var err error
	relay.Do(func() { _, err = cb.onThisThread(arguments, results) })
	return true, err
}

func (cb *callback) onThisThread(arguments, results []reflect.Value) (inline bool, err error) {
	place, tooDeep := joinCrowd(cb.origin)
	defer place.leave()
	runtime.LockOSThread() // by which the calls that Python makes meanwhile are known
	defer runtime.UnlockOSThread()
	v, mainThread, err := beginVisit(cb.origin, thisThread())
	if err = cmp.Or(err, tooDeep); err == nil && mainThread && !v.inline && link.InterruptPending() {
		err = errs.ErrInterrupted // Python runs its handler only on the main thread
	}
	if err == nil {
		err = cb.visit(arguments, results, v.caller == 0 && !cb.of.Call.Fails)
	}
	v.end(err)
	return v.inline, err
}

// visit sends slices of numbers as bytes. The reply is a list: the results in a
// list, which is empty for zeros; an error or nil; and then for each such slice its
// new bytes, or nil if it is unchanged.
func (cb *callback) visit(arguments, results []reflect.Value, unattended bool) (err error) {
	s := cb.of.Call
	var out encoder
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = errors.New("a value that crosses in a callback " + cause.text)
		default:
			err = errorOf(cause)
		}
		discard(out.items)
		runtime.KeepAlive(cb)
	}()
	arguments = arguments[len(arguments)-len(s.Parameters):]
	out.put(tagTuple, int64(len(arguments)))
	for i, t := range s.Parameters {
		if t.Kind == kindSlice && !arguments[i].IsNil() {
			out.putBytes(bytesOf(arguments[i]))
		} else if t.Kind == kindSlice {
			out.put(tagNil, 0)
		} else {
			t.write(&out, arguments[i])
		}
	}
	request := out.items
	out.items = nil
	callPython(cb.function.owner.Load(), request, unattended, func(reply []item, failed bool) {
		if failed {
			err = exceptionIn(reply)
		} else {
			cb.readReply(reply[1:], arguments, results)
		}
	})
	return err
}

// exceptionIn reads a list of an exception and its message.
func exceptionIn(reply []item) error {
	if len(reply) < 3 {
		return errors.New("the Python callback could not run")
	}
	raised := &pythonError{message: string(reply[2].bytes())}
	raised.exception = hold(raised, &reply[1])
	return raised
}

func (cb *callback) readReply(reply []item, arguments, results []reflect.Value) {
	s, in := cb.of.Call, decoder{items: reply, origin: cb.origin}
	mu.Lock()
	in.findObjects()
	mu.Unlock()
	defer in.end()
	in.copyKept(nil)
	for i, t := range s.Results[:in.next().expect(tagList, cb.of).word] {
		t.read(&in, results[i])
	}
	if failure := errorConverter.take(&in); s.Fails {
		results[len(s.Results)].Set(failure)
	}
	for i, t := range s.Parameters {
		if t.Kind == kindSlice {
			if it := in.next(); it.tag == tagBytes {
				copy(bytesOf(arguments[i]), it.bytes())
			}
		}
	}
}
