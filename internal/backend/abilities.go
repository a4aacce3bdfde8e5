package backend

import (
	"reflect"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// The abilities that a backend may have. To use one, Run its request.
type (
	// Scanner computes running totals.
	Scanner interface{ Scan(Scan) error }
	// Sorter orders rows.
	Sorter interface{ Sort(Sort) error }
	// RankSelector finds elements by rank faster than a sort does. It may decline.
	RankSelector interface {
		SelectRanks(SelectRanks) (done bool, err error)
	}
	// Searcher bisects sorted values.
	Searcher interface{ Search(Search) error }
	// Scatterer stores values at positions.
	Scatterer interface{ Scatter(Scatter) error }
	// Compactor lists a mask's true elements faster than a scan and a scatter do.
	Compactor interface {
		Compact(Compact) (count int, err error)
	}
	// Transformer computes Fourier transforms.
	Transformer interface{ FFT(FFT) error }
	// Randomizer draws random bits.
	Randomizer interface{ RandomWords(RandomWords) error }
	// NormalRandomizer draws normal numbers faster than programs make them of random bits.
	NormalRandomizer interface{ RandomNormals(RandomNormals) error }
	// Tallier counts integers.
	Tallier interface{ Tally(Tally) error }
	// Multiplier has a faster matrix product than a program gives.
	Multiplier interface{ MatMul(MatMul) error }
)

// Batcher is a backend that holds launches back, to start many as one or on another
// thread. The methods of Backend keep their order. Before using an ability, or
// letting other code have a block, call SendBatch, which any goroutine may do.
type Batcher interface{ SendBatch() error }

// Adopter is a backend that takes blocks which other code has allocated.
type Adopter interface {
	// Adopt describes a block. It takes no reference: the owner keeps the block
	// alive, and it is not for Free. A Streamer takes any address within it.
	Adopt(handle uintptr) (Memory, error)
}

// Streamer is a backend that shares its device with other libraries. A Handle is an
// address, and their queues are streams, numbered as DLPack does. Its methods may
// come from any goroutine at any time, and do not wait for the device.
type Streamer interface {
	// Precede makes a stream's later work wait for ours so far.
	Precede(stream int) error
	// Follow makes our later work wait for a stream's so far.
	Follow(stream int) error
	// InOrder reports whether a stream needs neither.
	InOrder(stream int) bool
}

// UnknownStream is any stream to Follow, and none to Precede.
const UnknownStream = -1

// RealTransformer is a backend that may have a quicker way for real signals than an FFT.
type RealTransformer interface {
	TransformsReals() bool
	// RealFFT may decline.
	RealFFT(RealFFT) (done bool, err error)
}

// HalfMultiplier is a Multiplier that takes float16 at some sizes, and sums in float32.
type HalfMultiplier interface {
	MultipliesHalves(batch, m, n, k int) bool
}

// As finds an ability of a backend, or of one that its Unwrap method leads to.
func As[Ability any](b Backend) (Ability, bool) {
	ability, has := b.(Ability)
	if wrapper, wraps := b.(interface{ Unwrap() Backend }); wraps && !has {
		return As[Ability](wrapper.Unwrap())
	}
	return ability, has
}

// require runs a request that no program can stand in for.
func require[Ability, Request any](b Backend, run func(Ability, Request) error, r Request) error {
	if ability, has := As[Ability](b); has {
		return run(ability, r)
	}
	return errs.New(errs.ErrUnsupported, "%s has no %s", b.Info().Name, reflect.TypeFor[Request]().Name())
}

// Run needs a Scanner.
func (r Scan) Run(b Backend) error { return require(b, Scanner.Scan, r) }

// Run needs a Sorter.
func (r Sort) Run(b Backend) error { return require(b, Sorter.Sort, r) }

// Run declines without a RankSelector.
func (r SelectRanks) Run(b Backend) (done bool, err error) {
	if selector, has := As[RankSelector](b); has {
		return selector.SelectRanks(r)
	}
	return false, nil
}

// Run needs a Searcher.
func (r Search) Run(b Backend) error { return require(b, Searcher.Search, r) }

// Run needs a Scatterer.
func (r Scatter) Run(b Backend) error { return require(b, Scatterer.Scatter, r) }

// Run needs a Compactor.
func (r Compact) Run(b Backend) (count int, err error) {
	err = require(b, func(c Compactor, r Compact) (err error) {
		count, err = c.Compact(r)
		return err
	}, r)
	return count, err
}

// Run needs a Transformer.
func (r FFT) Run(b Backend) error { return require(b, Transformer.FFT, r) }

// Run needs a Randomizer.
func (r RandomWords) Run(b Backend) error { return require(b, Randomizer.RandomWords, r) }

// Run needs a NormalRandomizer.
func (r RandomNormals) Run(b Backend) error { return require(b, NormalRandomizer.RandomNormals, r) }

// Run needs a Tallier.
func (r Tally) Run(b Backend) error { return require(b, Tallier.Tally, r) }

// Run uses a Multiplier, or else sums products over (Batch, M, N, K) in a program.
func (r MatMul) Run(b Backend) error {
	if a := r.A.Strides; r.Batch > 1 && r.B.Strides[0] == 0 && (r.M == 1 || a[0] == r.M*a[1]) {
		// Every A meets the same B, so their rows make one tall matrix.
		r.A.Strides = []int{0, a[0] / r.M, a[2]}
		r.Batch, r.M = 1, r.Batch*r.M
	}
	if m, has := As[Multiplier](b); has {
		return m.MatMul(r)
	}
	run := func(p kernel.Program, l Launch) error {
		k, err := b.Prepare(&p)
		if err != nil {
			return err
		}
		l.Scratch, l.Interruptible = r.Scratch, true
		return k.Run(&l)
	}
	sa, sb, strides := r.A.Strides, r.B.Strides, []int{r.M * r.N, r.N, 1}
	r.A.Strides, r.B.Strides = []int{sa[0], sa[1], 0, sa[2]}, []int{sb[0], 0, sb[2], sb[1]}
	out := Operand{r.Out.Memory, r.Out.Offset, strides}
	sum := kernel.Program{Reduction: kernel.Sum, Instrs: []kernel.Instr{
		{Code: kernel.Load, Type: r.Type},
		{Code: kernel.Load, Type: r.Type, Slot: 1},
		{Code: kernel.Apply, Type: r.Type, Op: op.Multiply, Args: [3]kernel.Value{0, 1}},
	}}
	launch := Launch{Shape: []int{r.Batch, r.M, r.N, r.K}, Reduced: 1, Out: out, Inputs: []Operand{r.A, r.B}}
	if r.Type != dtype.Int32 {
		return run(sum, launch)
	}
	// Sum takes only 64-bit integers, whose low halves wrap alike.
	wide, err := r.Pool.Alloc(r.Batch*r.M*r.N*dtype.Int64.Size(), Plain)
	if err != nil {
		return err
	}
	defer r.Pool.Free(wide)
	sum.Instrs = append(sum.Instrs, kernel.Instr{Code: kernel.Cast, Type: dtype.Int64, Args: [3]kernel.Value{2}})
	launch.Out = Operand{wide, 0, strides}
	if err := run(sum, launch); err != nil {
		return err
	}
	narrow := kernel.Program{Instrs: []kernel.Instr{{Code: kernel.Load, Type: dtype.Int64}, {Code: kernel.Cast, Type: r.Type}}}
	return run(narrow, Launch{Shape: launch.Shape[:3], Out: out, Inputs: []Operand{launch.Out}})
}
