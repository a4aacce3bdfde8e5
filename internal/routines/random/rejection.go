package random

import (
	"ndbridge/internal/array"
	"ndbridge/internal/errs"
)

// mostAttempts only guards against a fault: no proposal is accepted less than a
// fifth of the time.
const mostAttempts = 1000

// attempt is one round of rejection sampling, for the elements that have no value
// yet. An element's words depend only on its key, so that if two devices round a
// comparison differently, no other element changes.
type attempt struct {
	keys       *array.Array
	wordsUsed  uint64
	parameters []*array.Array // each one number, or one for each key
}

// words returns another word for each element, by SplitMix64.
func (a *attempt) words() *array.Array {
	a.wordsUsed++
	z := a.keys.Add(a.wordsUsed * 0x9e3779b97f4a7c15)
	z = z.BitwiseXor(z.BitwiseRightShift(30)).Multiply(uint64(0xbf58476d1ce4e5b9))
	z = z.BitwiseXor(z.BitwiseRightShift(27)).Multiply(uint64(0x94d049bb133111eb))
	return z.BitwiseXor(z.BitwiseRightShift(31))
}

// run lets go of a proposal's steps before they are evaluated, so that few of them are stored.
func (a *attempt) run(propose func(*attempt) (values, rejected *array.Array)) (values, rejected *array.Array) {
	inner := *a
	results := array.ComposeMany("draw", append([]*array.Array{a.keys}, a.parameters...), func(in []*array.Array) []*array.Array {
		inner.keys, inner.parameters = in[0], in[1:]
		values, rejected := propose(&inner)
		return []*array.Array{values, rejected}
	})
	a.wordsUsed = inner.wordsUsed
	return results[0], results[len(results)-1]
}

// untilAccepted repeats a proposal for the elements that it rejects.
func (d *draw) untilAccepted(parameters []*array.Array, propose func(*attempt) (values, rejected *array.Array)) *array.Array {
	a := attempt{keys: d.words(d.size)}
	for _, parameter := range parameters {
		if parameter = d.onDevice(parameter); parameter.Rank() > 0 {
			parameter = parameter.BroadcastTo(d.shape...).Ravel()
		}
		a.parameters = append(a.parameters, parameter)
	}
	var result *array.Array
	positions := a.keys.Iota(d.size)
	for range mostAttempts {
		values, rejected := a.run(propose)
		d.fail(array.Evaluate(values, rejected))
		if result == nil {
			result = values
		} else {
			d.fail(result.SetIndex(values, positions))
		}
		found, err := rejected.Nonzero()
		if d.fail(err); d.err != nil || found[0].Size() == 0 {
			return result.OrFail(d.err)
		}
		positions, a.keys = positions.Take(found[0], 0), a.keys.Take(found[0], 0)
		for i, parameter := range a.parameters {
			if parameter.Rank() > 0 {
				a.parameters[i] = parameter.Take(found[0], 0)
			}
		}
	}
	return array.Invalid(errs.ErrValue, "no value was accepted in %d attempts", mostAttempts)
}
