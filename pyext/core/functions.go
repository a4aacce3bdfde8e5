package main

import (
	"maps"
	"math/big"
	"reflect"
	"slices"
	"sync"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// function is the form in which Python's calls arrive. The few hot functions
// are written in it. Any other Go function is adapted by reflection.
type function = func(args []any) (any, error)

var registered = map[string]any{}

// register adds a table of functions, from an init function.
func register(table map[string]any) { maps.Copy(registered, table) }

// functions lists every function, sorted by name, so that a forked child's core
// numbers them alike.
var functions = sync.OnceValues(func() ([]string, []function) {
	names := slices.Sorted(maps.Keys(registered))
	adapted := make([]function, len(names))
	for i, name := range names {
		var native bool
		if adapted[i], native = registered[name].(function); !native {
			adapted[i] = withShortcut(registered[name], adapt(name, reflect.ValueOf(registered[name])))
		}
	}
	return names, adapted
})

// findFunction returns -1 for an unknown name.
func findFunction(name string) int {
	names, _ := functions()
	return slices.Index(names, name)
}

func callFunction(number int, r *reader) (any, error) {
	if number < 0 {
		return nil, errs.New(errs.ErrValue, "the core has no such function: reinstall ndbridge")
	}
	args := r.values()
	if r.err != nil {
		return nil, r.err
	}
	_, all := functions()
	return all[number](args)
}

// withShortcut calls the commonest kinds of function without reflection, when
// their arguments need no conversion.
func withShortcut(f any, general function) function {
	switch f := f.(type) {
	case func(*array.Array, *array.Array) *array.Array:
		return func(args []any) (any, error) { return callWith(f, general, args) }
	case func(*array.Array, ...int) *array.Array:
		return func(args []any) (any, error) {
			if a, second := arrayAndOther(args); a != nil {
				switch n := second.(type) {
				case nil:
					return f(a), nil
				case int64:
					return f(a, int(n)), nil
				case []any:
					if list, all := intsOf(n); all {
						return f(a, list...), nil
					}
				}
			}
			return general(args)
		}
	case func(*array.Array, string) *array.Array:
		return func(args []any) (any, error) { return callWith(f, general, args) }
	case func(*array.Array, array.DType) *array.Array:
		return func(args []any) (any, error) { return callWith(f, general, args) }
	case func(*array.Array, []int, writable) error:
		return func(args []any) (any, error) {
			if len(args) == 3 && args[1] == nil {
				a, _ := args[0].(*array.Array)
				if dst, isWritable := args[2].(writable); a != nil && isWritable {
					return nil, f(a, nil, dst)
				}
			}
			return general(args)
		}
	}
	return general
}

func callWith[T any](f func(*array.Array, T) *array.Array, general function, args []any) (any, error) {
	a, second := arrayAndOther(args)
	if b, fits := second.(T); a != nil && fits {
		return f(a, b), nil
	}
	return general(args)
}

func intsOf(tuple []any) (list []int, all bool) {
	list = make([]int, len(tuple))
	for i, item := range tuple {
		n, isInt := item.(int64)
		if list[i] = int(n); !isInt {
			return nil, false
		}
	}
	return list, true
}

// arrayAndOther splits two arguments of which the first is an array, or returns nil.
func arrayAndOther(args []any) (*array.Array, any) {
	if len(args) != 2 {
		return nil, nil
	}
	a, _ := args[0].(*array.Array)
	return a, args[1]
}

// adapt converts the arguments to f's parameters, of which a variadic one takes
// a tuple. Several results become a tuple, and a last error is raised.
func adapt(name string, f reflect.Value) function {
	t, call := f.Type(), f.Call
	if t.IsVariadic() {
		call = f.CallSlice
	}
	fails := t.NumOut() > 0 && t.Out(t.NumOut()-1) == reflect.TypeFor[error]()
	return func(args []any) (any, error) {
		if len(args) != t.NumIn() {
			return nil, errs.New(errs.ErrDType, "%s: takes %d arguments, not %d", name, t.NumIn(), len(args))
		}
		in := make([]reflect.Value, len(args))
		for i, arg := range args {
			var err error
			if in[i], err = convert(arg, t.In(i)); err != nil {
				return nil, errs.New(err, "%s: %v", name, err)
			}
		}
		out := call(in)
		if fails {
			if err, failed := out[len(out)-1].Interface().(error); failed {
				return nil, err
			}
			out = out[:len(out)-1]
		}
		results := make([]any, len(out))
		for i := range out {
			results[i] = out[i].Interface()
		}
		switch len(results) {
		case 0:
			return nil, nil
		case 1:
			return results[0], nil
		}
		return results, nil
	}
}

func convert(arg any, to reflect.Type) (reflect.Value, error) {
	v := reflect.ValueOf(arg)
	number, isInt := arg.(int64)
	switch kind := to.Kind(); {
	case arg == nil && (kind == reflect.Slice || kind == reflect.Interface):
		return reflect.Zero(to), nil
	case arg == nil:
	case kind == reflect.Interface:
		return reflect.ValueOf(operand(arg)), nil
	case v.Type() == to:
		return v, nil
	case isInt && to == reflect.TypeFor[*array.Device]():
		d, err := deviceOf(int(number))
		return reflect.ValueOf(d), err
	case isInt && (kind == reflect.Int || kind == reflect.Uint8 || kind == reflect.Float64),
		v.Kind() == reflect.Bool && kind == reflect.Bool,
		v.Type() == reflect.TypeFor[writable]() && to == reflect.TypeFor[readable]():
		return v.Convert(to), nil
	case v.Type() == reflect.TypeFor[*big.Int]() && (kind == reflect.Int || to == reflect.TypeFor[[]int]()):
		return v, errs.New(errs.ErrValue, "an integer exceeds the limit of 64 bits")
	case isInt && to == reflect.TypeFor[[]int]():
		return reflect.ValueOf([]int{int(number)}), nil
	case v.Type() == reflect.TypeFor[*array.Array]() && (kind == reflect.Int || to == reflect.TypeFor[[]int]()):
		n, err := integerOf(arg.(*array.Array))
		if err != nil {
			return v, err
		}
		return convert(n, to)
	case kind == reflect.Slice && v.Type() == reflect.TypeFor[[]any]():
		items := reflect.MakeSlice(to, v.Len(), v.Len())
		for i, item := range arg.([]any) {
			converted, err := convert(item, to.Elem())
			if err != nil {
				return v, err
			}
			items.Index(i).Set(converted)
		}
		return items, nil
	case kind == reflect.Struct && v.Type() == reflect.TypeFor[[]any]() && v.Len() == to.NumField():
		return convertFields(arg.([]any), to)
	case to == reflect.TypeFor[*dtype.DType]() && v.Type() == to.Elem():
		return reflect.ValueOf(new(arg.(dtype.DType))), nil
	}
	return v, errs.New(errs.ErrDType, "expected %s, not %s", pythonName(to), pythonName(reflect.TypeOf(arg)))
}

// convertFields fills a struct from a tuple, in which None leaves a field zero.
func convertFields(items []any, to reflect.Type) (reflect.Value, error) {
	fields := reflect.New(to).Elem()
	for i, item := range items {
		if item == nil {
			continue
		}
		converted, err := convert(item, to.Field(i).Type)
		if err != nil {
			return fields, err
		}
		fields.Field(i).Set(converted)
	}
	return fields, nil
}

// integerOf reads a 0-d array that stands for an extent or an axis.
func integerOf(a *array.Array) (int64, error) {
	if a.Rank() != 0 || !a.DType().Is(dtype.Integer) {
		return 0, errs.New(errs.ErrDType, "expected an integer, not %s", a)
	}
	wide := a.AsType(array.Int64)
	defer wide.Release()
	return array.Item[int64](wide)
}

// pythonName names a type as a Python user knows it.
func pythonName(t reflect.Type) string {
	switch t {
	case nil:
		return "None"
	case reflect.TypeFor[*array.Array]():
		return "an ndbridge.Array"
	case reflect.TypeFor[int](), reflect.TypeFor[int64]():
		return "an integer"
	case reflect.TypeFor[[]int]():
		return "an integer or a tuple of integers"
	case reflect.TypeFor[[]any]():
		return "a tuple"
	case reflect.TypeFor[float64]():
		return "a float"
	}
	return "a " + t.Name()
}

// operand decodes a NumPy scalar, which Python sends as (dtype, bytes).
func operand(arg any) any {
	if pair, ok := arg.([]any); ok && len(pair) == 2 {
		t, typed := pair[0].(dtype.DType)
		if data, ok := pair[1].(readable); ok && typed {
			var bits dtype.Bits
			copy(bits.Bytes(t), data)
			return array.Typed(t, bits)
		}
	}
	return arg
}
