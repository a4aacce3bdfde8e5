package op_test

import (
	"math/cmplx"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

var stress = os.Getenv("NDBRIDGE_STRESS") == "1"

func TestEveryRowIsCompleteAndHasExamples(t *testing.T) {
	for o := range op.Count {
		row := o.Row()
		if row.Name == "" || !strings.HasSuffix(row.Doc, ".") {
			t.Errorf("operation %d (%s) lacks a name, or a sentence that documents it", o, o)
		}
		var covered dtype.Kind
		for _, formula := range row.Formulas {
			if covered&formula.Kinds != 0 {
				t.Errorf("%s has two formulas for one family", o)
			}
			covered |= formula.Kinds
		}
		if covered != row.Kinds {
			t.Errorf("%s takes families %05b, and has formulas for %05b", o, row.Kinds, covered)
		}
		for _, typ := range dtype.All {
			if has := len(casesFor(examples[o], typ, dtype.None)) > 0; has != o.Runs(typ) {
				t.Errorf("%s of %s: runs is %t, and has examples is %t", o, typ, o.Runs(typ), has)
			}
		}
	}
}

func TestPlainLoopsMatchTheExamples(t *testing.T) {
	for _, typ := range dtype.All {
		for _, j := range slices.Concat(operationJobs(typ), castJobs(typ)) {
			j.check(t, j.byPlainLoop())
		}
	}
}

func TestCPU(t *testing.T) { testBackend(t, cpu.New(), false) }

// Compiling is slow, so all the operations of a type share a kernel, and get one
// each only under stress.
func TestOpenCL(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) { testBackend(t, d, !stress) })
}

func testBackend(t *testing.T, hardware backend.Backend, batched bool) {
	lacks := func(typ dtype.DType) bool { return dtype.NeedsFP64(typ) && !hardware.Info().FP64 }
	for _, typ := range slices.DeleteFunc(slices.Clone(dtype.All), lacks) {
		t.Run(typ.String(), func(t *testing.T) {
			for _, jobs := range [][]*job{operationJobs(typ), castJobs(typ)} {
				jobs = slices.DeleteFunc(jobs, func(j *job) bool { return lacks(j.types[0]) })
				size := 1
				if batched {
					size = len(jobs)
				}
				for batch := range slices.Chunk(jobs, size) {
					for i, results := range run(t, hardware, typ, batch) {
						if cltest.IsLLVMpipe(hardware) {
							batch[i].excuseSubnormals(results)
						}
						if hardware.Info().Platform != "Oclgrind" || !oclgrindErrs(batch[i]) {
							batch[i].check(t, results)
						}
					}
				}
			}
		})
	}
}

// excuseSubnormals lets a library function flush them, as OpenCL allows on a
// device that reports no CL_FP_DENORM.
func (j *job) excuseSubnormals(results []dtype.Bits) {
	flushing := []op.Op{op.Exp, op.Expit, op.Erfc, op.Pow, op.FloorDivide, op.Remainder, op.NextAfter}
	if j.instr.Code != kernel.Apply || !slices.Contains(flushing, j.instr.Op) || dtype.Part(j.instr.Type) != dtype.Float32 {
		return
	}
	for i := range results {
		subnormal := func(values []dtype.Bits) bool {
			size := cmplx.Abs(number(j.instr.Type, values[i]))
			return 0 < size && size < 0x1p-126
		}
		if subnormal(j.want) || slices.ContainsFunc(j.operands[:len(j.types)], subnormal) {
			results[i] = j.want[i]
		}
	}
}

// oclgrindErrs names the jobs that the simulator, as of 21.10, computes wrongly.
// It rounds an integer to a float by way of a double, misreads the vector of bits
// that LLVM makes of two comparisons, and has the C library's cosine.
func oclgrindErrs(j *job) bool {
	from, to := j.types[0], j.instr.Type
	if j.instr.Code == kernel.Apply {
		return j.instr.Op == op.Cos && to == dtype.Float64
	}
	return from == dtype.Int64 && dtype.Part(to) == dtype.Float32 || from.Is(dtype.Complex) && to == dtype.Bool
}

// operationJobs returns a job for each operation that runs on a type.
func operationJobs(typ dtype.DType) (jobs []*job) {
	for o := range op.Count {
		if !o.Runs(typ) {
			continue
		}
		j := &job{
			instr: kernel.Instr{Code: kernel.Apply, Op: o, Type: o.Yields(typ)},
			types: slices.Repeat([]dtype.DType{typ}, o.Row().Arity),
			loop:  loops.Apply(o, typ),
		}
		if o == op.Where {
			j.types[0] = dtype.Bool
		}
		if typ.Is(dtype.Float) {
			j.bound = o.Row().ULP.Real
		} else if typ.Is(dtype.Complex) {
			j.bound = o.Row().ULP.Complex
		}
		j.fill(casesFor(examples[o], typ, dtype.None), rand.New(rand.NewPCG(uint64(o), uint64(typ))))
		jobs = append(jobs, j)
	}
	return jobs
}

// castJobs returns a job for the cast from each other type.
func castJobs(to dtype.DType) (jobs []*job) {
	for _, from := range dtype.All {
		if from == to {
			continue
		}
		j := &job{
			instr: kernel.Instr{Code: kernel.Cast, Type: to},
			types: []dtype.DType{from},
			loop:  loops.Cast(from, to),
		}
		cases := append(casesFor(castExamples, from, to), "0 → 0", "1 → 1")
		j.fill(cases, rand.New(rand.NewPCG(uint64(from), uint64(to))))
		jobs = append(jobs, j)
	}
	return jobs
}
