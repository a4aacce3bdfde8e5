package pickle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A value is nil, an int (a bool is 0 or 1), or one of these.
type (
	text   []byte // in UTF-8
	blob   []byte
	tuple  []any
	global string // module.name
	// call is a REDUCE and its BUILD, which are recorded and never run.
	call struct {
		function global
		args     tuple
		state    any
	}
)

// An array's pickle has about 100 opcodes, and up to two more for each axis.
const maxOpcodes = 1000

// An argument is a line, or else has a width in bytes, or else has its length
// in front, in as many bytes as the width's negation.
const line = math.MaxInt

// widths has the opcodes that take an argument, of those that arrays use.
var widths = map[byte]int{
	0x80: 1, 0x95: 8, 'K': 1, 'M': 2, 'J': 4, 0x8a: -1, 'q': 1, 'r': 4, 'h': 1, 'j': 4,
	0x8c: -1, 'X': -4, 0x8d: -8, 'C': -1, 'B': -4, 0x8e: -8, 0x96: -8, 'U': -1, 'T': -4,
	'I': line, 'L': line, 'V': line, 'S': line, 'c': line, 'p': line, 'g': line,
}

// machine is the pickle virtual machine, for the opcodes that arrays use.
type machine struct {
	r     io.Reader
	stack []any
	marks []int
	memo  map[int]any
}

// parse reads one pickle, and leaves r just past it.
func parse(r io.Reader) (value any, err error) {
	// Protocol 0 is read a byte at a time, which needs a buffer to be fast.
	if seeker, ok := r.(io.Seeker); ok {
		if _, unseekable := seeker.Seek(0, io.SeekCurrent); unseekable == nil {
			buffered := bufio.NewReader(r)
			defer func() {
				if err == nil {
					_, err = seeker.Seek(-int64(buffered.Buffered()), io.SeekCurrent)
				}
			}()
			r = buffered
		}
	}
	m := machine{r: r, memo: map[int]any{}}
	for count := range maxOpcodes {
		var arg []byte
		opcode, err := m.readByte()
		if err == nil {
			arg, err = m.argument(widths[opcode])
		} else if count == 0 {
			return nil, err
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil, damaged("it ends early")
		case err == nil && opcode == '.' && len(m.stack) == 1:
			return m.stack[0], nil
		case err == nil:
			err = m.step(opcode, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, notAnArray("it exceeds the limit of %d opcodes", maxOpcodes)
}

func (m *machine) readByte() (byte, error) {
	if r, ok := m.r.(io.ByteReader); ok {
		return r.ReadByte()
	}
	var one [1]byte
	_, err := io.ReadFull(m.r, one[:])
	return one[0], err
}

// read takes memory only as data arrives, so a forged length costs nothing.
func (m *machine) read(length uint64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(m.r, int64(min(length, math.MaxInt64))))
	if err == nil && uint64(len(data)) < length {
		err = io.EOF
	}
	return data, err
}

func (m *machine) argument(width int) (arg []byte, err error) {
	switch {
	case width == line:
		for {
			b, err := m.readByte()
			if err != nil || b == '\n' {
				return arg, err
			}
			arg = append(arg, b)
		}
	case width < 0:
		if arg, err = m.read(uint64(-width)); err != nil {
			return nil, err
		}
		return m.read(unsigned(arg))
	}
	return m.read(uint64(width))
}

func unsigned(littleEndian []byte) uint64 {
	var word [8]byte
	copy(word[:], littleEndian)
	return binary.LittleEndian.Uint64(word[:])
}

// pop returns the top n values, or false if there are fewer above the mark.
func (m *machine) pop(n int) (tuple, bool) {
	start := len(m.stack) - n
	if start < 0 || len(m.marks) > 0 && start < m.marks[len(m.marks)-1] {
		return make(tuple, n), false
	}
	top := slices.Clone(m.stack[start:])
	m.stack = m.stack[:start]
	return top, true
}

func (m *machine) step(opcode byte, arg []byte) (err error) {
	var value any
	var top tuple
	number, ok := int(unsigned(arg)), true
	if strings.IndexByte("ILpg", opcode) >= 0 {
		number, err = strconv.Atoi(string(bytes.TrimSuffix(arg, []byte("L"))))
		ok = err == nil
	}
	switch opcode {
	case 0x80: // PROTO
		if number > 5 {
			return notAnArray("protocol %d is unknown", number)
		}
		return nil
	case 0x95, 0x98: // FRAME, READONLY_BUFFER
		return nil
	case '(': // MARK
		m.marks = append(m.marks, len(m.stack))
		return nil
	case 'N': // NONE
	case 0x88: // NEWTRUE
		value = 1
	case 0x89, 'K', 'M', 'I', 'L': // NEWFALSE, BININT1, BININT2, INT, LONG
		value = number
	case 'J', 0x8a: // BININT, LONG1
		padding := 64 - 8*min(len(arg), 8)
		value, ok = number<<padding>>padding, len(arg) <= 8
	case 0x8c, 'X', 0x8d: // the BINUNICODEs
		value = text(arg)
	case 'C', 'B', 0x8e, 0x96, 'U', 'T': // the BINBYTES, BYTEARRAY8, and Python 2's BINSTRINGs
		value = blob(arg)
	case 'V': // UNICODE
		value, ok = unescapeText(arg)
	case 'S': // Python 2's STRING
		value, ok = unquote(string(arg))
	case 'c': // GLOBAL
		name, err := m.argument(line)
		value, ok = global(string(arg)+"."+string(name)), err == nil
	case 0x93: // STACK_GLOBAL
		top, ok = m.pop(2)
		value = global(stringOf(top[0]) + "." + stringOf(top[1]))
	case ')': // EMPTY_TUPLE
		value = tuple{}
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		value, ok = m.pop(int(opcode - 0x84))
	case 't': // TUPLE
		if last := len(m.marks) - 1; last >= 0 {
			value, _ = m.pop(len(m.stack) - m.marks[last])
			m.marks = m.marks[:last]
		}
		ok = value != nil
	case 'R': // REDUCE
		top, _ = m.pop(2)
		function, isGlobal := top[0].(global)
		args, isTuple := top[1].(tuple)
		value, ok = &call{function: function, args: args}, isGlobal && isTuple
	case 'b': // BUILD
		top, _ = m.pop(2)
		if c, isCall := top[0].(*call); isCall {
			c.state, value = top[1], c
		}
		ok = value != nil
	case 'p', 'q', 'r', 0x94: // the PUTs, MEMOIZE
		if opcode == 0x94 {
			number = len(m.memo)
		}
		top, ok = m.pop(1)
		value, m.memo[number] = top[0], top[0]
	case 'g', 'h', 'j': // the GETs
		value, ok = m.memo[number]
	case 0x97: // NEXT_BUFFER
		return notAnArray("its data is out of band: pickle it with no buffer_callback")
	case '}', 'd', ']', 'l':
		return notAnArray("it holds a dict or a list, as a container or an array's attributes do: pickle a plain array")
	default:
		return notAnArray("it has the opcode %q", opcode)
	}
	if !ok {
		return damaged("the opcode %q has the wrong operands", opcode)
	}
	m.stack = append(m.stack, value)
	return nil
}

// unescapeText decodes Python's raw-unicode-escape: Latin-1, with \uXXXX.
func unescapeText(escaped []byte) (decoded text, ok bool) {
	for ; len(escaped) > 0; escaped = escaped[1:] {
		r := rune(escaped[0])
		if bytes.HasPrefix(escaped, []byte(`\u`)) {
			code, err := strconv.ParseUint(string(escaped[2:min(6, len(escaped))]), 16, 16)
			if err != nil || len(escaped) < 6 {
				return nil, false
			}
			r, escaped = rune(code), escaped[5:]
		}
		decoded = utf8.AppendRune(decoded, r)
	}
	return decoded, true
}

// unquote decodes the repr of a Python 2 string.
func unquote(quoted string) (decoded blob, ok bool) {
	if len(quoted) < 2 || quoted[0] != quoted[len(quoted)-1] {
		return nil, false
	}
	for rest := quoted[1 : len(quoted)-1]; rest != ""; {
		r, multibyte, tail, err := strconv.UnquoteChar(rest, quoted[0])
		if err != nil || multibyte {
			return nil, false
		}
		decoded, rest = append(decoded, byte(r)), tail
	}
	return decoded, true
}
