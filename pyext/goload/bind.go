package goload

/*
#include "../crossing/crossing.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"reflect"

	"ndbridge/bridge"
	"ndbridge/internal/dtype"
)

const bindable = "only bools, numbers, strings, slices of bools or numbers, *bridge.Array and a last error cross"

// slot is how a parameter or a result crosses.
type slot struct {
	Form  int         `json:"form"`
	DType dtype.DType `json:"dtype"`
	Type  string      `json:"type"`
	of    reflect.Type
}

var dtypes = map[reflect.Kind]dtype.DType{
	reflect.Bool: dtype.Bool,
	reflect.Int:  dtype.Int64, reflect.Int8: dtype.Int8, reflect.Int16: dtype.Int16,
	reflect.Int32: dtype.Int32, reflect.Int64: dtype.Int64,
	reflect.Uint: dtype.Uint64, reflect.Uint8: dtype.Uint8, reflect.Uint16: dtype.Uint16,
	reflect.Uint32: dtype.Uint32, reflect.Uint64: dtype.Uint64,
	reflect.Float32: dtype.Float32, reflect.Float64: dtype.Float64,
	reflect.Complex64: dtype.Complex64, reflect.Complex128: dtype.Complex128,
}

func slotFor(t reflect.Type) (s slot, ok bool) {
	s = slot{Type: t.String(), of: t}
	switch {
	case t == reflect.TypeFor[*bridge.Array]():
		s.Form, ok = C.ND_ANY_ARRAY, true
	case t.Kind() == reflect.String:
		s.Form, ok = C.ND_STRING, true
	case t.Kind() == reflect.Slice:
		s.Form = C.ND_SLICE_OF
		s.DType, ok = dtypes[t.Elem().Kind()]
	default:
		s.Form = C.ND_NUMBER
		s.DType, ok = dtypes[t.Kind()]
	}
	return s, ok
}

// bind fills in the slots, or says why the function cannot be called.
func (f *Function) bind() error {
	if f.Func == nil {
		return errors.New("it is generic: add a function that calls it with a concrete type")
	}
	t := reflect.TypeOf(f.Func)
	if t.IsVariadic() {
		return errors.New("it is variadic: take a slice instead")
	}
	for i := range t.NumIn() {
		s, ok := slotFor(t.In(i))
		if !ok {
			return fmt.Errorf("parameter %s has type %s, and %s", f.Names[i], s.Type, bindable)
		}
		f.Parameters = append(f.Parameters, s)
	}
	for i := range t.NumOut() {
		if f.fails = i == t.NumOut()-1 && t.Out(i) == reflect.TypeFor[error](); f.fails {
			break
		}
		s, ok := slotFor(t.Out(i))
		if !ok {
			return fmt.Errorf("result %d has type %s, and %s", i+1, s.Type, bindable)
		}
		f.Results = append(f.Results, s)
	}
	return nil
}
