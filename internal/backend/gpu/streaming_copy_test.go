package gpu

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestStreamIsCopyAtEveryAlignmentAndLength(t *testing.T) {
	src := make([]byte, 1024)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for offset := range cacheLine + 1 {
		for length := range 600 {
			got, want := make([]byte, len(src)), make([]byte, len(src))
			stream(got[offset:][:length], src[3:][:length])
			copy(want[offset:][:length], src[3:])
			if !bytes.Equal(got, want) {
				t.Fatalf("%d bytes at offset %d differ from copy", length, offset)
			}
		}
	}
}
