package crossing

import (
	"encoding/json"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
)

// Libraries that have been shipped read devices as this file writes them, so
// none of it may change. No other code counts devices in this way.

// Position is zero for the cpu device, and one more than an OpenCL device's index.
func Position(id backend.ID) int {
	if id.API == backend.CPU {
		return 0
	}
	return id.Index + 1
}

// AtPosition is the inverse of Position.
func AtPosition(position int) backend.ID {
	if position == 0 {
		return backend.ID{}
	}
	return backend.ID{API: backend.OpenCL, Index: position - 1}
}

// Number is twice a device's Position, plus one if it is held to single precision.
func Number(i array.Identity) int {
	if i.Single {
		return 2*Position(i.ID) + 1
	}
	return 2 * Position(i.ID)
}

// ByNumber is the inverse of Number.
func ByNumber(number int) array.Identity {
	return array.Identity{ID: AtPosition(number >> 1), Single: number&1 == 1}
}

// ListOpenCL encodes OpenCL's devices as a JSON list, in which one's place gives its ID.
func ListOpenCL(devices []*array.Device) ([]byte, error) {
	type listed struct {
		backend.Info
		OpenCL bool
	}
	var list []listed
	for _, d := range devices {
		list = append(list, listed{d.Info(), true})
	}
	return json.Marshal(list)
}
