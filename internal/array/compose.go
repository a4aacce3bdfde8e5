package array

import (
	"errors"

	"ndbridge/internal/errs"
)

// Compose builds one operation from others. It calls steps with views of the
// operands, which are all on one device, and afterwards releases everything
// made from those but the result.
func Compose(name string, operands []*Array, steps func(operands []*Array) *Array) *Array {
	return ComposeMany(name, operands, func(operands []*Array) []*Array { return []*Array{steps(operands)} })[0]
}

// ComposeMany is Compose for several results. After an error, it returns one
// failed array.
func ComposeMany(name string, operands []*Array, steps func(operands []*Array) []*Array) []*Array {
	if err := FirstError(operands...); err != nil {
		return []*Array{Failed(err)}
	}
	var temporaries Scope
	defer temporaries.Release()
	var home *Scope
	views := make([]*Array, len(operands))
	for i, a := range operands {
		if err := operands[0].device.checkSameDevice(a); err != nil {
			return []*Array{Failed(WithOpName(name, err))}
		}
		if views[i] = temporaries.Use(a); views[i].err != nil {
			return views[i : i+1]
		}
		if home == nil {
			home = a.scope.Load()
		}
	}
	results := steps(views)
	if err := FirstError(results...); err != nil {
		return []*Array{Failed(WithOpName(name, err))}
	}
	for _, result := range results {
		home.Own(result)
	}
	return results
}

// Compose is the function of that name for one operand.
func (a *Array) Compose(name string, steps func(a *Array) *Array) *Array {
	return Compose(name, []*Array{a}, func(in []*Array) *Array { return steps(in[0]) })
}

// ComposeAlong also resolves an axis.
func (a *Array) ComposeAlong(name string, axis int, steps func(a *Array, axis int) *Array) *Array {
	return a.Compose(name, func(a *Array) *Array {
		axis, err := a.Axis(axis)
		if err != nil {
			return Failed(err)
		}
		return steps(a, axis)
	})
}

// Checked separates the results of [ComposeMany] from its error.
func Checked(results []*Array) ([]*Array, error) {
	if err := FirstError(results...); err != nil {
		return nil, err
	}
	return results, nil
}

// OrFail returns the array, or the failure of the step that wrote to it.
func (a *Array) OrFail(err error) *Array {
	if err != nil {
		return Failed(err)
	}
	return a
}

// Failed returns an array that only carries an error.
func Failed(err error) *Array { return &Array{err: err} }

// Failf fails the named operation.
func Failf(name string, kind error, format string, args ...any) *Array {
	return Failed(WithOpName(name, errs.New(kind, format, args...)))
}

// Invalid fails a step of a composed operation, which adds its own name.
func Invalid(kind error, format string, args ...any) *Array {
	return Failed(errs.New(kind, format, args...))
}

// FirstError returns the error of the first failed array among some operands.
func FirstError[T any](operands ...T) error {
	for _, operand := range operands {
		if a, isArray := any(operand).(*Array); isArray {
			if err := a.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// opError names the operation that the user called.
type opError struct {
	name  string
	cause error
}

func (e *opError) Error() string { return e.name + ": " + e.cause.Error() }
func (e *opError) Unwrap() error { return e.cause }

// WithOpName puts an operation's name on an error, in place of that of any
// operation that it was made from.
func WithOpName(name string, err error) error {
	if err == nil {
		return nil
	}
	return &opError{name, Cause(err)}
}

// Cause takes any operation's name off an error.
func Cause(err error) error {
	if inner, ok := errors.AsType[*opError](err); ok {
		return inner.cause
	}
	return err
}
