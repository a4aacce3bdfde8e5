package order

import "math/bits"

const (
	// widestDigit makes a table of counts that fits the first-level cache.
	widestDigit = 11
	buckets     = 1 << widestDigit
	// Insertion is the fastest way to sort a run up to this long.
	shortRun = 20
)

// run is keys, and the positions that they came from, if those are wanted.
type run[K word] struct {
	keys      []K
	positions []int64
}

func (r run[K]) slice(from, to int) run[K] {
	if r.positions != nil {
		r.positions = r.positions[from:to]
	}
	r.keys = r.keys[from:to]
	return r
}

// digit is a field of bits in a key's distance from the least key.
type digit[K word] struct {
	least K
	shift uint
	mask  uint
}

func (d digit[K]) of(key K) uint { return uint(uint64(key-d.least)>>(d.shift%64)) & d.mask % buckets }

// table holds a count for each bucket, and then where its next key goes.
type table [buckets]int

func (d digit[K]) count(counts *table, keys []K) {
	clear(counts[:d.mask+1])
	for _, key := range keys {
		counts[d.of(key)]++
	}
}

// distribute moves each key to the next place of its bucket.
func (d digit[K]) distribute(dst, src run[K], next *table) {
	if src.positions == nil {
		for _, key := range src.keys {
			place := &next[d.of(key)]
			dst.keys[*place] = key
			*place++
		}
		return
	}
	positions := src.positions[:len(src.keys)]
	for i, key := range src.keys {
		place := &next[d.of(key)]
		at := *place
		dst.keys[at], dst.positions[at], *place = key, positions[i], at+1
	}
}

func (d digit[K]) sort(dst, src run[K], counts *table) {
	d.count(counts, src.keys)
	total := 0
	for i, count := range counts[:d.mask+1] {
		counts[i], total = total, total+count
	}
	d.distribute(dst, src, counts)
}

// bounds returns the least and the greatest key.
func bounds[K word](keys []K) (least, greatest K) {
	least, greatest = keys[0], keys[0]
	for _, key := range keys {
		least, greatest = min(least, key), max(greatest, key)
	}
	return least, greatest
}

// sortCached sorts a run that fits the cache, stably and in place, with a spare
// of the same length. It sorts by the top two digits, which tell nearly all keys
// apart however wide they are, and then finishes each run that they do not.
func sortCached[K word](r, spare run[K], counts *table) {
	n := len(r.keys)
	if n <= shortRun {
		sortShort(r)
		return
	}
	least, greatest := bounds(r.keys)
	varying := uint(bits.Len64(uint64(greatest - least)))
	if varying == 0 {
		return
	}
	width := min(widestDigit, uint(bits.Len(uint(n))), (varying+1)/2)
	ignored := varying - min(varying, 2*width)
	digit[K]{least, ignored, 1<<width - 1}.sort(spare, r, counts)
	digit[K]{least, ignored + width, 1<<width - 1}.sort(r, spare, counts)
	if ignored == 0 {
		return
	}
	prefix := func(i int) uint64 { return uint64(r.keys[i]-least) >> (ignored % 64) }
	for i := 1; i < n; i++ {
		if r.keys[i-1] <= r.keys[i] {
			continue
		}
		from, to, shared := i-1, i+1, prefix(i)
		for from > 0 && prefix(from-1) == shared {
			from--
		}
		for to < n && prefix(to) == shared {
			to++
		}
		sortCached(r.slice(from, to), spare.slice(from, to), counts)
		i = to - 1
	}
}

func sortShort[K word](r run[K]) {
	keys := r.keys
	if r.positions == nil {
		// Equal keys are alike, so min and max can do it without a branch.
		for i := 1; i < len(keys); i++ {
			key := keys[i]
			for j := range keys[:i] {
				keys[j], key = min(keys[j], key), max(keys[j], key)
			}
			keys[i] = key
		}
		return
	}
	for i := 1; i < len(keys); i++ {
		key, position, j := keys[i], r.positions[i], i
		for ; j > 0 && keys[j-1] > key; j-- {
			keys[j], r.positions[j] = keys[j-1], r.positions[j-1]
		}
		keys[j], r.positions[j] = key, position
	}
}
