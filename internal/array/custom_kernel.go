package array //bridge:export

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/lazy"
)

// Kernel is a function in the caller's own OpenCL C, or CUDA C on a cuda device.
type Kernel struct {
	name   string
	device *Device
	engine *lazy.Engine
	custom backend.Custom
}

// Compile builds the named __kernel function of some OpenCL C, or on a cuda device
// the named __global__ function of some CUDA C++. An [ErrBuild]
// carries the compiler's log. The cpu device has no compiler.
func (d *Device) Compile(source, name string) (*Kernel, error) {
	d, err := d.orDefault()
	if err != nil {
		return nil, err
	}
	engine, err := d.engine()
	if err != nil {
		return nil, err
	}
	k := &Kernel{name: name, device: d, engine: engine}
	err = engine.Use(nil, nil, func(b backend.Backend, _ backend.Scratch) (err error) {
		compiler, ok := backend.As[backend.Compiler](b)
		if !ok {
			return errs.New(ErrUnsupported, "kernel %s: device %s cannot run OpenCL C: use an OpenCL device", name, d)
		}
		k.custom, err = compiler.Build(source, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

// Run starts the kernel over one to three dimensions of work-items.
//
// A __global or __constant pointer takes an array of its element type, which the
// kernel sees in row-major order and may write unless the pointer is const. A
// __local pointer takes its number of bytes, and any other parameter a number.
// Nothing checks that the kernel stays within its arrays.
//
// A view that is strided, or starts inside its memory, is copied for the kernel
// and copied back unless the pointer is const.
func (k *Kernel) Run(global []int, args ...any) error { return k.RunInGroups(global, nil, args...) }

// RunInGroups is [Kernel.Run] with a chosen size of work-group.
func (k *Kernel) RunInGroups(global, local []int, args ...any) error {
	if k == nil || k.custom == nil {
		return errs.New(ErrValue, "the kernel was not made by Device.Compile")
	}
	if err := FirstError(args...); err != nil {
		return err
	}
	return WithOpName("kernel "+k.name, k.run(global, local, args))
}

func (k *Kernel) run(global, local []int, given []any) error {
	params := k.custom.Params()
	if len(given) != len(params) {
		return errs.New(ErrDType, "takes %d arguments, not %d", len(params), len(given))
	}
	args, arrays := make([]backend.Arg, len(params)), make([]*Array, len(params))
	for i, param := range params {
		var err error
		if param.Space == backend.Global {
			arrays[i], err = k.arrayArg(param, given[i])
		} else {
			args[i], err = numberArg(param, given[i])
		}
		if err != nil {
			return fmt.Errorf("argument %d (%s): %w", i, strings.TrimSpace(param.Spelling+" "+param.Name), err)
		}
	}
	if len(global) > 0 && slices.Min(global) == 0 {
		return nil // no work, as for an empty array, which OpenCL 1.2 would refuse
	}

	var temporaries Scope
	defer temporaries.Release()
	passed := wholeBuffers(arrays, &temporaries)
	if err := k.launch(global, local, args, passed); err != nil {
		return err
	}
	for i, a := range arrays {
		if passed[i] != a && !params[i].Const {
			if err := copyBack(a, passed[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyBack outlasts Ctrl-C, since Python may repeat a call that reports it, and
// the kernel has already run.
func copyBack(a, written *Array) error {
	for {
		if err := a.Assign(written); !errors.Is(err, errs.ErrInterrupted) {
			return err
		}
	}
}

// wholeBuffers copies each array that does not start its buffer densely, since a
// kernel's pointer has no offset or strides. A view given twice has one copy, or
// the one that the kernel only read would undo its writes to the other.
func wholeBuffers(arrays []*Array, temporaries *Scope) []*Array {
	passed := slices.Clone(arrays)
	for i, a := range arrays {
		if a == nil || a.IsContiguous() && a.view.Offset == 0 {
			continue
		}
		twin := slices.IndexFunc(arrays[:i], func(b *Array) bool {
			return b != nil && b.view.SameStorage(&a.view) && b.DType() == a.DType() && b.view.Same(a.view.Layout)
		})
		if twin >= 0 {
			passed[i] = passed[twin]
		} else {
			passed[i] = temporaries.Use(a).Copy()
		}
	}
	return passed
}

// launch counts every array as written, since OpenCL C can cast const away.
func (k *Kernel) launch(global, local []int, args []backend.Arg, arrays []*Array) error {
	var written []*lazy.Array
	for _, a := range arrays {
		if a != nil {
			if err := a.Err(); err != nil {
				return err
			}
			written = append(written, &a.view)
		}
	}
	return k.engine.Use(nil, written, func(backend.Backend, backend.Scratch) error {
		for i, a := range arrays {
			if a != nil {
				args[i].Memory = a.view.Memory()
			}
		}
		return k.custom.Run(global, local, args)
	})
}

func (k *Kernel) arrayArg(param backend.Param, given any) (*Array, error) {
	a, isArray := given.(*Array)
	if !isArray {
		return nil, errs.New(ErrDType, "expected an array")
	}
	if err := k.device.checkSameDevice(a); err != nil {
		return nil, err
	}
	t := a.DType()
	if param.Type != dtype.None && param.Type != t && param.Type != dtype.Part(t) && (t != Bool || param.Type.Size() != 1) {
		return nil, errs.New(ErrDType, "expected an array of %s, not %s", param.Type, t)
	}
	if !param.Const && !a.Writable() {
		return nil, errs.New(ErrReadOnly, "the array is read-only, and the pointer is not const")
	}
	return a, nil
}

func numberArg(param backend.Param, given any) (arg backend.Arg, err error) {
	s, err := scalarOf(given)
	t := param.Type
	if param.Space == backend.Local {
		t = Int64
	} else if param.Lanes == 2 && (t == Float32 || t == Float64) {
		t = dtype.Of(dtype.Complex, 2*t.Size())
	} else if param.Lanes > 1 {
		t = dtype.None
	}
	switch {
	case err != nil:
		return arg, errs.New(ErrDType, "expected a number")
	case t == dtype.None:
		return arg, errs.New(ErrDType, "the type cannot be passed by value: use a built-in scalar type")
	case t.Is(dtype.Integer) && s.family&dtype.Inexact != 0:
		return arg, errs.New(ErrDType, "expected an integer, not %v", s.value)
	}
	arg.Value, err = s.encode(t)
	arg.LocalBytes = int(arg.Value[0])
	return arg, err
}
