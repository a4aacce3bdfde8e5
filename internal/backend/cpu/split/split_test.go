package split

import (
	"sync/atomic"
	"testing"
)

func TestRunCoversEachItemOnce(t *testing.T) {
	for _, items := range []int{1, 2, 7, 1000} {
		for _, time := range []Nanos{0, 3 * leastShare, worthWaking, 1e9, 1e30} {
			job, visits := Job{Items: items, Time: time}, make([]atomic.Int32, items)
			err := job.Run(func(worker, from, to int) {
				if worker >= job.Width() {
					t.Errorf("%+v: worker %d is beyond the width", job, worker)
				}
				for i := from; i < to; i++ {
					visits[i].Add(1)
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			for i := range visits {
				if n := visits[i].Load(); n != 1 {
					t.Fatalf("%+v: item %d was visited %d times", job, i, n)
				}
			}
		}
	}
}
