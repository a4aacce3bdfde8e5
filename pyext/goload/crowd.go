package goload

import (
	"fmt"
	"sync"
	"time"
)

// A callback on a new goroutine takes a thread, even to wait for the GIL, and Go ends
// the process at 10,000 of those. So each waits for a place in a crowd. Every level
// of nesting has its own, or the callbacks that wait would shut out what they wait for.
const (
	placesPerLevel = 64
	// A crowd that nobody leaves may be waiting for one who is outside, who then gets a spare place.
	sparePlaces, crowdPatience = 2048, 2 * time.Millisecond
)

// places holds a token for each that is taken.
type places chan struct{}

type crowd struct {
	door   sync.Mutex // held by the first in line
	places places
}

var (
	spares = make(places, sparePlaces)
	crowds [mostLevels]crowd
)

// joinCrowd gives nil for a callback that runs on its caller's thread.
func joinCrowd(from origin) (places, error) {
	thread, level := thisThread(), 0
	mu.Lock()
	caller, inline := callerOf(from, thread)
	if caller != nil {
		level = len(caller.admitters)
	}
	mu.Unlock()
	if inline {
		return nil, nil
	}
	if level >= mostLevels {
		return nil, fmt.Errorf("callbacks on new goroutines are nested beyond the limit of %d levels", mostLevels)
	}
	return crowds[level].join(), nil
}

func (c *crowd) join() places {
	c.door.Lock()
	defer c.door.Unlock()
	if c.places == nil {
		c.places = make(places, placesPerLevel)
	}
	select {
	case c.places <- struct{}{}:
		return c.places
	case <-time.After(crowdPatience):
	}
	select {
	case c.places <- struct{}{}:
		return c.places
	case spares <- struct{}{}:
		return spares
	}
}

func (p places) leave() {
	if p != nil {
		<-p
	}
}
