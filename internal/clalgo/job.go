package clalgo

import (
	"encoding/binary"

	"ndbridge/internal/device"
	"ndbridge/internal/errs"
)

// job is the launches and scratch memory of one request. After a failure its
// methods do nothing, and finish reports the cause.
type job struct {
	*Algorithms
	tiled bool // whether the tiled kernels can run

	built    *program
	pool     device.Allocator
	borrowed []device.Memory
	err      error
}

func (a *Algorithms) start(pool device.Allocator, v variant, write func() source) *job {
	p, err := a.program(v, write)
	return &job{Algorithms: a, tiled: err == nil && p.tiled, built: p, pool: pool, err: err}
}

// finish, deferred, gives back the scratch memory and reports the first failure.
func (j *job) finish(err *error) {
	for _, block := range j.borrowed {
		j.pool.Free(block)
	}
	*err = j.err
}

// scratch borrows memory until the job is finished.
func (j *job) scratch(bytes int) device.Dense {
	if j.err != nil {
		return device.Dense{}
	}
	var block device.Memory
	if block, j.err = j.pool.Alloc(bytes, device.Plain); j.err == nil {
		j.borrowed = append(j.borrowed, block)
	}
	return device.Dense{Memory: block}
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
	if j.err = encoded.add(args...); j.err == nil {
		j.err = entry.Enqueue([]int{roundUp(items, group)}, []int{group}, encoded...)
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
		case bool:
			err = a.add(flag(v))
		case device.Dense:
			err = a.add(int(v.Memory.Handle), v.Offset)
		case factor:
			err = a.add(v.Dense, v.batchStride, v.sideStride, v.depthStride)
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
