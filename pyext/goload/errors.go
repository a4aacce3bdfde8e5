package goload

import (
	"errors"
	"reflect"
	"strings"
)

// sentinel is an exported variable or constant that holds an error.
type sentinel struct {
	Number int    `json:"number"`
	Name   string `json:"name"`
	Doc    string `json:"doc,omitempty"`
	// Get gives the error as an exception.
	Get   *function `json:"get"`
	place reflect.Value
}

var (
	sentinels  []*sentinel
	errorTypes []*converter
)

func bindSentinel(name string, n note, place reflect.Value) *sentinel {
	s := &sentinel{Number: len(sentinels), Name: name, Doc: n.Doc, place: place}
	s.Get = operation(nil, name, signature{Results: []*converter{errorConverter}}, func(c *call) {
		err := s.value()
		errorConverter.write(&c.out, reflect.ValueOf(&err).Elem())
	})
	sentinels = append(sentinels, s)
	return s
}

func (s *sentinel) value() error {
	if s.place.Kind() == reflect.Pointer && s.place.IsNil() {
		return nil
	}
	err, _ := s.place.Interface().(error)
	return err
}

// putError writes the message, the error as an object, the numbers of the
// sentinels that errors.Is finds, and what errors.As finds of each error type.
func (e *encoder) putError(err error) {
	message := strings.ReplaceAll(err.Error(), "\x00", `\x00`)
	var matched []int
	for _, s := range sentinels {
		if target := s.value(); target != nil && errors.Is(err, target) {
			matched = append(matched, s.Number)
		}
	}
	var classes []*converter
	var parts []reflect.Value
	for _, t := range errorTypes {
		if part, found := findAs(err, t.of); found {
			classes, parts = append(classes, t), append(parts, part)
		}
	}
	e.putType(errorConverter)
	e.put(tagTuple, 4)
	e.putString(tagText, message)
	e.putObject(errorConverter, reflect.ValueOf(&err), fromInterface)
	e.put(tagTuple, int64(len(matched)))
	for _, number := range matched {
		e.put(tagInt, int64(number))
	}
	e.put(tagDict, int64(len(parts)))
	for i, t := range classes {
		e.put(tagInt, int64(t.number))
		switch {
		case !t.HasObjects:
			t.write(e, parts[i].Elem())
		case t.of.Implements(errorType):
			e.putObject(t, parts[i], fromInterface)
		default:
			e.putObject(t, parts[i], fromPointer)
		}
	}
}

// findAs returns a pointer to the error's part of a type, whichever way it is held.
func findAs(err error, of reflect.Type) (pointer reflect.Value, found bool) {
	if target := reflect.New(of); of.Implements(errorType) && errors.As(err, target.Interface()) {
		return target, true
	}
	if of.Kind() == reflect.Interface {
		return pointer, false
	}
	target := reflect.New(reflect.PointerTo(of))
	return target.Elem(), errors.As(err, target.Interface()) && !target.Elem().IsNil()
}

// decodeError takes the message of an exception that did not come from Go.
func decodeError(it *item) error {
	return errors.New(string(it.expect(tagText, errorConverter).bytes()))
}
