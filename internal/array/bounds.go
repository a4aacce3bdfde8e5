package array

import (
	"math"

	"ndbridge/internal/dtype"
	"ndbridge/internal/lazy"
)

// checkedIndices returns a snapshot of some indices into an axis, as int64 values
// that are not negative. It waits for the device only if their range is unknown.
func checkedIndices(indices *Array, axis, extent int) *Array {
	if err := indices.Err(); err != nil {
		return indices
	}
	if !indices.DType().Is(dtype.Integer) {
		return Invalid(ErrIndex, "indices must be integers, not %s", indices.DType())
	}
	if indices.Size() == 0 {
		return indices.AsType(Int64)
	}
	fits := func(b lazy.Bounds) bool { return b.Low >= -extent && b.High < extent }
	if b, known := indices.view.Bounds(); !known || !fits(b) {
		if err := indices.learnBounds(); err != nil {
			return Failed(err)
		}
	}
	// No other thread can change the snapshot, so what holds of it keeps memory safe.
	snapshot := indices.AsType(indices.DType())
	if err := snapshot.Err(); err != nil {
		return snapshot
	}
	b, known := snapshot.view.Bounds()
	if !known || !fits(b) {
		var err error
		if b, err = snapshot.measureBounds(); err != nil {
			return Failed(err)
		}
	}
	if !fits(b) {
		outside := snapshot.Less(-extent).LogicalOr(snapshot.GreaterEqual(extent))
		culprit, err := snapshot.compress(outside).Index(0).value()
		if err != nil {
			return Failed(err)
		}
		return Failed(outOfBounds(culprit, axis, extent))
	}
	if snapshot = snapshot.As(Int64); b.Low < 0 {
		return Where(snapshot.Less(0), snapshot.Add(extent), snapshot)
	}
	return snapshot
}

// learnBounds measures the array's whole storage if that pays, for all its views.
func (a *Array) learnBounds() error {
	l, worth := a.view.WorthMeasuring()
	if !worth {
		return nil
	}
	version, whole := a.view.Version(), a.WithLayout(l)
	b, err := whole.measureBounds()
	if err == nil {
		whole.view.SetBounds(version, b)
	}
	return err
}

// measureBounds reads back the least and the greatest of some integers.
func (a *Array) measureBounds() (lazy.Bounds, error) {
	ends := a.NewEmpty(Int64, 2)
	extremes := []*Array{a.Min(), a.Max()}
	for i, end := range extremes {
		if a.DType() == Uint64 {
			end = end.Minimum(int64(math.MaxInt64))
		}
		if err := ends.SetIndex(end, i); err != nil {
			return lazy.Bounds{}, err
		}
	}
	var found [2]int
	err := ends.ReadInto(BytesOf(found[:]))
	return lazy.Bounds{Low: found[0], High: found[1]}, err
}

// withBounds notes the range of a new array that nothing else can yet write.
func (a *Array) withBounds(low, high int) *Array {
	if a.Err() == nil {
		a.view.SetBounds(a.view.Version(), lazy.Bounds{Low: low, High: high})
	}
	return a
}

// likelyIndices copies an upload of the whole array, if it is worth finding its
// range on the host. No other thread can change the copy before it is sent.
func (a *Array) likelyIndices(src []byte) []int {
	const most = 4096
	if !a.device.info.Queued || a.DType() != Int64 || a.Size() > most || len(src) != a.bytes() {
		return nil
	}
	indices := make([]int, a.Size())
	copy(BytesOf(indices), src)
	return indices
}
