package npy

import (
	"bytes"
	"encoding/binary"
	"slices"

	"ndbridge/internal/layout"
)

// headerKeys are the keys of a header, in NumPy's order.
var headerKeys = [...]string{"descr", "fortran_order", "shape"}

// respell turns a header's literal into a whole header with NumPy's key order,
// quotes and commas. npyio finds the values by those, and panics on other
// spellings or misreads them.
func respell(text []byte) ([]byte, error) {
	s := scanner{rest: text}
	values := s.dict()
	if s.err != nil {
		return nil, s.err
	}
	out := append(make([]byte, 0, 2*alignment), magic+"\x02\x00\x00\x00\x00\x00{"...)
	for i, key := range headerKeys {
		if values[i] == nil {
			return nil, formatError(".npy header lacks the key %q", key)
		}
		out = append(append(append(out, '\''), key...), "': "...)
		out = append(append(out, values[i]...), ", "...)
	}
	out = append(out, "}\n"...)
	binary.LittleEndian.PutUint32(out[len(magic)+2:], uint32(len(out)-len(magic)-2-4))
	return out, nil
}

// scanner reads the few Python literals that a header has. Its first error
// sticks, and ends the input.
type scanner struct {
	rest []byte
	err  error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.rest, s.err = nil, formatError(format, args...)
	}
}

func (s *scanner) expected(what string) {
	s.fail("malformed .npy header: expected %s at %.20q", what, bytes.TrimSpace(s.rest))
}

// span consumes the longest run of wanted bytes.
func (s *scanner) span(wanted func(byte) bool) []byte {
	n := 0
	for n < len(s.rest) && wanted(s.rest[n]) {
		n++
	}
	run := s.rest[:n]
	s.rest = s.rest[n:]
	return run
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isPlain leaves out all that could confuse npyio, or need unescaping.
func isPlain(c byte) bool { return ' ' < c && c <= '|' && c != '\'' && c != '"' && c != '\\' }

// accept consumes a token if it comes next.
func (s *scanner) accept(token string) (found bool) {
	s.span(isSpace)
	s.rest, found = bytes.CutPrefix(s.rest, []byte(token))
	return found
}

func (s *scanner) require(token string) {
	if !s.accept(token) {
		s.expected("'" + token + "'")
	}
}

// dict returns the respelled value of each of headerKeys, or nil for one that
// is missing.
func (s *scanner) dict() (values [len(headerKeys)][]byte) {
	s.require("{")
	for s.err == nil && !s.accept("}") {
		key := s.quoted()
		s.require(":")
		switch string(key) {
		case "descr":
			values[0] = s.descr()
		case "fortran_order":
			values[1] = s.boolean()
		case "shape":
			values[2] = s.shape()
		default:
			s.fail("unknown key %.40q in .npy header", key)
		}
		if !s.accept(",") {
			s.require("}")
			break
		}
	}
	if s.span(isSpace); len(s.rest) > 0 {
		s.expected("only padding")
	}
	return values
}

// quoted returns the text of a string.
func (s *scanner) quoted() []byte {
	s.accept("u") // Python 2's mark of a text string
	for _, quote := range [...]string{"'", `"`} {
		if s.accept(quote) {
			text := s.span(isPlain)
			if !bytes.HasPrefix(s.rest, []byte(quote)) {
				s.expected("a closing quote")
			}
			s.accept(quote)
			return text
		}
	}
	s.expected("a string")
	return nil
}

func (s *scanner) descr() []byte {
	if s.accept("[") || s.accept("(") || s.accept("{") {
		s.fail("unsupported structured dtype in .npy header")
	}
	return slices.Concat([]byte("'"), s.quoted(), []byte("'"))
}

func (s *scanner) boolean() []byte {
	for _, word := range [...]string{"False", "True"} {
		if s.accept(word) {
			return []byte(word)
		}
	}
	s.expected("True or False for fortran_order")
	return nil
}

func (s *scanner) shape() []byte {
	if !s.accept("(") {
		s.expected("a tuple for shape")
	}
	out := append(make([]byte, 0, 32), '(')
	for rank := 1; s.err == nil && !s.accept(")"); rank++ {
		if rank > layout.MaxRank {
			s.fail("shape in .npy header exceeds the limit of %d dimensions", layout.MaxRank)
		}
		out = append(append(out, s.extent()...), ',')
		if rank == 1 {
			s.require(",") // (3) is not a tuple.
		} else if !s.accept(",") {
			s.require(")")
			break
		}
	}
	return append(out, ')')
}

func (s *scanner) extent() []byte {
	const maxInt64 = "9223372036854775807"
	negative := s.accept("-")
	digits := s.span(isDigit)
	switch {
	case len(digits) == 0:
		s.expected("an integer in shape")
	case negative:
		s.fail("negative extent -%.20s in .npy header", digits)
	case digits[0] == '0' && len(digits) > 1:
		s.fail("malformed .npy header: extent %.20s has a leading zero", digits)
	case len(digits) > len(maxInt64) || len(digits) == len(maxInt64) && string(digits) > maxInt64:
		s.fail("an extent in .npy header is too big: it exceeds the limit of 2**63 - 1")
	}
	s.accept("L") // Python 2's mark of a long integer
	return digits
}
