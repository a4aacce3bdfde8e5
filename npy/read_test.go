package npy_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"ndbridge/internal/dtype"
	"ndbridge/npy"
)

// framed makes a header of format 2.0 around a literal.
func framed(literal string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), uint32(len(literal))), literal...)
}

func withShape(shape string) []byte {
	return framed("{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + ", }\n")
}

func withDescr(descr string) []byte {
	return framed("{'descr': " + descr + ", 'fortran_order': False, 'shape': (3,), }\n")
}

func wantFormatError(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, npy.ErrFormat) || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an ErrFormat that says %q", err, cause)
	}
}

func TestFormatVersions(t *testing.T) {
	arrays := split(t, golden(t, "versions.npy"))
	if len(arrays) != 3 {
		t.Fatalf("read %d arrays", len(arrays))
	}
	for i, got := range arrays {
		if int(got.encoded[6]) != i+1 || !reflect.DeepEqual(got.Header, matrix) || string(got.data) != matrixData {
			t.Errorf("format %d.0: got %+v", i+1, got)
		}
	}
}

var otherWriters = map[string]string{
	"reordered keys":    "{'shape': (2, 123), 'fortran_order': True, 'descr': '>u2', }\n",
	"double quotes":     `{"descr": ">u2", "fortran_order": True, "shape": (2, 123), }` + "\n",
	"no trailing comma": "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 123)}\n",
	"Python 2":          "{u'descr': u'>u2', 'fortran_order': True, 'shape': (2L, 123L), }\n",
	"16-byte padding":   fmt.Sprintf("%-67s\n", "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 123), }"),
	"no spaces":         "{'descr':'>u2','fortran_order':True,'shape':(2,123,)}",
	"many spaces":       " {\n\t'descr' : '>u2' ,\r\n'fortran_order' : True , 'shape' : ( 2 , 123 ) }  \n",
	"a repeated key":    "{'shape': (), 'descr': '>u2', 'fortran_order': True, 'shape': (2, 123)}\n",
	"comments":          "# by a tool\n{'descr': '>u2', # big\n'fortran_order': True, 'shape': (2, 123)} # it's {done}\n",
	"Python's strings":  `{r'descr': '\x3e' "u2", '''fortran_order''': True, U'shape': (2, 123)}`,
	"Python's integers": "{'descr': '>u2',\\\n\f'fortran_order': True, 'shape': (+0b1_0, 0x7B)}",
	"the most padding":  fmt.Sprintf("%-65535s\n", "{'descr': '>H', 'fortran_order': True, 'shape': (2, 123)}"),
}

func TestHeadersOfOtherWriters(t *testing.T) {
	want := npy.Header{DType: dtype.Uint16, Shape: []int{2, 123}, Fortran: true, BigEndian: true}
	for name, literal := range otherWriters {
		stream := bytes.NewBuffer(append(framed(literal), "data"...))
		got, err := npy.ReadHeader(iotest.HalfReader(stream))
		if err != nil || !reflect.DeepEqual(got, want) || stream.String() != "data" {
			t.Errorf("%s: got %+v, %v, with %d bytes left", name, got, err, stream.Len())
		}
	}
}

func TestOtherSpellingsOfDTypes(t *testing.T) {
	for descr, want := range map[string]npy.DType{
		"=f8": dtype.Float64, "f4": dtype.Float32, "|i4": dtype.Int32, "<u1": dtype.Uint8, ">i1": dtype.Int8,
		"?": dtype.Bool, "b": dtype.Int8, "<d": dtype.Float64, "F": dtype.Complex64, "float16": dtype.Float16,
		"<l": dtype.Int64, "L": dtype.Uint64, "float": dtype.Float64, "intc": dtype.Int32, "<f08": dtype.Float64,
	} {
		got, err := npy.ReadHeader(bytes.NewReader(withDescr("'" + descr + "'")))
		if err != nil || got.DType != want || got.BigEndian {
			t.Errorf("%s: got %+v, %v", descr, got, err)
		}
	}
}

var refusedHeaders = []struct {
	contents []byte
	cause    string
}{
	{[]byte("PK\x03\x04 a zip archive"), "not a .npy file"},
	{[]byte("no"), "not a .npy file"},
	{[]byte("\x93NUMPY\x04\x00\x00\x00"), "version 4.0"},
	{[]byte("\x93NUMPY\x01\x01\x00\x00"), "version 1.1"},
	{[]byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{"), "limit of 64 KiB"},
	{[]byte("\x93NUMPY\x03\x00\x01\x00\x01\x00{"), "limit of 64 KiB"},
	{[]byte("\x93NUMPY\x01\x00\xff\xff{"), "truncated"},
	{framed(""), "expected '{'"},
	{framed("{'descr': '<f4', 'shape': ()}"), `lacks the key "fortran_order"`},
	{framed("{'descr': '<f4', 'fortran_order': 0, 'shape': ()}"), "True or False"},
	{framed("{'descr': '<f4' 'fortran_order': True, 'shape': ()}"), "expected '}'"},
	{framed("{'descr': '<f4', 'fortran_order': True, 'shape': ()} 1"), "only padding"},
	{withShape("(), 'extra': 1"), `unknown key "extra"`},
	{withShape("(2, -3)"), "negative extent -3"},
	{withShape("(3)"), "expected ','"},
	{withShape("[3]"), "a tuple"},
	{withShape("(,)"), "an integer"},
	{withShape("(2, 1.5)"), "expected ')'"},
	{withShape("(010,)"), "leading zero"},
	{withShape("(9223372036854775808,)"), "too big"},
	{withShape("(4294967296, 4294967296)"), "too big"},
	{withShape("(0, 4294967296, 4294967296)"), "too big"},
	{withShape("(" + strings.Repeat("1, ", 65) + ")"), "limit of 64 dimensions"},
	{withDescr("'|O'"), "object"},
	{withDescr("'<U3'"), "string"},
	{withDescr("'|S3'"), "string"},
	{withDescr("'<M8[ns]'"), "datetime"},
	{withDescr("'<m8[s]'"), "timedelta"},
	{withDescr("'|V8'"), "void"},
	{withDescr("'<f16'"), "longdouble"},
	{withDescr("'<c32'"), "clongdouble"},
	{withDescr("[('x', '<f4'), ('y', '<i2')]"), "structured"},
	{withDescr("'<i3'"), `unknown dtype "<i3"`},
	{withDescr("''"), "unknown dtype"},
	{withDescr("'<f4}'"), "closing quote"},
	{withDescr("None"), "a string"},
}

func TestRefusedHeadersNameTheCause(t *testing.T) {
	for _, c := range refusedHeaders {
		_, err := npy.ReadHeader(bytes.NewReader(c.contents))
		wantFormatError(t, err, c.cause)
	}
}

func TestStreamThatEndsOrFailsAtEachByte(t *testing.T) {
	if _, err := npy.ReadHeader(bytes.NewReader(nil)); !errors.Is(err, io.EOF) {
		t.Errorf("an empty stream gave %v", err)
	}
	whole := withShape("(2, 3)")
	for n := range len(whole) {
		_, err := npy.ReadHeader(io.MultiReader(bytes.NewReader(whole[:n]), iotest.ErrReader(errDisk)))
		if !errors.Is(err, errDisk) || errors.Is(err, npy.ErrFormat) {
			t.Errorf("a failure at byte %d gave %v", n, err)
		}
		if n > 0 {
			_, err := npy.ReadHeader(bytes.NewReader(whole[:n]))
			wantFormatError(t, err, "truncated")
		}
	}
}

func FuzzReadHeader(f *testing.F) {
	f.Add(golden(f, "versions.npy"))
	for _, literal := range otherWriters {
		f.Add(framed(literal[:min(len(literal), 100)]))
	}
	for _, c := range refusedHeaders {
		f.Add(c.contents)
	}
	f.Fuzz(func(t *testing.T, contents []byte) {
		h, err := npy.ReadHeader(bytes.NewReader(contents))
		if err != nil {
			if len(contents) > 0 {
				wantFormatError(t, err, "")
			}
			return
		}
		again, err := npy.ReadHeader(bytes.NewReader(h.Encode()))
		if err != nil || again.DType != h.DType || !slices.Equal(again.Shape, h.Shape) || h.DataBytes() < 0 {
			t.Fatalf("%+v came back as %+v, %v", h, again, err)
		}
	})
}
