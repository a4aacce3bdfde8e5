package order

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
)

const (
	// cachedLength is the longest run that one core sorts within its cache.
	cachedLength = 1 << 17
	// A longer run is partitioned by all cores, in at most this many stripes.
	mostStripes = 256

	sortTime split.Nanos = 8 // for one element
	passTime split.Nanos = 1 // for one pass over one element
)

// Sort carries out a request.
func Sort(request backend.Sort) error { return sortWith(request, vector.Sorts()) }

func sortWith(request backend.Sort, quick bool) error {
	if !request.Type.Is(dtype.Boolean | dtype.Real) {
		return unsupported(request.Type)
	}
	size := bits.TrailingZeros(uint(request.Type.Size()))
	type bySize [4]func(backend.Sort) error
	switch {
	case suitsCounting(request):
		return bySize{countRows[uint8], countRows[uint16]}[size](request)
	case !quick || request.Type.Size() < 4 && (!request.Positions || request.Length > vector.FewBytes):
		return bySize{sortRows[uint8], sortRows[uint16], sortRows[uint32], sortRows[uint64]}[size](request)
	case request.Positions:
		return bySize{quickPositions[uint8], quickPositions[uint16], quickPositions[uint32], quickPositions[uint64]}[size](request)
	}
	return bySize{2: quickValues[uint32], 3: quickValues[uint64]}[size](request)
}

// row is the sort of one row. Its output serves as one of the two runs that the
// keys, or the positions, move between.
type row[K word] struct {
	codec[K]
	in          []K
	home, spare run[K]
}

func sortRows[K word](request backend.Sort) error {
	n, size := request.Length, request.Rows*request.Length
	job := split.Job{Items: request.Rows, Time: sortTime * split.Nanos(size), Interruptible: true}
	workers := 1
	if n <= cachedLength {
		workers = job.Width()
	}
	keyBytes := split.Count(n*request.Type.Size(), 64) * 64
	room := keyBytes
	if request.Positions {
		room += keyBytes + split.Count(8*n, 64)*64
	}
	scratch, err := request.Pool.Alloc(workers*room, backend.Plain)
	if err != nil {
		return err
	}
	defer request.Pool.Free(scratch)

	c := newCodec[K](request.Type, request.Descending)
	rowAt := func(worker, i int) row[K] {
		free := func(offset int) unsafe.Pointer { return unsafe.Add(scratch.Host, worker*room+offset) }
		r := row[K]{codec: c, in: strided.Elements[K](request.In, size)[i*n:][:n]}
		r.spare.keys = strided.Slice[K](free(0), n)
		if request.Positions {
			r.home = run[K]{strided.Slice[K](free(keyBytes), n), strided.Elements[int64](request.Out, size)[i*n:][:n]}
			r.spare.positions = strided.Slice[int64](free(2*keyBytes), n)
		} else {
			r.home.keys = strided.Elements[K](request.Out, size)[i*n:][:n]
		}
		return r
	}
	if n <= cachedLength {
		return job.Run(func(worker, from, to int) {
			var counts table
			for i := from; i < to; i++ {
				r := rowAt(worker, i)
				lossy := r.load(0, n)
				sortCached(r.home, r.spare, &counts)
				r.deliver(r.home, 0)
				r.finish(lossy)
			}
		})
	}
	for i := 0; i < request.Rows && err == nil; i++ {
		r := rowAt(0, i)
		err = r.sortLong()
	}
	return err
}

// load encodes a range of the row.
func (r *row[K]) load(from, to int) (lossy bool) {
	part := r.home.slice(from, to)
	for i := range part.positions {
		part.positions[i] = int64(from + i)
	}
	return r.encode(part.keys, r.in[from:to])
}

// deliver writes a sorted run to its place in the output.
func (r *row[K]) deliver(sorted run[K], at int) {
	if sorted.positions != nil {
		copy(r.home.positions[at:], sorted.positions)
	} else {
		r.decode(r.home.keys[at:], sorted.keys)
	}
}

func (r *row[K]) finish(lossy bool) {
	if lossy && r.home.positions == nil {
		r.restore(r.home.keys, r.in)
	}
}

// pass is a job that goes once over n elements, in some number of items.
func pass(items, n int) split.Job {
	return split.Job{Items: items, Time: passTime * split.Nanos(n), Interruptible: true}
}

func (r *row[K]) sortLong() error {
	var lossy atomic.Bool
	err := pass(len(r.in), len(r.in)).Run(func(_, from, to int) {
		if r.load(from, to) {
			lossy.Store(true)
		}
	})
	if err == nil {
		err = r.partition(r.home, r.spare, 0, make([]table, min(mostStripes, split.Count(len(r.in), cachedLength/4))))
	}
	if err == nil {
		r.finish(lossy.Load())
	}
	return err
}

// partition sorts and delivers a long run that belongs at a place in the row. It
// splits it by its top digit, into buckets that mostly fit the cache.
func (r *row[K]) partition(src, dst run[K], at int, tables []table) error {
	n := len(src.keys)
	least, greatest, err := parallelBounds(src.keys)
	if err != nil {
		return err
	}
	if least == greatest {
		return pass(n, n).Run(func(_, from, to int) { r.deliver(src.slice(from, to), at+from) })
	}
	varying := uint(bits.Len64(uint64(greatest - least)))
	top := digit[K]{least, varying - min(varying, widestDigit), buckets - 1}
	starts, err := parallelDistribute(top, dst, src, tables[:min(len(tables), split.Count(n, cachedLength/4))])
	if err != nil {
		return err
	}

	// Buckets differ in size, so a worker takes those that start in its range.
	job := split.Job{Items: n, Time: sortTime * split.Nanos(n), Interruptible: true}
	err = job.Run(func(_, from, to int) {
		var counts table
		for i, _ := slices.BinarySearch(starts, from); starts[i] < to; i++ {
			if begin, end := starts[i], starts[i+1]; end-begin <= cachedLength {
				sortCached(dst.slice(begin, end), src.slice(begin, end), &counts)
				r.deliver(dst.slice(begin, end), at+begin)
			}
		}
	})
	for i := 0; i < buckets && err == nil; i++ {
		if begin, end := starts[i], starts[i+1]; end-begin > cachedLength {
			err = r.partition(dst.slice(begin, end), src.slice(begin, end), at+begin, tables)
		}
	}
	return err
}

func parallelBounds[K word](keys []K) (least, greatest K, err error) {
	var mu sync.Mutex
	least, greatest = keys[0], keys[0]
	err = pass(len(keys), len(keys)).Run(func(_, from, to int) {
		low, high := bounds(keys[from:to])
		mu.Lock()
		defer mu.Unlock()
		least, greatest = min(least, low), max(greatest, high)
	})
	return least, greatest, err
}

// parallelDistribute sorts by one digit, with a table for each stripe of src. It
// returns where each bucket starts, and where the last one ends.
func parallelDistribute[K word](d digit[K], dst, src run[K], tables []table) ([]int, error) {
	n := len(src.keys)
	length := split.Count(n, len(tables))
	eachStripe := func(work func(stripe run[K], counts *table)) error {
		return pass(len(tables), n).Run(func(_, from, to int) {
			for i := from; i < to; i++ {
				work(src.slice(i*length, min(n, (i+1)*length)), &tables[i])
			}
		})
	}
	if err := eachStripe(func(stripe run[K], counts *table) { d.count(counts, stripe.keys) }); err != nil {
		return nil, err
	}
	// Row by row, the sums go through the tables in the order of their memory.
	var next table
	for i := range tables {
		for bucket, count := range &tables[i] {
			tables[i][bucket], next[bucket] = next[bucket], next[bucket]+count
		}
	}
	starts := make([]int, buckets+1)
	for bucket, count := range &next {
		starts[bucket+1] = starts[bucket] + count
	}
	return starts, eachStripe(func(stripe run[K], next *table) {
		for bucket := range next {
			next[bucket] += starts[bucket]
		}
		d.distribute(dst, stripe, next)
	})
}
