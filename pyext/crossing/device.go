package crossing

import (
	"encoding/json"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
)

// Libraries that have been shipped read devices as this file writes them, so
// none of it may change. No other code counts devices in this way.

// firstCUDA is the position of cuda:0. A library from before there was one finds
// no OpenCL device there, and says so.
const firstCUDA = 1 << 20

// Position is zero for the cpu device, one more than an OpenCL device's index, and
// a CUDA device's index after firstCUDA.
func Position(id backend.ID) int {
	switch id.API {
	case backend.CPU:
		return 0
	case backend.CUDA:
		return firstCUDA + id.Index
	}
	return id.Index + 1
}

// AtPosition is the inverse of Position.
func AtPosition(position int) backend.ID {
	if position == 0 {
		return backend.ID{}
	}
	if position >= firstCUDA {
		return backend.ID{API: backend.CUDA, Index: position - firstCUDA}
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
