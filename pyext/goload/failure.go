package goload

import (
	"errors"
	"fmt"
	"runtime/debug"
)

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
