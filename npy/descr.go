package npy

import (
	"strconv"
	"strings"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// appendDescr spells a type as NumPy's dtype.str does, such as "<f4".
func appendDescr(out []byte, t DType, bigEndian bool) []byte {
	order := byte('<')
	if t.Size() == 1 {
		order = '|'
	} else if bigEndian {
		order = '>'
	}
	return append(append(out, order), dtype.Code(t)...)
}

// typesByCode holds the spellings that NumPy writes, and the letters and names
// that it also reads. C's types have the sizes that they do on 64-bit Linux.
var typesByCode = func() map[string]DType {
	types := map[string]DType{}
	for t, aliases := range map[DType]string{
		dtype.Bool: "? bool_",
		dtype.Int8: "b byte", dtype.Int16: "h short", dtype.Int32: "i intc",
		dtype.Int64: "l q n p int int_ intp long longlong",
		dtype.Uint8: "B ubyte", dtype.Uint16: "H ushort", dtype.Uint32: "I uintc",
		dtype.Uint64:  "L Q N P uint uintp ulong ulonglong",
		dtype.Float16: "e half", dtype.Float32: "f single", dtype.Float64: "d double float",
		dtype.Complex64: "F csingle", dtype.Complex128: "D cdouble complex",
	} {
		for _, code := range append(strings.Fields(aliases), t.String(), dtype.Code(t)) {
			types[code] = t
		}
	}
	return types
}()

// refusedTypes names the types of NumPy's that arrays cannot hold.
var refusedTypes = []struct{ prefix, name string }{
	{"O", "object"}, {"S", "byte string"}, {"U", "string"}, {"V", "void"},
	{"M8", "datetime64"}, {"m8", "timedelta64"},
	{"object", "object"}, {"str", "string"}, {"bytes", "byte string"},
	{"datetime64", "datetime64"}, {"timedelta64", "timedelta64"},
	{"g", "longdouble"}, {"G", "clongdouble"}, {"f12", "longdouble"}, {"f16", "longdouble"}, {"c24", "clongdouble"}, {"c32", "clongdouble"},
}

func parseDescr(descr string) (t DType, bigEndian bool, err error) {
	code := descr
	if strings.IndexAny(descr, "<>|=") == 0 {
		code = descr[1:]
	}
	if len(code) > 2 { // NumPy reads the size as a number, so "f08" is "f8".
		if size, err := strconv.Atoi(strings.TrimLeft(code[1:], " ")); err == nil {
			code = code[:1] + strconv.Itoa(size)
		}
	}
	if t, known := typesByCode[code]; known {
		return t, descr[0] == '>' && t.Size() > 1, nil
	}
	for _, refused := range refusedTypes {
		if strings.HasPrefix(code, refused.prefix) {
			return dtype.None, false, formatError("%w %s (%.40q) in .npy header", errs.ErrForeignDType, refused.name, descr)
		}
	}
	return dtype.None, false, formatError("unknown dtype %.40q in .npy header", descr)
}
