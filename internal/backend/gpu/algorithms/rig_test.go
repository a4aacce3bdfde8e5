package algorithms_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/gpu/algorithms"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
)

var stress = os.Getenv("NDBRIDGE_STRESS") == "1"

// disguise makes a device report other limits, and fails launches beyond them.
type disguise struct {
	codegen.Target
	limits      codegen.Limits
	kernelGroup int // the largest group that any kernel can run in
}

type (
	disguisedModule struct {
		codegen.Module
		as *disguise
	}
	disguisedEntry struct {
		codegen.Entry
		as *disguise
	}
)

func (d *disguise) Limits() codegen.Limits { return d.limits }

func (d *disguise) Load(source string) (codegen.Module, error) {
	module, err := d.Target.Load(source)
	return disguisedModule{module, d}, err
}

func (m disguisedModule) Entry(name string) (codegen.Entry, error) {
	entry, err := m.Module.Entry(name)
	return disguisedEntry{entry, m.as}, err
}

func (e disguisedEntry) MaxGroup() int { return min(e.Entry.MaxGroup(), e.as.kernelGroup) }

func (e disguisedEntry) Enqueue(global, local []int, args ...[]byte) error {
	if local[0] > min(e.MaxGroup(), e.as.limits.MaxGroup) {
		return fmt.Errorf("a group of %d is too large", local[0])
	}
	return e.Entry.Enqueue(global, local, args...)
}

// profiles between them reach every kernel, on whatever device there is. The GPUs
// take the fewest groups in a launch, so that small work is cut as large work is.
var profiles = map[string]disguise{
	"cpu":         {limits: codegen.Limits{ComputeUnits: 4, MaxGroup: 4096, LocalBytes: 32 << 10}, kernelGroup: 4096},
	"gpu":         {limits: codegen.Limits{GPU: true, ComputeUnits: 2, MaxGroup: 256, LocalBytes: 32 << 10, LaunchSteps: 1}, kernelGroup: 256},
	"cramped gpu": {limits: codegen.Limits{GPU: true, ComputeUnits: 2, MaxGroup: 256, LocalBytes: 32 << 10, LaunchSteps: 1}, kernelGroup: 48},
}

// rig is the algorithms of one device, for one test or benchmark.
type rig struct {
	testing.TB
	*algorithms.Algorithms
	hardware *opencl.Device
	scratch  backend.Scratch
	random   *rand.Rand
}

func newRig(t testing.TB, d *opencl.Device, target codegen.Target, pool backend.Allocator) *rig {
	return &rig{t, algorithms.New(target), d, backend.Scratch{Pool: pool}, rand.New(rand.NewPCG(1, 2))}
}

// eachProfile runs a test in each disguise and, under stress, in none.
func eachProfile(t *testing.T, test func(*rig)) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		run := func(name string, target codegen.Target) {
			t.Run(name, func(t *testing.T) {
				cltest.SkipUnfit(t, d, target.Limits())
				test(newRig(t, d, target, backendtest.NewCheckedAllocator(t, d)))
			})
		}
		for _, name := range slices.Sorted(maps.Keys(profiles)) {
			as := profiles[name]
			as.Target = d
			run(name, &as)
		}
		if stress {
			run("undisguised", d)
		}
	})
}

// withTiles runs a test of the tiled kernels alone.
func withTiles(t *testing.T, test func(*rig)) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		if cltest.IsLLVMpipe(d) {
			t.Skip("llvmpipe's groups are too small for the tiled kernels")
		}
		as := profiles["gpu"]
		as.Target = d
		test(newRig(t, d, &as, backendtest.NewCheckedAllocator(t, d)))
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// extent draws a size up to limit, with every order of magnitude as likely.
func (r *rig) extent(limit int) int {
	return int(math.Pow(float64(max(limit, 1)+1), r.random.Float64()))
}

// trials is how many random shapes a test tries.
func trials() int {
	if stress {
		return 150
	}
	if testing.Short() {
		return 0
	}
	return 12
}

// chosen returns the usual shapes, or under -short the few that take a simulator
// through every kernel.
func chosen[T any](usual, few []T) []T {
	if testing.Short() {
		return few
	}
	return usual
}

func generate[T any](count int, next func() T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = next()
	}
	return values
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

// alloc returns a block that lasts for the test.
func (r *rig) alloc(bytes int) backend.Dense {
	r.Helper()
	block, err := r.hardware.Alloc(bytes, backend.Plain)
	must(r, err)
	r.Cleanup(func() { r.hardware.Free(block) })
	return backend.Dense{Memory: block}
}

// upload leaves no room after the values, so a simulator sees any stray access.
func upload[T any](r *rig, values []T) backend.Dense {
	r.Helper()
	data := bytesOf(values)
	to := r.alloc(len(data))
	must(r, r.hardware.Upload(to.Memory, 0, data))
	return to
}

// output is a block of poison.
func output[T any](r *rig, count int) backend.Dense {
	var element T
	return upload(r, bytes.Repeat([]byte{0xa5}, count*int(unsafe.Sizeof(element))))
}

func download[T any](r *rig, from backend.Dense, count int) []T {
	r.Helper()
	values := make([]T, count)
	must(r, r.hardware.Download(bytesOf(values), from.Memory, from.Offset*int(unsafe.Sizeof(values[0]))))
	return values
}

func expect[T comparable](r *rig, what any, from backend.Dense, want []T) {
	r.Helper()
	for i, got := range download[T](r, from, len(want)) {
		if got != want[i] {
			r.Fatalf("%+v: element %d is %v, want %v", what, i, got, want[i])
		}
	}
}
