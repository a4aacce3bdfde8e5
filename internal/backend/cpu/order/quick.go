package order

import (
	"math/bits"
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
)

// With AVX-512, a quicksort in place is several times as fast as the radix sort.
// It need not be stable: equal keys are alike, and a position travels in the low
// bits of its key.

const (
	quickTime split.Nanos = 4 // for one element
	// sharedLength is the longest run that one core sorts alone.
	sharedLength = 1 << 15
	// In rows up to this length, comparing every pair is faster than sorting.
	countedLength = 10
)

// piece is keys to be sorted. Bad pivots spend its credit, and with none left it
// goes to a sort whose worst case is good.
type piece[K vector.Key] struct {
	keys   []K
	credit int
}

func newPiece[K vector.Key](keys []K) piece[K] { return piece[K]{keys, 2 * bits.Len(uint(len(keys)))} }

// divide returns the two pieces that remain to be sorted, after one step.
func (p piece[K]) divide() (low, high piece[K]) {
	keys := p.keys
	if len(keys)*int(unsafe.Sizeof(K(0))) <= vector.FewBytes {
		vector.SortFew(keys)
		return low, high
	}
	if p.credit == 0 {
		slices.Sort(keys)
		return low, high
	}
	pivot := choosePivot(keys)
	less := vector.Partition(keys, pivot)
	if less > 0 {
		return piece[K]{keys[:less], p.credit - 1}, piece[K]{keys[less:], p.credit - 1}
	}
	if pivot+1 != 0 { // the pivot is the least key, and its equals are done
		high = piece[K]{keys[vector.Partition(keys, pivot+1):], p.credit - 1}
	}
	return low, high
}

func choosePivot[K vector.Key](keys []K) K {
	median := func(a, b, c K) K { return max(min(a, b), min(max(a, b), c)) }
	if step := len(keys) / 9; step < 512 {
		three := func(i int) K { return median(keys[i*step], keys[(i+3)*step], keys[(i+6)*step]) }
		return median(three(0), three(1), three(2))
	}
	var sample [63]K
	for i := range sample {
		sample[i] = keys[i*(len(keys)/len(sample))]
	}
	vector.SortFew(sample[:])
	return sample[len(sample)/2]
}

func (p piece[K]) sort() {
	for len(p.keys) > 1 {
		var low piece[K]
		low, p = p.divide()
		low.sort()
	}
}

// partition sorts only as far as it takes to settle some ascending places of the row.
func (p piece[K]) partition(row []K, ranks []int) {
	start := cap(row) - cap(p.keys)
	if i, _ := slices.BinarySearch(ranks, start); len(p.keys) > 1 && i < len(ranks) && ranks[i] < start+len(p.keys) {
		low, high := p.divide()
		low.partition(row, ranks)
		high.partition(row, ranks)
	}
}

// crew runs the passes over one row: on every core if the row is long, and
// otherwise on the caller's. After a failure it does nothing.
type crew struct{ err error }

func (c *crew) each(n int, work func(from, to int)) {
	if c.err == nil {
		c.err = pass(n, n).Run(func(_, from, to int) { work(from, to) })
	}
}

// alone runs work on n elements that cannot be shared.
func (c *crew) alone(n int, work func()) {
	if n <= sharedLength {
		work()
	} else if c.err == nil {
		c.err = pass(1, n).Run(func(_, _, _ int) { work() })
	}
}

// quickSort divides long pieces in rounds, of which each is shared among the cores.
func quickSort[K vector.Key](c *crew, keys []K) {
	if len(keys) <= sharedLength {
		newPiece(keys).sort()
		return
	}
	// Pieces that fit the cache, but enough of them for the cores.
	longest := min(cachedLength, max(sharedLength/2, len(keys)/64))
	for pieces := []piece[K]{newPiece(keys)}; len(pieces) > 0 && c.err == nil; {
		job, next := split.Job{Items: len(pieces), Interruptible: true}, make([]piece[K], 2*len(pieces))
		for _, p := range pieces {
			job.Time += passTime * split.Nanos(len(p.keys))
		}
		c.err = job.Run(func(_, from, to int) {
			for i := from; i < to; i++ {
				if len(pieces[i].keys) <= longest {
					pieces[i].sort()
				} else {
					next[2*i], next[2*i+1] = pieces[i].divide()
				}
			}
		})
		pieces = slices.DeleteFunc(next, func(p piece[K]) bool { return len(p.keys) < 2 })
	}
}

// eachRow gives short rows to separate cores, and takes long ones in turn.
func eachRow(request backend.Sort, sortRow func(c *crew, from, to int)) error {
	n := request.Length
	rows := func(from, to int) error {
		var c crew
		for i := from; i < to && c.err == nil; i++ {
			sortRow(&c, i*n, (i+1)*n)
		}
		return c.err
	}
	if n > sharedLength {
		return rows(0, request.Rows)
	}
	job := split.Job{Items: request.Rows, Time: quickTime * split.Nanos(request.Rows*n), Interruptible: true}
	return job.Run(func(_, from, to int) { _ = rows(from, to) }) // only shared work can fail
}

func quickValues[K vector.Key](request backend.Sort) error {
	size, code := request.Rows*request.Length, newCodec[K](request.Type, request.Descending)
	in, out := strided.Elements[K](request.In, size), strided.Elements[K](request.Out, size)
	return eachRow(request, func(c *crew, from, to int) {
		keys, elements := out[from:to], in[from:to]
		var lossy bool
		if request.Ranks != nil && !code.encode(keys, elements) {
			c.alone(len(keys), func() { newPiece(keys).partition(keys, request.Ranks) })
			code.decode(keys, keys)
		} else if len(keys) <= sharedLength {
			lossy = code.encode(keys, elements)
			quickSort(c, keys)
			code.decode(keys, keys)
		} else {
			lossy = code.encodeShared(c, keys, elements)
			quickSort(c, keys)
			c.each(len(keys), func(from, to int) { code.decode(keys[from:to], keys[from:to]) })
		}
		if lossy && c.err == nil {
			code.restore(keys, elements)
		}
	})
}

// ranking finds the order of one row, as words whose high bits are some bits of
// a key, and whose low bits are its position.
type ranking[K word] struct {
	codec[K]
	elements []K
	shift    int // the bits of a position
}

func quickPositions[K word](request backend.Sort) error {
	size, code := request.Rows*request.Length, newCodec[K](request.Type, request.Descending)
	in, out := strided.Elements[K](request.In, size), strided.Elements[uint64](request.Out, size)
	if n := request.Length; n <= countedLength {
		job := split.Job{Items: request.Rows, Time: quickTime * split.Nanos(size), Interruptible: true}
		return job.Run(func(_, from, to int) { code.rankByCounting(out[from*n:to*n], in[from*n:to*n], n) })
	}
	return eachRow(request, func(c *crew, from, to int) {
		r, words := ranking[K]{code, in[from:to], bits.Len(uint(request.Length))}, out[from:to]
		if request.Ranks != nil {
			c.each(len(words), func(from, to int) { r.load(words[from:to], 0, from, true) })
			r.partition(c, newPiece(words), 0, request.Ranks)
			return
		}
		if len(words) <= sharedLength {
			r.load(words, 0, 0, true)
			newPiece(words).sort()
			r.settle(words, 0)
			return
		}
		r.rankShared(c, words, 0)
	})
}

// rankByCounting orders rows of n elements, each of which goes after those that are less, and
// after its equals that come before it.
func (c codec[K]) rankByCounting(positions []uint64, elements []K, n int) {
	var buffer [32 * countedLength]K
	for len(elements) > 0 {
		batch := buffer[:min(len(buffer)/n*n, len(elements))]
		c.encode(batch, elements[:len(batch)])
		for elements = elements[len(batch):]; len(batch) > 0; batch, positions = batch[n:], positions[n:] {
			var places [countedLength]uint64
			for i, key := range batch[:n] {
				place := uint64(i)
				for j, earlier := range batch[:i] {
					_, less := bits.Sub64(uint64(key), uint64(earlier), 0)
					place, places[j] = place-less, places[j]+less
				}
				places[i] = place
			}
			for i, place := range places[:n] {
				positions[place] = uint64(i)
			}
		}
	}
}

// partition turns a piece of words into positions, of which only those at some ascending
// places of the row are in order. A pivot has no position, and so parts no keys that look alike.
func (r *ranking[K]) partition(c *crew, p piece[uint64], start int, ranks []int) {
	words, mask, less := p.keys, uint64(1)<<r.shift-1, 0
	if i, _ := slices.BinarySearch(ranks, start); i == len(ranks) || ranks[i] >= start+len(words) {
		c.alone(len(words), func() {
			for i := range words {
				words[i] &= mask
			}
		})
		return
	}
	if p.credit > 0 && 8*len(words) > vector.FewBytes {
		c.alone(len(words), func() { less = vector.Partition(words, choosePivot(words)&^mask) })
	}
	switch {
	case less > 0:
		r.partition(c, piece[uint64]{words[:less], p.credit - 1}, start, ranks)
		r.partition(c, piece[uint64]{words[less:], p.credit - 1}, start+less, ranks)
	case len(words) > sharedLength:
		r.rankShared(c, words, 0)
	default:
		newPiece(words).sort()
		r.settle(words, 0)
	}
}

// load makes the words for the bits of the keys that follow the known ones. The
// positions count from first, or else are those already in the words.
func (r *ranking[K]) load(words []uint64, known, first int, counted bool) {
	var buffer [128]K
	mask, up := uint64(1)<<r.shift-1, (64-keyBits[K]()+known)%64
	for at := 0; at < len(words); at += len(buffer) {
		part := words[at:min(at+len(buffer), len(words))]
		keys := buffer[:len(part)]
		if counted {
			r.encode(keys, r.elements[first+at:][:len(part)])
			for i, key := range keys {
				part[i] = uint64(key)<<up&^mask | uint64(first+at+i)
			}
			continue
		}
		for i, word := range part {
			keys[i] = r.elements[word&mask]
		}
		r.encode(keys, keys)
		for i, key := range keys {
			part[i] = uint64(key)<<up&^mask | part[i]&mask
		}
	}
}

func keyBits[K word]() int { return 8 * int(unsafe.Sizeof(K(0))) }

// settle turns sorted words into positions. It sorts again, by more of their keys,
// the runs that the bits so far do not tell apart.
func (r *ranking[K]) settle(words []uint64, known int) {
	mask := uint64(1)<<r.shift - 1
	known += 64 - r.shift
	for i := 0; i < len(words); i++ {
		if known < keyBits[K]() && i+1 < len(words) && words[i]^words[i+1] <= mask {
			run := words[i:r.runEnd(words, i)]
			r.load(run, known, 0, false)
			if !slices.IsSorted(run) {
				newPiece(run).sort()
			}
			r.settle(run, known)
			i += len(run) - 1
		}
		words[i] &= mask
	}
}

// runEnd finds the first sorted word after i whose high bits differ.
func (r *ranking[K]) runEnd(words []uint64, i int) int {
	last, step := words[i]|(1<<r.shift-1), 1
	for i+step < len(words) && words[i+step] <= last {
		step *= 2
	}
	within, _ := slices.BinarySearchFunc(words[i:min(i+step, len(words))], last, func(word, last uint64) int {
		if word <= last {
			return -1
		}
		return 1
	})
	return i + within
}

// rankShared ranks a long row, or a long run of one, on every core.
func (r ranking[K]) rankShared(c *crew, words []uint64, known int) {
	c.each(len(words), func(from, to int) { r.load(words[from:to], known, from, len(words) == len(r.elements)) })
	if !slices.IsSorted(words) {
		quickSort(c, words)
	}
	if known+64-r.shift >= keyBits[K]() {
		c.each(len(words), func(from, to int) { r.settle(words[from:to], known) })
		return
	}
	// Stripes end where runs do, and a long run is ranked by itself.
	var stripes [][]uint64
	for rest := words; len(rest) > 0 && c.err == nil; {
		last := min(sharedLength, len(rest)) - 1
		start, _ := slices.BinarySearch(rest[:last], rest[last]>>r.shift<<r.shift)
		end := r.runEnd(rest, last)
		if end-start > sharedLength {
			r.rankShared(c, rest[start:end], known+64-r.shift)
		} else {
			start = end
		}
		stripes, rest = append(stripes, rest[:start]), rest[end:]
	}
	if c.err == nil {
		c.err = pass(len(stripes), len(words)).Run(func(_, from, to int) {
			for _, stripe := range stripes[from:to] {
				r.settle(stripe, known)
			}
		})
	}
}
