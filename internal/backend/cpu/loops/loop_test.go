package loops

import (
	"bytes"
	"testing"
	"unsafe"

	"ndbridge/internal/dtype"
)

// Operations, and casts between different types, are tested with the op table.

func TestCastToTheSameTypeCopiesAllButBool(t *testing.T) {
	for _, typ := range dtype.All {
		// Read as floats, these bytes hold NaNs with payloads.
		in := bytes.Repeat([]byte{1, 0, 2, 3, 4, 5, 0xf1, 0x7f}, 4)
		want := in
		if typ == dtype.Bool {
			want = bytes.Repeat([]byte{1, 0, 1, 1, 1, 1, 1, 1}, 4)
		}
		got := make([]byte, len(in))
		Cast(typ, typ)(len(in)/typ.Size(), unsafe.Pointer(&got[0]), unsafe.Pointer(&in[0]), nil, nil)
		if !bytes.Equal(got, want) {
			t.Errorf("%s: got %x, want %x", typ, got, want)
		}
	}
}
