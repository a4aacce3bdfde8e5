package array //bridge:export

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ndbridge/internal/errs"
	"ndbridge/internal/lazy"
)

// WriteTo is [Save] as an [io.WriterTo]. It leaves the array as it is.
func (a *Array) WriteTo(w io.Writer) (int64, error) {
	if w == nil {
		return 0, Save(nil, a)
	}
	counted := countingWriter{w: w}
	err := Save(&counted, a)
	return counted.bytes, err
}

type countingWriter struct {
	w     io.Writer
	bytes int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.bytes += int64(n)
	return n, err
}

// MarshalBinary returns the array as a .npy file. Package encoding/gob uses it.
func (a *Array) MarshalBinary() ([]byte, error) {
	if err := CheckHostRoom(a.bytes()); err != nil {
		return nil, WithOpName("marshal", err)
	}
	const usualHeaderBytes = 128
	out := bytes.NewBuffer(make([]byte, 0, usualHeaderBytes+24*a.Rank()+a.bytes()))
	if err := Save(out, a); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// UnmarshalBinary makes a the array in a .npy file. A new Array goes to the
// default device. Any other keeps its device and lets go of its old memory, as
// [Array.Release] does, so no other goroutine may be using it. After an error,
// a is as it was.
func (a *Array) UnmarshalBinary(data []byte) error {
	r := bytes.NewReader(data)
	decoded, err := ReadNPY(r, r.Size(), a.Device())
	if err == nil && r.Len() > 0 {
		decoded.Release()
		err = errs.New(ErrFormat, "the .npy data is followed by %d stray bytes", r.Len())
	}
	return a.become(decoded.OrFail(err))
}

// become moves a newly decoded array into a.
func (a *Array) become(decoded *Array) error {
	defer decoded.Release()
	if err := decoded.Err(); err != nil {
		return WithOpName("unmarshal", err)
	}
	if a == nil {
		return errs.New(ErrValue, "unmarshal: the array is nil: use new(bridge.Array)")
	}
	a.Release()
	a.view, a.device, a.err = lazy.Array{}, decoded.device, nil
	err := decoded.view.View(&a.view, decoded.DType(), decoded.view.Layout)
	a.view.SetFlags(decoded.view.Flags())
	return a.finish("unmarshal", a.scope.Load(), err).Err()
}

// MarshalText returns what [Device.String] does.
func (d *Device) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText always fails, since it would make a second *Device for one
// device. Decode a string, and pass it to [FindDevice].
func (d *Device) UnmarshalText(text []byte) error {
	return errs.New(ErrDevice, "cannot decode %.40q into a Device: decode a string, and pass it to FindDevice", text)
}

// String names the kernel and its device.
func (k *Kernel) String() string {
	if k == nil {
		k = new(Kernel)
	}
	return fmt.Sprintf("Kernel(%s, %s)", k.name, k.device)
}

// MarshalText returns what [Kernel.String] does. It has no inverse: to store a
// kernel, store its source.
func (k *Kernel) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// String spells the slice as Python does, such as "1:5" or "::-1".
func (s Slice) String() string {
	spell := func(n int, given bool) string {
		if !given {
			return ""
		}
		return strconv.Itoa(n)
	}
	text := spell(s.start, s.hasStart) + ":" + spell(s.stop, s.hasStop)
	if s.hasStep {
		text += ":" + strconv.Itoa(s.step)
	}
	return text
}

// MarshalText returns what [Slice.String] does.
func (s Slice) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// GobEncode is [Slice.MarshalText], which encoding/gob does not look for.
func (s Slice) GobEncode() ([]byte, error) { return s.MarshalText() }

// GobDecode is [Slice.UnmarshalText].
func (s *Slice) GobDecode(text []byte) error { return s.UnmarshalText(text) }

// UnmarshalText reads start:stop or start:stop:step, of which any number may be
// left out.
func (s *Slice) UnmarshalText(text []byte) error {
	parts, parsed := strings.SplitN(string(text), ":", 3), All()
	for i, part := range parts {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		if len(parts) == 1 || err != nil && strings.TrimSpace(part) != "" {
			return errs.New(ErrFormat, "%.40q is not a slice such as 1:5 or ::-1", text)
		}
		if err == nil {
			parsed = [...]func(int) Slice{parsed.From, parsed.To, parsed.By}[i](n)
		}
	}
	*s = parsed
	return nil
}
