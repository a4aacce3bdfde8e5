// Package pcg is NumPy's PCG64: a 128-bit linear congruential generator with the
// XSL-RR output. It jumps ahead in logarithmic time, so each worker of a device
// can start at its own place in the one stream.
package pcg

import "math/bits"

// Uint128 wraps as the other unsigned integers do.
type Uint128 struct{ High, Low uint64 }

func (a Uint128) plus(b Uint128) Uint128 {
	low, carry := bits.Add64(a.Low, b.Low, 0)
	return Uint128{a.High + b.High + carry, low}
}

func (a Uint128) times(b Uint128) Uint128 {
	high, low := bits.Mul64(a.Low, b.Low)
	return Uint128{high + a.High*b.Low + a.Low*b.High, low}
}

const multiplierHigh, multiplierLow = 0x2360ed051fc65da4, 0x4385df649fccf645

// Stream is a place in a sequence of words. Increment is odd, and chooses the sequence.
type Stream struct{ State, Increment Uint128 }

// Jump takes a state some steps on.
type Jump struct{ Multiplier, Increment Uint128 }

func (j Jump) from(state Uint128) Uint128 { return state.times(j.Multiplier).plus(j.Increment) }

func (j Jump) then(next Jump) Jump {
	return Jump{j.Multiplier.times(next.Multiplier), next.from(j.Increment)}
}

// Jump composes steps by repeated squaring.
func (s Stream) Jump(steps int) Jump {
	total := Jump{Multiplier: Uint128{Low: 1}}
	for power := (Jump{Uint128{multiplierHigh, multiplierLow}, s.Increment}); steps > 0; steps >>= 1 {
		if steps&1 == 1 {
			total = total.then(power)
		}
		power = power.then(power)
	}
	return total
}

// Skip returns the stream that follows some words.
func (s Stream) Skip(words int) Stream { return Stream{s.Jump(words).from(s.State), s.Increment} }

// Fill writes the next words. Two states take turns, since each waits on its own multiplication.
func (s Stream) Fill(words []uint64) {
	one := Jump{Uint128{multiplierHigh, multiplierLow}, s.Increment}
	two, first := one.then(one), one.from(s.State)
	second := one.from(first)
	for ; len(words) >= 2; words = words[2:] {
		words[0], words[1] = first.output(), second.output()
		first, second = first.times(two.Multiplier).plus(two.Increment), second.times(two.Multiplier).plus(two.Increment)
	}
	if len(words) > 0 {
		words[0] = first.output()
	}
}

func (a Uint128) output() uint64 { return bits.RotateLeft64(a.High^a.Low, -int(a.High>>58)) }
