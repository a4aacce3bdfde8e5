package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	"ndbridge/internal/errs"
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

func isSpace(c byte) bool { return strings.IndexByte(" \t\f\r\n", c) >= 0 }

// skipBlank consumes what Python allows between tokens.
func (s *scanner) skipBlank() {
	for s.span(isSpace); s.cut("\\\n") || s.cut("\\\r\n") || s.skipComment(); {
		s.span(isSpace)
	}
}

func (s *scanner) skipComment() bool {
	found := s.cut("#")
	s.span(func(c byte) bool { return found && c != '\n' && c != '\r' && c != 0 })
	return found
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(c byte) bool { return isDigit(c) || c == '_' || 'a' <= c|' ' && c|' ' <= 'z' }

func (s *scanner) cut(prefix string) (found bool) {
	s.rest, found = bytes.CutPrefix(s.rest, []byte(prefix))
	return found
}

// accept consumes a token if it comes next.
func (s *scanner) accept(token string) bool {
	s.skipBlank()
	return s.cut(token)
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
		switch key {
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
	if s.skipBlank(); len(s.rest) > 0 {
		s.expected("only padding")
	}
	return values
}

// quoted returns the text of a string, which may be written as several.
func (s *scanner) quoted() string {
	var text strings.Builder
	if !s.appendString(&text) {
		s.expected("a string")
	}
	for s.appendString(&text) {
	}
	return text.String()
}

func (s *scanner) appendString(text *strings.Builder) bool {
	s.skipBlank()
	start := *s
	raw := s.cut("r") || s.cut("R")
	_ = raw || s.cut("u") || s.cut("U")
	for _, quote := range [...]string{`'''`, `"""`, `'`, `"`} {
		if !s.cut(quote) {
			continue
		}
		for s.err == nil && !s.cut(quote) {
			text.WriteRune(s.character(raw, quote[0]))
		}
		return s.err == nil
	}
	*s = start
	return false
}

// character consumes one character of a string, or its escape.
func (s *scanner) character(raw bool, quote byte) rune {
	const longestEscape = len(`\U00000000`)
	next := string(s.rest[:min(len(s.rest), longestEscape)])
	c, _, tail, err := strconv.UnquoteChar(next, quote)
	// No key or dtype has any of the others, which could confuse npyio.
	if err != nil || c < ' ' || c > '|' || c == '\'' || raw && next[0] == '\\' {
		s.expected("a closing quote")
		return 0
	}
	s.rest = s.rest[len(next)-len(tail):]
	return c
}

func (s *scanner) descr() []byte {
	if s.accept("[") || s.accept("(") || s.accept("{") {
		s.fail("%w in .npy header: it is structured", errs.ErrForeignDType)
	}
	return []byte("'" + s.quoted() + "'")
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

// extent returns an integer in decimal. Go spells integers as Python does, but
// for the octal 010.
func (s *scanner) extent() []byte {
	negative := !s.accept("+") && s.accept("-")
	s.skipBlank()
	digits := string(s.span(func(c byte) bool { return isWord(c) && c != 'L' }))
	n, err := strconv.ParseInt(digits, 0, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		s.fail("malformed .npy header: expected an integer in shape at %.20q", digits)
	case negative && n != 0:
		s.fail("negative extent -%.20s in .npy header", digits)
	case n != 0 && digits[0] == '0' && (isDigit(digits[1]) || digits[1] == '_'):
		s.fail("malformed .npy header: extent %.20s has a leading zero", digits)
	case err != nil:
		s.fail("an extent in .npy header is too big: it exceeds the limit of 2**63 - 1")
	}
	s.accept("L") // Python 2's mark of a long integer
	return strconv.AppendInt(nil, n, 10)
}
