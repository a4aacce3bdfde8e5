package cpu_test

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
)

func TestBackend(t *testing.T) { backendtest.Run(t, cpu.New()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, yield func(), interrupted func() bool) {
	host.Install(host.Hooks{Yield: yield, Interrupted: interrupted})
	t.Cleanup(func() { host.Install(host.Hooks{Yield: func() {}, Interrupted: func() bool { return false }}) })
}

func TestSmallRunsNeitherAllocateNorYield(t *testing.T) {
	for _, l := range []launch{
		{name: "add", build: kerneltest.Add, shape: []int{8}},
		{name: "chain", build: kerneltest.Chain, shape: []int{20, 3}, strides: [][]int{{0, 1}, {1, 20}}},
		{name: "sum", build: kerneltest.SquaredDifference, reduction: kernel.Sum, shape: []int{1, 3000}},
		{name: "argmax", build: kerneltest.Copy, reduction: kernel.ArgMax, shape: []int{20, 3}},
	} {
		t.Run(l.name, func(t *testing.T) {
			install(t, func() { t.Error("it yielded") }, func() bool { return false })
			k, request := l.prepare(t, cpu.New())
			if n := testing.AllocsPerRun(10, func() { must(t, k.Run(request)) }); n > 0 {
				t.Errorf("a run makes %v allocations", n)
			}
		})
	}
}

func TestSumsDoNotDependOnTheCores(t *testing.T) {
	const variable = "NDBRIDGE_TEST_PRINT_SUMS"
	var sums []byte
	for _, l := range []launch{
		{build: exp, reduction: kernel.Sum, shape: []int{1, 1_000_003}},
		{build: exp, reduction: kernel.Sum, shape: []int{3, 300_007}, strides: [][]int{{1, 3}}},
	} {
		k, request := l.prepare(t, cpu.New())
		must(t, k.Run(request))
		sums = append(sums, request.Out.Memory.HostBytes()...)
	}
	want := fmt.Appendf(nil, "sums %x\n", crc32.ChecksumIEEE(sums))
	if os.Getenv(variable) != "" {
		fmt.Printf("%s", want)
		return
	}
	for _, cores := range []string{"1", "7"} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"=1", "GOMAXPROCS="+cores, "GORACE=atexit_sleep_ms=0")
		got, err := child.Output()
		if err != nil || !bytes.Contains(got, want) {
			t.Errorf("on %s cores: %q, %v; want %q", cores, got, err, want)
		}
	}
}

func TestEndlessReductionHearsCtrlC(t *testing.T) {
	polls := 0
	install(t, func() {}, func() bool { polls++; return polls > 1 })
	k, request := launch{build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{1, 1 << 60}, strides: [][]int{{0, 0}}}.prepare(t, cpu.New())
	request.Interruptible = true
	if err := k.Run(request); !errors.Is(err, errs.ErrInterrupted) {
		t.Fatalf("got %v, want ErrInterrupted", err)
	}
	request.Shape[1], request.Interruptible = 1<<23, false
	must(t, k.Run(request))
	if got, want := *(*float32)(request.Out.Memory.Host), *(*float32)(request.Inputs[0].Memory.Host)*(1<<23); got/want < 0.9999 || got/want > 1.0001 {
		t.Errorf("the next sum is %v, want %v", got, want)
	}
}

// Rows that are pages apart are prefetched, and tiles at the edges are partial.
func TestWideTranspose(t *testing.T) {
	const rows, columns = 1030, 1100
	k, request := launch{build: kerneltest.Copy, shape: []int{rows, columns}, strides: [][]int{{1, rows}}}.prepare(t, cpu.New())
	must(t, k.Run(request))
	in := strided.Slice[float32](request.Inputs[0].Memory.Host, rows*columns)
	for i, got := range strided.Slice[float32](request.Out.Memory.Host, rows*columns) {
		if want := in[i%columns*rows+i/columns]; got != want {
			t.Fatalf("element %d is %v, want %v", i, got, want)
		}
	}
}

func TestScanContinuesAcrossBands(t *testing.T) {
	const length, inner = 4100, 1025
	d := cpu.New()
	in, out := backend.Dense{Memory: alloc(t, d, 4*length*inner)}, backend.Dense{Memory: alloc(t, d, 4*length*inner)}
	one := float32(1)
	strided.Fill(4, in.Memory.Host, unsafe.Pointer(&one), length*inner)
	for _, s := range [][2]int{{length, inner}, {length * inner, 1}} {
		must(t, d.Scan(backend.Scan{Reduction: kernel.Sum, Type: dtype.Float32, Out: out, In: in, Outer: 1, Length: s[0], Inner: s[1]}))
		if got := strided.Elements[float32](out, length*inner)[length*inner-2:]; got[1] != float32(s[0]) || got[0] != float32(s[0]-1/s[1]) {
			t.Errorf("a scan of %v ones ends in %v", s, got)
		}
	}
}
