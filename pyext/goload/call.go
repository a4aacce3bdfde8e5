package goload

/*
#include "../crossing/crossing.h"

// C.malloc ends the process if it fails.
static char *try_text(size_t length) { return malloc(length + 1); }
*/
import "C"

import (
	"reflect"
	"slices"
	"unsafe"

	"ndbridge/bridge"
	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/pyext/crossing"
)

// call takes the tensors out of the arguments that it uses, and leaves in the
// results what it has made, even if it fails. The shim frees what remains.
func (f *Function) call(arguments, results []C.nd_value) error {
	var loans []*loan
	defer func() {
		for _, l := range loans {
			l.end()
		}
	}()
	in := make([]reflect.Value, len(arguments))
	for i := range in {
		s, value := &f.Parameters[i], &arguments[i]
		if s.Form >= C.ND_SLICE_OF && value.tensor == nil {
			in[i] = reflect.Zero(s.of)
		} else if s.Form == C.ND_ANY_ARRAY {
			l, err := borrow(crossing.TensorAt(unsafe.Pointer(value.tensor)))
			if err != nil {
				return err
			}
			value.tensor, loans, in[i] = nil, append(loans, l), reflect.ValueOf((*bridge.Array)(l.array))
		} else if in[i] = s.decode(value); !in[i].IsValid() {
			return errs.New(crossing.ErrArgument, "argument %s is out of range for %s", f.Names[i], s.Type)
		}
	}

	out := reflect.ValueOf(f.Func).Call(in)
	defer f.release(out)
	if f.fails && !out[len(results)].IsNil() {
		return out[len(results)].Interface().(error)
	}
	for i := range results {
		if err := f.Results[i].encode(out[i], &results[i], !isRepeated(out, i)); err != nil {
			return err
		}
	}
	return nil
}

// isRepeated reports whether a result is an array that another result is too.
// Python then has two arrays over one block, and neither may think itself alone.
func isRepeated(out []reflect.Value, i int) bool {
	if out[i].Kind() != reflect.Pointer {
		return false
	}
	return slices.ContainsFunc(out[:i], out[i].Equal) || slices.ContainsFunc(out[i+1:], out[i].Equal)
}

// release gives up the returned arrays, which belong to the caller.
func (f *Function) release(out []reflect.Value) {
	for i := range f.Results {
		if f.Results[i].Form == C.ND_ANY_ARRAY {
			out[i].Interface().(*bridge.Array).Release()
		}
	}
}

// decode returns no value for a number that the type cannot hold.
func (s *slot) decode(from *C.nd_value) reflect.Value {
	if s.Form == C.ND_SLICE_OF {
		first, count := crossing.TensorAt(unsafe.Pointer(from.tensor)).Elements()
		return reflect.SliceAt(s.of.Elem(), first, count)
	}
	v := reflect.New(s.of).Elem()
	integer, number := int64(from.integer), complex(float64(from.real), float64(from.imaginary))
	switch {
	case v.Kind() == reflect.String:
		v.SetString(string(unsafe.Slice((*byte)(unsafe.Pointer(from.text)), integer)))
	case v.Kind() == reflect.Bool:
		v.SetBool(integer != 0)
	case v.CanInt() && !v.OverflowInt(integer):
		v.SetInt(integer)
	case v.CanUint() && !v.OverflowUint(uint64(integer)):
		v.SetUint(uint64(integer))
	case v.CanFloat() && !v.OverflowFloat(real(number)):
		v.SetFloat(real(number))
	case v.CanComplex() && !v.OverflowComplex(number):
		v.SetComplex(number)
	default:
		return reflect.Value{}
	}
	return v
}

func (s *slot) encode(v reflect.Value, to *C.nd_value, releasing bool) error {
	switch {
	case s.Form == C.ND_ANY_ARRAY:
		if v.IsNil() {
			return nil
		}
		return handOver((*array.Array)(v.Interface().(*bridge.Array)), to, releasing)
	case s.Form == C.ND_SLICE_OF:
		a := array.CPU().Empty(s.DType, v.Len())
		defer a.Release()
		if err := a.Upload(0, unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*s.DType.Size())); err != nil {
			return err
		}
		return handOver(a, to, true)
	case s.Form == C.ND_STRING:
		if to.text = C.try_text(C.size_t(v.Len())); to.text == nil {
			return errs.New(errs.ErrOutOfMemory, "cannot allocate a string of %d bytes", v.Len())
		}
		to.integer = C.int64_t(copy(unsafe.Slice((*byte)(unsafe.Pointer(to.text)), v.Len()), v.String()))
	case v.CanInt():
		to.integer = C.int64_t(v.Int())
	case v.CanUint():
		to.integer = C.int64_t(v.Uint())
	case v.CanFloat():
		to.real = C.double(v.Float())
	case v.CanComplex():
		to.real, to.imaginary = C.double(real(v.Complex())), C.double(imag(v.Complex()))
	case v.Bool():
		to.integer = 1
	}
	return nil
}

func handOver(a *array.Array, to *C.nd_value, releasing bool) error {
	if err := a.Err(); err != nil {
		return err
	}
	a.EndView()
	tensor, err := crossing.Lend(a.Lazy(), a.Device().Identity(), releasing)
	to.tensor = (*C.nd_tensor)(tensor.Address())
	return err
}
