package einsum

import (
	"bytes"
	"slices"
	"strings"

	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// A label names an axis. It is a letter or, for an axis that an ellipsis
// covers, a number below [layout.MaxRank].
type label = byte

const labelCount = 128

// equation has a label for each axis of the operands and of the result.
type equation struct {
	inputs [][]label
	output []label
}

func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// spelling is what is written for one array.
type spelling struct {
	before, after string // the ellipsis
	hasEllipsis   bool
}

func spell(text string) (s spelling, err error) {
	s.before, s.after, s.hasEllipsis = strings.Cut(text, "...")
	for _, c := range s.before + s.after {
		if !isLetter(c) {
			return s, errs.New(errs.ErrValue, "subscripts are letters and one ellipsis for each array, and %.80q has %q", text, c)
		}
	}
	return s, nil
}

func (s spelling) labels(covered []label) []label {
	return slices.Concat([]label(s.before), covered, []label(s.after))
}

// parse reads subscripts for operands of the given ranks.
func parse(subscripts string, ranks []int) (e equation, err error) {
	inputs, output, explicit := strings.Cut(strings.ReplaceAll(subscripts, " ", ""), "->")
	if n := strings.Count(inputs, ",") + 1; n != len(ranks) {
		return e, errs.New(errs.ErrValue, "the subscripts describe %d operands, not %d", n, len(ranks))
	}
	spellings, spans := make([]spelling, len(ranks)), make([]int, len(ranks))
	for i, text := range strings.Split(inputs, ",") {
		s, err := spell(text)
		if err != nil {
			return e, err
		}
		spellings[i], spans[i] = s, ranks[i]-len(s.before)-len(s.after)
		if spans[i] < 0 || spans[i] > 0 && !s.hasEllipsis {
			return e, errs.New(errs.ErrShape, "the subscripts %.80q do not fit the %d dimensions of operand %d", text, ranks[i], i)
		}
	}
	covered := make([]label, slices.Max(spans))
	for i := range covered {
		covered[i] = label(i)
	}
	var uses [labelCount]int
	for i, s := range spellings {
		e.inputs = append(e.inputs, s.labels(covered[len(covered)-spans[i]:]))
		for _, l := range e.inputs[i] {
			uses[l]++
		}
	}
	if explicit {
		e.output, err = explicitOutput(output, covered, &uses)
	} else {
		e.output = implicitOutput(covered, &uses)
	}
	if err == nil && len(e.output) > layout.MaxRank {
		err = errs.New(errs.ErrShape, "the result would exceed the limit of %d dimensions", layout.MaxRank)
	}
	return e, err
}

// implicitOutput is the ellipsis, and then the letters that occur once, in order.
func implicitOutput(covered []label, uses *[labelCount]int) []label {
	output := slices.Clone(covered)
	for l, n := range uses {
		if n == 1 && isLetter(rune(l)) {
			output = append(output, label(l))
		}
	}
	return output
}

func explicitOutput(text string, covered []label, uses *[labelCount]int) ([]label, error) {
	s, err := spell(text)
	if err != nil {
		return nil, err
	}
	if len(covered) > 0 && !s.hasEllipsis {
		return nil, errs.New(errs.ErrValue, "the output needs an ellipsis for the %d dimensions that those of the operands cover", len(covered))
	}
	output := s.labels(covered)
	for i, l := range output {
		if uses[l] == 0 {
			return nil, errs.New(errs.ErrValue, "the output's subscript %q is in no operand", l)
		}
		if bytes.IndexByte(output, l) < i {
			return nil, errs.New(errs.ErrValue, "the output repeats the subscript %q", l)
		}
	}
	return output, nil
}
