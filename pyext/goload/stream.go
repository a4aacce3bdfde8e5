package goload

import (
	"context"
	"fmt"
	"unsafe"

	"ndbridge/pyext/crossing"
	"ndbridge/pyext/goload/link"
)

// refusal is the panic by which a conversion gives up. Its text reads on from
// the name of the value: "argument x (int8)" "is out of range".
type refusal struct {
	status int
	text   string
}

// verbatim is a refusal whose text is the whole message.
type verbatim refusal

func refuse(status int, format string, args ...any) {
	panic(refusal{status, fmt.Sprintf(format, args...)})
}

// abort is the panic by which a conversion or an operation passes on an error.
type abort struct{ err error }

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// reserve refuses an allocation that would fail, since in Go that ends the process.
func reserve(bytes int) {
	if bytes >= 64<<20 {
		free(allocate(bytes))
	}
}

// decoder reads what Python sends.
type decoder struct {
	items []item
	// objects are those of the items, whose words index them.
	objects []*object
	// lend says that nothing keeps the value being read beyond the call.
	lend bool
	// leases says that Python waits for Go, and so leaves the arrays alone.
	leases bool
	// exact says that it is a pickle's state.
	exact bool
	// argument is the one being read, or -1.
	argument   int
	immutables []immutable
	// copies stand in for the slices that may be kept.
	copies []region
	// ends undo, when the call is over, what was lent.
	ends []func()
	// origin is where callbacks come from.
	origin origin
}

func (d *decoder) next() *item {
	it := &d.items[0]
	d.items = d.items[1:]
	return it
}

// expect refuses an item of another tag. Python's converters see to the types
// of arguments, but the state in a pickle comes straight here.
func (it *item) expect(tag int32, t *converter) *item {
	if it.tag != tag {
		refuse(statusWrongType, "holds a value that is no %s", t.Go)
	}
	return it
}

func (it *item) bytes() []byte { return unsafe.Slice((*byte)(pointerTo(it.extra)), it.word) }

// extent is the number of items in the first value of a stream.
func extent(items []item) int {
	n := 0
	for pending := int64(1); pending > 0; n++ {
		switch pending--; items[n].tag {
		case tagList:
			pending += items[n].word
		case tagTyped:
			pending++
		}
	}
	return n
}

func (d *decoder) end() {
	for _, end := range d.ends {
		end()
	}
}

// encoder writes what Python receives.
type encoder struct {
	items  []item
	levels int
	// exact says that this is a pickle's state, from which the very value must come back.
	exact bool
	// serial is that of the call.
	serial uint64
	// monitor guards the objects that are new to Python, if they are parts of another.
	monitor *monitor
	// mapMonitor is that of an argument whose maps a result may share.
	mapMonitor *monitor
	// request is that of the call whose results these are.
	request []item
	// cancel ends the call's context. An iterator among the results takes it.
	cancel context.CancelFunc
}

func (e *encoder) put(tag int32, word int64) { e.items = append(e.items, item{tag: tag, word: word}) }

func (e *encoder) putBool(b bool) {
	if b {
		e.put(tagBool, 1)
	} else {
		e.put(tagBool, 0)
	}
}

func (e *encoder) putType(t *converter) {
	e.items = append(e.items, item{tag: tagTyped, typ: t.number})
}

func (e *encoder) putString(tag int32, s string) {
	block := allocate(len(s))
	copy(unsafe.Slice((*byte)(block), len(s)), s)
	e.items = append(e.items, item{tag: tag, word: int64(len(s)), extra: addressOf(block)})
}

func (e *encoder) putBytes(b []byte) {
	e.putString(tagBytes, unsafe.String(unsafe.SliceData(b), len(b)))
}

// nest writes a container, whose contents come from fill.
func (e *encoder) nest(tag int32, count int, fill func()) {
	if e.levels++; e.levels > mostLevels {
		refuse(statusWrongValue, "contains itself, or is nested beyond the limit of %d levels", mostLevels)
	}
	if count > mostItems-len(e.items) {
		refuse(statusWrongValue, "holds more than the limit of %d values", mostItems)
	}
	e.put(tag, int64(count))
	fill()
	e.levels--
}

// discard lets go of what items hold that will never reach Python.
func discard(items []item) {
	for _, it := range items {
		switch it.tag {
		case tagText, tagBytes:
			free(pointerTo(it.extra))
		case tagArray:
			crossing.TensorAt(pointerTo(it.tensor)).Delete()
		case tagObject:
			release(it.word, 1)
		case tagPython:
			link.GiveBack(it.word)
		}
	}
}
