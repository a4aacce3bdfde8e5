package imaging

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
)

const (
	labelTime split.Nanos = 2 // for one gap of one element
	// About this many gaps are tried before Ctrl-C is heard.
	labelPiece = 1 << 22
)

// Label joins each element to the earlier ones that it touches, in a forest whose
// roots are the sets' first elements. Then it numbers the roots.
func Label(r backend.Label) error {
	mask, parents := strided.Elements[uint8](r.Mask, r.Length), strided.Elements[int32](r.Out, r.Length)
	piece := max(labelPiece/(len(r.Gaps)+1), 1)
	for from := 0; from < r.Length; from += piece {
		to := min(from+piece, r.Length)
		job := split.Job{Items: 1, Time: labelTime * split.Nanos((to-from)*(len(r.Gaps)+1)), Interruptible: true}
		if err := job.Run(func(_, _, _ int) { join(parents, mask, r.Gaps, from, to) }); err != nil {
			return err
		}
	}
	var count int32
	for i, parent := range parents {
		switch {
		case parent < 0:
			parents[i] = 0
		case int(parent) == i:
			count++
			parents[i] = count
		default:
			parents[i] = parents[parent]
		}
	}
	return nil
}

func join(parents []int32, mask []uint8, gaps []int, from, to int) {
	inRuns := len(gaps) > 0 && gaps[0] == 1
	if inRuns {
		gaps = gaps[1:]
	}
	for i := from; i < to; i++ {
		if mask[i] == 0 {
			parents[i] = -1
			continue
		}
		mine, continues := int32(i), inRuns && i > 0 && mask[i-1] != 0
		if continues {
			mine = parents[i-1]
		}
		parents[i] = mine
		for _, gap := range gaps {
			other := i - gap
			if other < 0 {
				break
			}
			// Two runs that lie side by side were joined where they first met.
			if mask[other] == 0 || continues && other > 0 && mask[other-1] != 0 {
				continue
			}
			a, b := root(parents, mine), root(parents, int32(other))
			mine = min(a, b)
			parents[max(a, b)], parents[i] = mine, mine
		}
	}
}

// root halves the path as it climbs.
func root(parents []int32, i int32) int32 {
	for parents[i] != i {
		parents[i] = parents[parents[i]]
		i = parents[i]
	}
	return i
}
