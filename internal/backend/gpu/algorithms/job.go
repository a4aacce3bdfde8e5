package algorithms

import (
	"encoding/binary"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	"ndbridge/internal/pcg"
)

// lightSteps covers a work-item that touches a few dozen elements.
const lightSteps = 64 * codegen.MemorySteps

// job is the launches and scratch memory of one request. After a failure its
// methods do nothing.
type job struct {
	*Algorithms
	tiled, vectorized bool // which tuned kernels may run
	// itemSteps is the work of each work-item in the launches that follow.
	itemSteps int

	built    *program
	pool     backend.Allocator
	borrowed []backend.Memory
	launched bool // whether any kernel has been enqueued
	err      error
}

// run does a request's work with a variant's kernels. If the driver refuses to
// launch a tuned one, it does the work again without them, so work that uses
// them must leave its input alone.
func (a *Algorithms) run(pool backend.Allocator, v variant, write func() source, work func(*job)) error {
	p, err := a.program(v, write)
	if err != nil {
		return err
	}
	attempt := func(tuned bool) error {
		j := &job{
			Algorithms: a, built: p, pool: pool, itemSteps: lightSteps,
			tiled: tuned && a.limits.GPU, vectorized: tuned && !a.limits.GPU,
		}
		defer j.freeScratch()
		work(j)
		return j.err
	}
	if err = attempt(p.tuned); p.tuned && codegen.NeedsPlainer(err) {
		err = attempt(false)
		p.tuned = err != nil // then tuning was not the cause
	}
	return err
}

func (j *job) freeScratch() {
	for _, block := range j.borrowed {
		j.pool.Free(block)
	}
}

// scratch borrows memory until the job is finished.
func (j *job) scratch(bytes int) backend.Dense {
	if j.err != nil {
		return backend.Dense{}
	}
	var block backend.Memory
	if block, j.err = j.pool.Alloc(bytes, backend.Plain); j.err == nil {
		j.borrowed = append(j.borrowed, block)
	}
	return backend.Dense{Memory: block}
}

// items launches a plain kernel that does a little in each of n work-items.
func (j *job) items(kernel string, n int, args ...any) { j.launch(kernel, n, groupSize, args) }

// tasks launches a plain kernel that does much in each of n work-items. A CPU
// shares only whole groups among its cores, so there each is its own group.
func (j *job) tasks(kernel string, n int, args ...any) {
	if j.limits.GPU {
		j.items(kernel, n, args...)
	} else {
		j.launch(kernel, n, 1, args)
	}
}

// groups launches n groups of a tiled kernel.
func (j *job) groups(kernel string, n int, args ...any) { j.items(kernel, n*groupSize, args...) }

// launch rounds the work-items up to whole groups, of a size that is the same
// each time, because some drivers compile again for each size.
func (j *job) launch(kernel string, items, group int, args []any) {
	if j.err != nil {
		return
	}
	entry, err := j.built.entry(kernel)
	if err != nil {
		j.err = err
		return
	}
	group = min(group, j.limits.MaxGroup, entry.MaxGroup())
	var encoded arguments
	j.err = encoded.add(append([]any{0}, args...)...)
	groups := ceilDiv(items, group)
	most := j.limits.GroupsPerLaunch(groups, group*j.itemSteps)
	for first := 0; j.err == nil && first < groups; first += most {
		binary.NativeEndian.PutUint64(encoded[0], uint64(first))
		j.err = entry.Enqueue([]int{min(most, groups-first) * group}, []int{group}, encoded...)
		j.launched = j.launched || j.err == nil
	}
}

// arguments are a kernel's, as bytes. Each is a buffer or a long.
type arguments [][]byte

// add encodes values as the macros of common.cl and matmul.cl declare them.
func (a *arguments) add(values ...any) (err error) {
	for _, value := range values {
		switch v := value.(type) {
		case int:
			*a = append(*a, binary.NativeEndian.AppendUint64(nil, uint64(v)))
		case pcg.Uint128:
			err = a.add(int(v.High), int(v.Low))
		case pcg.Jump:
			err = a.add(v.Multiplier, v.Increment)
		case backend.Memory:
			err = a.add(int(v.Handle))
		case bool:
			err = a.add(flag(v))
		case backend.Dense:
			err = a.add(int(v.Memory.Handle), v.Offset)
		case factor:
			err = a.add(v.Dense, v.batchStride, v.sideStride, v.depthStride)
		case matrices:
			err = a.add(v.Dense, v.batchStride, v.rowStride, v.columnStride)
		case partition:
			err = a.add(v.total, v.length, v.span, v.chunks)
		default:
			err = errs.New(errs.ErrValue, "a kernel cannot take a %T", v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
