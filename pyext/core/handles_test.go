package main

import (
	"sync"
	"testing"
)

type tally struct{ releases int }

func (t *tally) Release() { t.releases++ }

func TestHandlesAreDistinctAndReused(t *testing.T) {
	const workers = 4
	table := newHandleTable(make([]releaser, 1))
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for range 500 {
				object := new(tally)
				handle := table.add(object)
				if handle < 1 || handle > workers || table.array(handle) != nil {
					t.Errorf("handle %d is out of range, or stands for an array", handle)
				}
				if table.release(handle); object.releases != 1 {
					t.Errorf("handle %d released its object %d times", handle, object.releases)
				}
			}
		})
	}
	running.Wait()
}
