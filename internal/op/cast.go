package op

import "ndbridge/internal/dtype"

// Truncates returns the integer type that a float passes through on its way to
// the integer type t, into which it then wraps. NaN, and a float that int32 or
// int64 cannot hold, become that type's least value. C and Go leave all this
// open; it is what NumPy gives on x86, and every device does the same.
func Truncates(t dtype.DType) dtype.DType {
	switch t {
	case dtype.Uint64:
		return dtype.Uint64
	case dtype.Uint32, dtype.Int64:
		return dtype.Int64
	}
	return dtype.Int32
}
