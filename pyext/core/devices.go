package main

import (
	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/lazy"
)

func init() { register(deviceFunctions) }

var deviceFunctions = map[string]any{
	"device_count": func() int {
		markOpenCLStarted()
		return len(array.Devices())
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
		return d.Number(), nil
	},
	"describe_device": func(d *array.Device) []any {
		return []any{d.ID(), d.Platform(), d.Name(), d.UUID(), d.IsGPU(), d.FP64(), d.MemoryBytes()}
	},
	"set_cache_dir": func(path readable) { opencl.SetCacheDir(string(path)) },
	"set_fusion":    lazy.SetFusion,
	"stats": func() []int {
		totals := make([]int, backend.CounterCount)
		for counter := range backend.CounterCount {
			totals[counter] = counter.Value()
		}
		return totals
	},
}
