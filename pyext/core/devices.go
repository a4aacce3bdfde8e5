package main

import (
	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/lazy"
	"ndbridge/pyext/crossing"
)

func init() { register(deviceFunctions) }

// tokenOf packs an identity into the int that C and Python hold. They only compare
// it and pass it back, and know that the cpu device's is zero. It outlives a fork.
func tokenOf(i array.Identity) int { return i.Index<<16 | wordOf(i.Single)<<8 | int(i.API) }

func deviceOf(token int) (*array.Device, error) {
	return array.Identity{ID: backend.ID{API: backend.API(token), Index: token >> 16}, Single: token>>8&1 != 0}.Device()
}

var deviceFunctions = map[string]any{
	"list_devices": func() (tokens []int) {
		markOpenCLStarted()
		for _, d := range array.Devices() {
			tokens = append(tokens, tokenOf(d.Identity()))
		}
		return tokens
	},
	"opencl_error": func() any {
		markOpenCLStarted()
		if err := array.OpenCLError(); err != nil {
			return err.Error()
		}
		return nil
	},
	"find_device": func(id string) (int, error) {
		if id != "cpu" {
			markOpenCLStarted()
		}
		d, err := array.FindDevice(id)
		if err != nil {
			return 0, err
		}
		return tokenOf(d.Identity()), nil
	},
	"describe_device": func(d *array.Device) []any {
		identity := d.Identity()
		twin := array.Identity{ID: identity.ID, Single: d.FP64()}
		return []any{
			d.ID(), d.Platform(), d.Name(), d.UUID(), d.IsGPU(), d.FP64(), d.MemoryBytes(),
			identity.Single, tokenOf(twin), crossing.Number(identity),
		}
	},
	"set_cache_dir": func(path readable) { gpu.SetCacheDir(string(path)) },
	"set_fusion":    lazy.SetFusion,
}
