package codegen

import "slices"

// A small launch costs a driver several times what it costs the device. So those
// that a loop repeats are written on a tape, and one kernel runs many of them.

const (
	// tableSize is how many buffers the launches of a batch may use.
	tableSize = 24
	// The tape is an argument. It has whole lines, as many as every driver has room for.
	lineWords = 8
	// In a record's header, the member's number comes first, then these.
	groupsShift, lengthShift = 8, 16
)

// Holder is a Target that keeps a Batch.
type Holder interface {
	// Hold copies a launch to send later, or leaves it to the caller. It takes none if it
	// fails, and the error is that of an earlier one.
	Hold(*Held) (taken bool, err error)
}

// Held is a launch that may wait.
type Held struct {
	// Small says that a bundle may have it: one group could run it in about the time
	// that a driver takes. Any other is the last of its batch.
	Small bool

	variant *variant
	groups  int
	handles []uintptr
	// params lacks its last words, which are padding.
	params  []int64
	padding int
}

func (s *Held) words() int { return 1 + ceilDiv(len(s.handles), wordBytes) + len(s.params) }

// Sender is how a Batch reaches the device, without being sent again on the way.
type Sender interface {
	Load(source string) (Module, error)
	Enqueue(e Entry, group, groups int, args [][]byte) error
}

// Batch is launches that wait. It takes one call at a time.
type Batch struct {
	sender    Sender
	tapeWords int
	demand    *demand

	held []Held
	// params and handles back those of the held launches.
	params  []int64
	handles []uintptr
	table   []uintptr // the distinct handles
	words   int

	tape []int64
	args [][]byte
}

// NewBatches returns empty batches, of which only one may be sent at a time.
func NewBatches(count int, sender Sender, limits Limits) []*Batch {
	words := min(maxTapeWords, (limits.ArgBytes/wordBytes-tableSize-1)/lineWords*lineWords)
	if limits.GPU && limits.LocalBytes < batchLocalBytes {
		words = 0
	}
	words = max(words, 0)
	batches, shared := make([]*Batch, count), new(demand)
	for i := range batches {
		batches[i] = &Batch{
			sender: sender, tapeWords: words, demand: shared,
			table: make([]uintptr, 0, tableSize), tape: make([]int64, 1+words),
		}
	}
	return batches
}

// Empty reports whether nothing waits.
func (b *Batch) Empty() bool { return len(b.held) == 0 }

// Uses reports whether a launch that waits may use a buffer.
func (b *Batch) Uses(handle uintptr) bool { return slices.Contains(b.table, handle) }

// Add copies a launch, if there is room. An empty batch has room for any.
func (b *Batch) Add(s *Held) bool {
	known := len(b.table)
	for _, handle := range s.handles {
		if !slices.Contains(b.table, handle) {
			b.table = append(b.table, handle)
		}
	}
	if !b.Empty() && (len(b.table) > tableSize || b.words+s.words() > b.tapeWords) {
		b.table = b.table[:known]
		return false
	}
	b.words += s.words()
	b.params, b.handles = append(b.params, s.params...), append(b.handles, s.handles...)
	params, handles := b.params[len(b.params)-len(s.params):], b.handles[len(b.handles)-len(s.handles):]
	b.held = append(b.held, Held{s.Small, s.variant, s.groups, handles, params, s.padding})
	return true
}

// Send enqueues the launches in order. After a failure, those that are left still wait.
func (b *Batch) Send() error {
	commands := 0
	for done := 0; done < len(b.held); commands++ {
		sent, err := b.sendFirst(b.held[done:])
		if err != nil {
			b.held = slices.Delete(b.held, 0, done)
			return err
		}
		done += sent
	}
	small := b.held
	if last := len(small) - 1; last >= 0 && !small[last].Small {
		small, commands = small[:last], commands-1
	}
	members := b.demand.note(small, commands-1)
	b.held, b.params, b.handles, b.table, b.words = b.held[:0], b.params[:0], b.handles[:0], b.table[:0], 0
	if members != nil && b.tapeWords > 0 {
		b.build(members)
	}
	return nil
}

// sendFirst sends as many launches as one command can take.
func (b *Batch) sendFirst(held []Held) (sent int, err error) {
	var best *bundle
	for _, candidate := range held[0].variant.bundles {
		if covered := candidate.covers(held); covered > max(sent, 1) {
			best, sent = candidate, covered
		}
	}
	if best == nil {
		return 1, b.sendAlone(&held[0])
	}
	if b.sendTogether(best, held[:sent]) != nil { // a fault of the device shows again
		best.entry = nil
		return b.sendFirst(held)
	}
	return sent, nil
}

func (b *Batch) sendAlone(s *Held) error {
	b.tape = append(b.tape[:0], s.params...)
	b.tape = append(b.tape, make([]int64, s.padding)...)
	b.args = append(appendHandles(b.args[:0], s.handles), bytesOf(b.tape))
	return b.sender.Enqueue(s.variant.entry, s.variant.group, s.groups, b.args)
}

func (b *Batch) sendTogether(with *bundle, held []Held) error {
	tape := append(b.tape[:0], 0)
	for i := range held {
		s := &held[i]
		tape = append(tape, int64(slices.Index(with.members, s.variant)|s.groups<<groupsShift|s.words()<<lengthShift))
		for n, handle := range s.handles {
			if n%wordBytes == 0 {
				tape = append(tape, 0)
			}
			tape[len(tape)-1] |= int64(slices.Index(b.table, handle)) << (n % wordBytes * 8)
		}
		tape = append(tape, s.params...)
	}
	tape[0] = int64(len(tape) - 1)
	table := b.table[:tableSize]
	clear(table[len(b.table):]) // an earlier batch's buffer may have been freed
	b.args = append(appendHandles(b.args[:0], table), bytesOf(tape[:1+b.tapeWords]))
	return b.sender.Enqueue(with.entry, held[0].variant.group, 1, b.args)
}

// build compiles a bundle. If that fails, its members go on running alone.
func (b *Batch) build(members []*variant) {
	built := &bundle{members: members}
	if module, err := b.sender.Load(bundleSource(members, b.tapeWords)); err == nil {
		if entry, err := module.Entry("run"); err == nil && entry.MaxGroup() >= members[0].group {
			built.entry = entry
		}
	}
	for _, v := range members {
		v.bundles = append(v.bundles[max(len(v.bundles)+1-maxBundles, 0):], built)
	}
}
