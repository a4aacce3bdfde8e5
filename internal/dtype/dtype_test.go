package dtype

import (
	"strconv"
	"strings"
	"testing"
)

func TestTraits(t *testing.T) {
	if len(All) != int(Count)-1 {
		t.Fatalf("All lists %d of %d types", len(All), Count-1)
	}
	for _, elem := range All {
		if elem != Bool && !strings.HasSuffix(elem.String(), strconv.Itoa(8*elem.Size())) {
			t.Errorf("%v takes %d bytes", elem, elem.Size())
		}
		if got := Of(elem.Kind(), elem.Size()); got != elem {
			t.Errorf("the kind and size of %v name %v", elem, got)
		}
		if NeedsFP64(elem) != (Part(elem) == Float64) {
			t.Errorf("NeedsFP64(%v) disagrees with its part, %v", elem, Part(elem))
		}
	}
	if Part(Complex64) != Float32 || Part(Int8) != Int8 || Of(Float, 1) != None {
		t.Error("wrong Part or Of")
	}
}

func TestAnyByteIsSafeToAskAbout(t *testing.T) {
	for _, invalid := range []DType{None, Count, 255} {
		if invalid.Is(Any) || invalid.Size() != 0 || invalid.String() != "invalid" {
			t.Errorf("type %d passes for a valid one", invalid)
		}
	}
}
