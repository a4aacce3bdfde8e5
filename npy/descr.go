package npy

import (
	"strconv"
	"strings"

	"ndbridge/internal/dtype"
)

var kindLetters = [...]byte{
	dtype.Boolean: 'b', dtype.Unsigned: 'u', dtype.Signed: 'i', dtype.Float: 'f', dtype.Complex: 'c',
}

// appendDescr spells a type as NumPy's dtype.str does, such as "<f4".
func appendDescr(out []byte, t DType, bigEndian bool) []byte {
	order := byte('<')
	if t.Size() == 1 {
		order = '|'
	} else if bigEndian {
		order = '>'
	}
	return strconv.AppendInt(append(out, order, kindLetters[t.Kind()]), int64(t.Size()), 10)
}

// typesByCode holds the spellings that NumPy writes, and the names and letters
// that it also reads. It lacks "l" and "L", whose size depends on the writer.
var typesByCode = func() map[string]DType {
	const letters = "?bhiqBHIQefdFD" // in the order of dtype.All
	types := map[string]DType{}
	for i, t := range dtype.All {
		types[string(appendDescr(nil, t, false)[1:])] = t
		types[t.String()] = t
		types[letters[i:i+1]] = t
	}
	return types
}()

// refusedTypes names the types of NumPy's that arrays cannot hold.
var refusedTypes = []struct{ prefix, name string }{
	{"O", "object"}, {"S", "byte string"}, {"U", "string"}, {"V", "void"},
	{"M8", "datetime64"}, {"m8", "timedelta64"},
	{"f12", "longdouble"}, {"f16", "longdouble"}, {"c24", "clongdouble"}, {"c32", "clongdouble"},
}

func parseDescr(descr string) (t DType, bigEndian bool, err error) {
	code := descr
	if strings.IndexAny(descr, "<>|=") == 0 {
		code = descr[1:]
	}
	if t, known := typesByCode[code]; known {
		return t, descr[0] == '>' && t.Size() > 1, nil
	}
	for _, refused := range refusedTypes {
		if strings.HasPrefix(code, refused.prefix) {
			return dtype.None, false, formatError("unsupported dtype %s (%.40q) in .npy header", refused.name, descr)
		}
	}
	return dtype.None, false, formatError("unknown dtype %.40q in .npy header", descr)
}
