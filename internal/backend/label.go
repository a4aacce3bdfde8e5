package backend

// Label numbers the connected sets among a mask's true elements, as int32, from 1 and
// in the order of their first elements. A false element gets 0.
type Label struct {
	Scratch
	Out, Mask Dense // whose bytes are 0 or 1
	Length    int   // below 2³¹
	// Gaps are the distances at which two elements touch. They are positive, and ascend.
	Gaps []int
}

// Labeler finds connected components.
type Labeler interface{ Label(Label) error }

// Run needs a Labeler.
func (r Label) Run(b Backend) error { return require(b, Labeler.Label, r) }
