// Package backendtest is the suite that every backend passes. It checks the
// contract of package device against naive references on the host.
//
// Each program and element type costs an OpenCL device a compile, so the suite
// samples them. With NDBRIDGE_STRESS=1 it sweeps every type, at larger sizes.
// With -short it skips the cases that would take a simulator too long.
package backendtest

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

// Run tests a backend, in subtests that can each be run alone. It replaces the
// hooks of package host, so it must not run in parallel with other tests.
func Run(t *testing.T, b backend.Backend) {
	r := &rig{T: t, backend: b}
	r.run("Memory", testMemory)
	r.run("Transfer", testTransfer)
	RunPrograms(t, b)
	RunPrimitives(t, b)
	r.run("Interrupt", testInterrupt)
}

// RunPrograms is the part of Run that tests kernel programs.
func RunPrograms(t *testing.T, b backend.Backend) {
	r := &rig{T: t, backend: b}
	r.run("Map", testMap)
	r.run("Reduce", testReduce)
	r.run("Stencils", testStencils)
	RunOutputs(t, b)
}

// RunOutputs is the part of RunPrograms that tests Store and Reduce.
func RunOutputs(t *testing.T, b backend.Backend) {
	r := &rig{T: t, backend: b}
	r.run("SeveralOutputs", testSeveralOutputs)
	r.run("SeveralReductions", testSeveralReductions)
	r.run("Means", testMeans)
	r.run("Rows", testRowPrograms)
}

// RunPrimitives is the part of Run that tests what a program cannot express.
func RunPrimitives(t *testing.T, b backend.Backend) {
	r := &rig{T: t, backend: b}
	r.run("Scan", testScan)
	r.run("Sort", testSort)
	r.run("Search", testSearch)
	r.run("Scatter", testScatter)
	RunFactorize(t, b)
	r.run("FFT", testFFT)
	r.run("RandomWords", testRandomWords)
	r.run("Tally", testTally)
	r.run("Neighbourhoods", testNeighbourhoods)
	r.run("Resample", testResample)
	r.run("Label", testLabel)
	if _, has := backend.As[backend.Compactor](b); has {
		r.run("Compact", testCompact)
	}
	RunMatMul(t, b)
}

// RunFactorize is the part of RunPrimitives that tests dense linear algebra.
func RunFactorize(t *testing.T, b backend.Backend) {
	(&rig{T: t, backend: b}).run("Factorize", testFactorize)
}

// RunMatMul is the part of RunPrimitives that needs no ability.
func RunMatMul(t *testing.T, b backend.Backend) { (&rig{T: t, backend: b}).run("MatMul", testMatMul) }

var stress = os.Getenv("NDBRIDGE_STRESS") == "1"

// The types that the contract gives to sums and to comparisons.
var (
	summable = []dtype.DType{
		dtype.Int64, dtype.Uint64, dtype.Float32, dtype.Float64, dtype.Complex64, dtype.Complex128,
	}
	ordered = []dtype.DType{
		dtype.Bool, dtype.Int8, dtype.Int16, dtype.Int32, dtype.Int64,
		dtype.Uint8, dtype.Uint16, dtype.Uint32, dtype.Uint64, dtype.Float32, dtype.Float64,
	}
)

// lengths lie either side of plausible vector, work-group and block sizes.
func lengths() []int {
	sizes := []int{1, 2, 7, 33, 255, 256, 257, 1023, 1025, 4096, 4097, 16385, 140_001}
	if stress {
		sizes = append(sizes, 31, 32, 64, 511, 513, 1024, 2047, 2048, 2049, 8193, 65535, 65536, 65537, 4_200_003)
	}
	return sizes
}

// rig is one subtest, with its seeded randomness and its scratch pool.
type rig struct {
	*testing.T
	backend backend.Backend
	random  *rand.Rand
	scratch backend.Scratch
}

func (r *rig) run(name string, test func(*rig)) {
	r.Run(name, func(t *testing.T) {
		test(&rig{
			T:       t,
			backend: r.backend,
			random:  rand.New(rand.NewPCG(1, 2)),
			scratch: backend.Scratch{Pool: NewCheckedAllocator(t, r.backend)},
		})
	})
}

// eachType runs a subtest for each type of the sample that the device has, or
// of all under stress.
func (r *rig) eachType(all, sample []dtype.DType, test func(*rig, dtype.DType)) {
	for _, t := range all {
		if (stress || slices.Contains(sample, t)) && (r.backend.Info().FP64 || !dtype.NeedsFP64(t)) {
			r.run(t.String(), func(r *rig) { test(r, t) })
		}
	}
}

// skipIfShort ends a subtest under -short, if its size is over a limit.
func (r *rig) skipIfShort(size, limit int) {
	if testing.Short() && size > limit {
		r.Skip("too large for -short")
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}
