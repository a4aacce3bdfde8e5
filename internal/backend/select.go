package backend

// Selector is a backend in the host's memory, where copying whole runs of elements is
// faster than a gather or a scatter that has a position for each. It is also a Compactor.
type Selector interface {
	TakeRuns(TakeRuns) error
	MoveMasked(MoveMasked) error
}

// TakeRuns fills Out with Count runs of Length elements, which start at Count int64
// Offsets past the start of Source.
type TakeRuns struct {
	Size                 int // of an element
	Out, Source, Offsets Dense
	Count, Length        int
}

// MoveMasked copies the elements of Whole under a mask of Length bytes to the Count
// elements of Packed. Those for which the mask has too few true bytes become zero.
type MoveMasked struct {
	Size                int // of an element
	Mask, Whole, Packed Dense
	Length, Count       int
	// Unpacks reverses the copy, which Ctrl-C then does not stop.
	Unpacks bool
}

// Run needs a Selector.
func (r TakeRuns) Run(b Backend) error { return require(b, Selector.TakeRuns, r) }

// Run needs a Selector.
func (r MoveMasked) Run(b Backend) error { return require(b, Selector.MoveMasked, r) }
