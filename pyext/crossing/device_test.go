package crossing

import (
	"encoding/json"
	"testing"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
)

func TestDevicesAreNumberedAsShippedLibrariesExpect(t *testing.T) {
	first, second := backend.ID{API: backend.OpenCL}, backend.ID{API: backend.OpenCL, Index: 1}
	for number, identity := range []array.Identity{{}, {Single: true}, {ID: first}, {ID: first, Single: true}, {ID: second}} {
		if Number(identity) != number || ByNumber(number) != identity {
			t.Errorf("%+v has number %d, want %d", identity, Number(identity), number)
		}
	}
}

func TestDevicesAreListedAsShippedLibrariesExpect(t *testing.T) {
	type shipped struct {
		Platform, Name, UUID, Driver    string
		OpenCL, GPU, FP64, SharesMemory bool
		MemoryBytes, MaxAlloc           int
	}
	encoded, err := ListOpenCL([]*array.Device{array.NewDevice(backend.ID{API: backend.OpenCL}, backend.Info{
		Platform: "p", Name: "n", UUID: "u", Driver: "d", GPU: true, FP64: true, SharesMemory: true, MemoryBytes: 2, MaxAlloc: 1,
	}, nil)})
	var got [1]shipped
	if err != nil || json.Unmarshal(encoded, &got) != nil || got[0] != (shipped{"p", "n", "u", "d", true, true, true, true, 2, 1}) {
		t.Errorf("got %s, %v", encoded, err)
	}
}
