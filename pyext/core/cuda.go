package main

import (
	"path/filepath"
	"slices"
	"sync"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/errs"
	"ndbridge/internal/routines/linalg"
)

func init() { register(cudaFunctions) }

// cudaFunctions find the cuda devices, exchange arrays in the order of streams, and
// reach what only NVIDIA's libraries do.
var cudaFunctions = map[string]any{
	"set_cuda_folders": func(paths readable) { cuapi.SetWheelFolders(filepath.SplitList(string(paths))) },
	"count_cuda": func() int {
		devices, _ := startCUDA()
		return len(devices)
	},
	"cuda_holder": func(address int) (int, error) {
		if _, err := startCUDA(); err != nil {
			return 0, err
		}
		return cuda.Holder(uintptr(address))
	},
	"follow_stream": func(d *array.Device, stream int) error {
		streamer, err := streamerOf(d)
		if err != nil {
			return err
		}
		return streamer.Follow(stream)
	},
	"lend_on_stream": lendOnStream,
	// This is one call for the usual export. For any other array there is no loan.
	"lend_if_usual": func(a *array.Array, stream int) (end loan, data, byteOffset int, strides []int, err error) {
		view := a.Lazy()
		if a.Err() != nil || !a.Writable() || view.Kind() != backend.Plain || slices.ContainsFunc(view.Strides, func(s int) bool { return s < 0 }) {
			return nil, 0, 0, nil, nil
		}
		return lendOnStream(a, stream, false)
	},

	"library_svd":  linalg.LibrarySVD,
	"library_qr":   linalg.LibraryQR,
	"library_eigh": linalg.LibraryEigh,
}

// startCUDA lists the devices. Where there are none, a forked child loses nothing.
func startCUDA() ([]*array.Device, error) {
	devices, err := array.CUDADevices()
	if len(devices) > 0 {
		markOpenCLStarted()
	}
	return devices, err
}

func streamerOf(d *array.Device) (backend.Streamer, error) {
	engine, err := d.Engine()
	if err != nil {
		return nil, err
	}
	streamer, has := backend.As[backend.Streamer](engine.Backend())
	if !has {
		return nil, errs.New(errs.ErrSharing, "%s has no streams", d)
	}
	return streamer, nil
}

// lendOnStream is lend to a consumer that works on a stream, which then waits for
// our work, as the host does too if asked to. It gives the first element's address,
// since consumers have ignored the offset.
func lendOnStream(a *array.Array, stream int, wait bool) (end loan, data, byteOffset int, strides []int, err error) {
	streamer, err := streamerOf(a.Device())
	if err != nil {
		return nil, 0, 0, nil, err
	}
	view := a.Lazy()
	lent, err := view.ExportAfter(func(b backend.Backend) error {
		if wait {
			return b.Finish()
		}
		return streamer.Precede(stream)
	})
	if err != nil {
		return nil, 0, 0, nil, err
	}
	end = lent.Return
	if !streamer.InOrder(stream) {
		// The consumer may let go while its work is queued, and the pool would then
		// give the memory to ours. Its stream may be gone by that time.
		end = sync.OnceFunc(func() {
			_ = streamer.Follow(backend.UnknownStream) // a broken context runs no more work
			lent.Return()
		})
	}
	if a.Size() > 0 {
		data = int(lent.Memory.Handle) + view.Offset*view.Type.Size()
	}
	return end, data, 0, view.Strides, nil
}
