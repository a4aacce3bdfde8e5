package bridge_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"ndbridge/bridge"
	"ndbridge/internal/dtype"
)

// The Python tests exchange pickles with NumPy itself. These are in the forms of Python 2.
const (
	python2Text = "cnumpy.core.multiarray\n_reconstruct\np0\n(cnumpy\nndarray\np1\n(I0\ntp2\nS'b'\np3\ntp4\nRp5\n" +
		"(I1\n(L2L\ntp6\ncnumpy\ndtype\np7\n(S'i2'\np8\nI0\nI1\ntp9\nRp10\n(I3\nS'>'\np11\nNNNI-1\nI-1\nI0\ntp12\n" +
		"bI00\nS'\\x00\\n\\xff\\''\np13\ntp14\nb."
	python2Binary = "\x80\x02cnumpy.core.multiarray\n_reconstruct\nq\x00cnumpy\nndarray\nq\x01K\x00\x85U\x01b\x87R" +
		"(K\x01\x8a\x01\x02\x85cnumpy\ndtype\nU\x02i2K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00t" +
		"b\x89U\x04\x0a\x00\x27\xfftb."
)

func TestPicklesFollowEachOtherInAStream(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		s := scoped(t)
		stream := bytes.NewBufferString(python2Text + python2Binary)
		old := s.Own(bridge.FromSlice([]int16{10, -217}))
		expected := []*bridge.Array{old, old}
		for _, of := range []bridge.DType{bridge.Bool, bridge.Uint64, bridge.Float16, bridge.Complex64} {
			a := anyBits(s, d, of, 2, 3)
			for _, a := range []*bridge.Array{a, a.Transpose(), a.Index(0, 0), a.Index(bridge.Span(0, 0))} {
				must(t, bridge.SavePickle(stream, a))
				must(t, bridge.SaveNumPyPickle(stream, a))
				expected = append(expected, a, a)
			}
		}
		for _, r := range []io.Reader{bytes.NewReader(stream.Bytes()), iotest.DataErrReader(stream)} {
			for _, a := range expected {
				loaded, err := bridge.LoadPickle(r, d)
				must(t, err)
				wantSame(t, s.Own(loaded), a)
			}
			if _, err := bridge.LoadPickle(r, d); err != io.EOF { //nolint:errorlint // it must be the bare value
				t.Errorf("at the end: %v", err)
			}
		}
	})
}

var badPickles = map[string]string{
	"cbuiltins\nprint\n(Vhello\ntR.":                 `asks to call "builtins.print"`,
	"\x80\x05\x96\x00\x00\x00\x00\x00\x00\x00\x7f":   "ends early",
	"\x80\x05\x95\xff\xff\xff\xff\xff\xff\xff\xffN.": "not the pickle of one array",
	"\x80\x06":                         "protocol 6",
	"\x93NUMPY":                        "wrong operands",
	"N" + strings.Repeat("\x85", 5000): "limit of 1000 opcodes",
	"cnumpy._core.multiarray\n_reconstruct\n)Rq\x00h\x00b.":   "has 0 items",
	strings.Replace(python2Text, "L2L", "L1099511627776L", 1): "does not fit 4 bytes",
	strings.Replace(python2Text, "L2L", "L-2L", 1):            "does not fit",
	strings.Replace(python2Text, "'i2'", "'O8'", 1):           `dtype "O8"`,
	strings.Replace(python2Text, "ndarray", "recarray", 1):    "numpy.recarray",
}

func TestBadPicklesAreRefused(t *testing.T) {
	for text, cause := range badPickles {
		_, err := bridge.LoadPickle(strings.NewReader(text), cpu)
		wantError(t, err, bridge.ErrFormat, cause)
	}
	for length := 1; length < len(python2Text); length++ {
		_, err := bridge.LoadPickle(strings.NewReader(python2Text[:length]), cpu)
		wantError(t, err, bridge.ErrFormat, "damaged pickle")
	}
}

func FuzzLoadPickle(f *testing.F) {
	f.Add([]byte(python2Text))
	f.Add([]byte(python2Binary))
	for text := range badPickles {
		f.Add([]byte(text))
	}
	for _, of := range dtype.All[:2] {
		for _, save := range []func(io.Writer, *bridge.Array) error{bridge.SavePickle, bridge.SaveNumPyPickle} {
			var seed bytes.Buffer
			must(f, save(&seed, cpu.Ones(of, 2, 3)))
			f.Add(seed.Bytes())
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := bridge.LoadPickle(bytes.NewReader(data), cpu)
		defer a.Release()
		if err != nil && len(data) > 0 {
			wantError(t, err, bridge.ErrFormat, "")
		} else if a.Size()*a.DType().Size() > len(data) {
			t.Errorf("%d bytes made %v", len(data), a)
		}
	})
}
