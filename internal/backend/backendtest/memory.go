package backendtest

import (
	"errors"
	"sync"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// kernelKinds are the kinds of memory that kernels may use.
var kernelKinds = []struct {
	name string
	kind backend.Kind
}{{"plain", backend.Plain}, {"shared", backend.Shared}, {"pinned", backend.Pinned}}

func testMemory(r *rig) {
	r.run("info", testInfo)
	r.run("blocks", testBlocks)
	r.run("exhaustion", testExhaustion)
	for _, k := range kernelKinds {
		r.run("kernel on "+k.name, func(r *rig) { testKernelOn(r, k.kind) })
	}
	r.run("free under enqueued work", testFreeUnderWork)
	r.run("finish", testFinish)
	r.run("any goroutine", testConcurrentAlloc)
}

func testInfo(r *rig) {
	info := r.backend.Info()
	if info.Name == "" || info.MemoryBytes < 1 || info.MaxAlloc < 1 || info.GPU && !info.Queued {
		r.Errorf("implausible device: %+v", info)
	}
}

func testBlocks(r *rig) {
	info := r.backend.Info()
	for _, kind := range []backend.Kind{backend.Plain, backend.Shared, backend.Pinned, backend.Mapped} {
		needsHost := !info.Queued || kind == backend.Mapped || kind == backend.Shared && info.SharesMemory
		for _, size := range []int{1, 63, 4097, 1<<20 + 1} {
			block := r.alloc(size, kind)
			switch {
			case block.Bytes < size:
				r.Errorf("asked for %d bytes, and got %+v", size, block)
			case block.Kind != kind && (kind != backend.Shared || block.Kind != backend.Pinned):
				r.Errorf("asked for kind %d, and got %+v", kind, block)
			case (block.Handle != 0) != info.Queued:
				r.Errorf("a driver's blocks alone have a handle, but got %+v", block)
			case needsHost && block.Host == nil:
				r.Errorf("no host address in %+v", block)
			case uintptr(block.Host)%64 != 0:
				r.Errorf("%+v is not aligned to 64 bytes", block)
			}
		}
	}
}

func testExhaustion(r *rig) {
	for _, k := range kernelKinds {
		if _, err := r.backend.Alloc(1<<60, k.kind); !errors.Is(err, errs.ErrOutOfMemory) {
			r.Errorf("an exbibyte of %s memory: got %v, want ErrOutOfMemory", k.name, err)
		}
	}
	r.verify(identical, r.denseInput(dtype.Uint8, 100, r.spread(dtype.Uint8)))
}

// testKernelOn also checks that the host and kernels see each other's writes.
func testKernelOn(r *rig, kind backend.Kind) {
	j := r.multiplyAdd([]int{1000}, contiguous, contiguous)
	out := r.output(j, contiguous)
	r.must(r.backend.Finish())
	for _, b := range []*buffer{j.inputs[0].buffer, out.buffer} {
		b.memory = r.alloc(len(b.mirror), kind)
		if b.memory.Host != nil {
			copy(b.memory.HostBytes(), b.mirror)
		} else {
			r.must(r.backend.Upload(b.memory, 0, b.mirror))
		}
	}
	r.must(r.launch(j, out))
	r.must(r.backend.Finish())
	j.interpret(out)
	if out.memory.Host != nil {
		r.sameBytes(out.memory.HostBytes()[:len(out.mirror)], out.mirror)
	}
	r.verify(identical, out.buffer)
}

// testFinish shows a wait that ends early, after which staging memory is reused.
func testFinish(r *rig) {
	const size = 4096
	want := r.noise(200 * size)
	block := r.alloc(len(want), backend.Plain)
	for at := 0; at < len(want); at += size {
		r.must(r.backend.Upload(block, at, want[at:at+size]))
		r.must(r.backend.Finish())
	}
	r.sameBytes(r.download(block, len(want)), want)
}

func testFreeUnderWork(r *rig) {
	for _, k := range kernelKinds {
		want := r.noise(4 << 20)
		dst := r.alloc(len(want), backend.Plain)
		src, err := r.backend.Alloc(len(want), k.kind)
		r.must(err)
		r.must(r.backend.Upload(src, 0, want))
		r.must(r.backend.Copy(dst, 0, src, 0, len(want)))
		r.backend.Free(src)
		r.must(r.backend.Upload(r.alloc(len(want), k.kind), 0, make([]byte, len(want))))
		r.sameBytes(r.download(dst, len(want)), want)
	}
}

func testConcurrentAlloc(r *rig) {
	var allocators sync.WaitGroup
	defer allocators.Wait()
	for _, k := range kernelKinds {
		allocators.Go(func() {
			for size := 1; size < 200_000; size += 2000 {
				block, err := r.scratch.Pool.Alloc(size, k.kind)
				if err != nil {
					r.Error(err)
					return
				}
				r.scratch.Pool.Free(block)
			}
		})
	}
	for range 20 {
		j := r.multiplyAdd([]int{1000}, contiguous, contiguous)
		r.check(j, r.output(j, contiguous))
	}
}
