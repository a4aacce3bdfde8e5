package backend

import "fmt"

// API is a way of reaching devices. Each has one backend.
type API uint8

// The APIs.
const (
	CPU API = iota
	OpenCL
	CUDA
)

func (a API) String() string { return [...]string{CPU: "cpu", OpenCL: "opencl", CUDA: "cuda"}[a] }

// ID names a device within a process and those forked from it. The zero ID is
// the cpu device.
type ID struct {
	API   API
	Index int // among the API's devices
}

// String is the name that users give, such as "opencl:0".
func (id ID) String() string {
	if id.API == CPU {
		return id.API.String()
	}
	return fmt.Sprintf("%s:%d", id.API, id.Index)
}

// Info describes a device.
type Info struct {
	// Platform, Name and UUID identify the device across processes and
	// machines. UUID is empty where the driver has none.
	Platform, Name, UUID string
	Driver               string
	// Unusable says why a device that has an ID cannot be opened, or is empty.
	Unusable  string
	GPU, FP64 bool
	// Queued reports that a driver holds the blocks, each by a Handle, and runs the
	// work after the call. Otherwise blocks are ordinary memory, and calls wait.
	Queued bool
	// Compiles reports that a program's first launch is slow.
	Compiles bool
	// Unified reports that the device works in the host's memory, as a CPU and
	// an integrated GPU do.
	Unified bool
	// SharesMemory reports that blocks of kind Shared have a Host address.
	SharesMemory bool
	MemoryBytes  int
	MaxAlloc     int
	// CacheBytes bounds the freed device memory that a pool keeps. Zero is a quarter.
	CacheBytes int `json:",omitempty"`
}
