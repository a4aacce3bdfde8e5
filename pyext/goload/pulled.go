package goload

import (
	"bytes"
	"reflect"
	"runtime/debug"
)

// pullable guards a sequence that is a Python callable. Python calls yield under a
// further lock of its thread, and Go ends the process if that leaves an iter.Pull.
func pullable(sequence reflect.Value) reflect.Value {
	return reflect.MakeFunc(sequence.Type(), func(arguments []reflect.Value) []reflect.Value {
		if !bytes.Contains(debug.Stack(), []byte("\ncreated by iter.Pull")) {
			return sequence.Call(arguments)
		}
		runAside(sequence, arguments[0])
		return nil
	})
}

// runAside runs a sequence on another goroutine, and yields its values on this one.
func runAside(sequence, yield reflect.Value) {
	steps, replies := make(chan []reflect.Value), make(chan []reflect.Value)
	returned, left := make(chan struct{}), make(chan struct{})
	defer close(left)
	forward := reflect.MakeFunc(yield.Type(), func(values []reflect.Value) []reflect.Value {
		select {
		case steps <- values:
		case <-left:
		}
		select {
		case reply := <-replies:
			return reply
		case <-left:
			return []reflect.Value{reflect.ValueOf(false)}
		}
	})
	go func() {
		defer close(returned)
		sequence.Call([]reflect.Value{forward})
	}()
	for {
		select {
		case values := <-steps:
			replies <- yield.Call(values)
		case <-returned:
			return
		}
	}
}
