package array //bridge:export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// MarshalJSON writes the dtype, the shape, and the elements in row-major order:
//
//	{"dtype":"float32","shape":[2,2],"data":[1,0.5,"NaN","-Infinity"]}
//
// A complex element is a pair, [real,imaginary]. Every value reads back exactly,
// but for a NaN's sign and payload.
func (a *Array) MarshalJSON() ([]byte, error) {
	data, err := a.jsonElements()
	if err != nil {
		return nil, WithOpName("marshal", err)
	}
	shape, _ := json.Marshal(append([]int{}, a.view.Shape...)) // integers always encode
	return slices.Concat(fmt.Appendf(nil, `{"dtype":"%s","shape":%s,"data":`, a.DType(), shape), data, []byte("}")), nil
}

func (a *Array) jsonElements() ([]byte, error) {
	// The text grows as it is written, and is then copied.
	const textPerByte = 8
	if err := CheckHostRoom(textPerByte * min(a.bytes(), math.MaxInt/textPerByte)); err != nil {
		return nil, err
	}
	elements := make([]byte, a.bytes())
	if err := a.ReadInto(elements); err != nil {
		return nil, err
	}
	out, t := []byte("["), a.DType()
	for element := range slices.Chunk(elements, t.Size()) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		var bits dtype.Bits
		copy(bits.Bytes(t), element)
		switch v := bits.Value(t).(type) {
		case bool:
			out = strconv.AppendBool(out, v)
		case int64:
			out = strconv.AppendInt(out, v, 10)
		case uint64:
			out = strconv.AppendUint(out, v, 10)
		case float64:
			out = appendJSONFloat(out, v, t)
		case complex128:
			out = append(appendJSONFloat(append(out, '['), real(v), t), ',')
			out = append(appendJSONFloat(out, imag(v), t), ']')
		}
	}
	return append(out, ']'), nil
}

// floatBits is the width of the Go float that holds t, or each part of it.
func floatBits(t DType) int {
	if dtype.NeedsFP64(t) {
		return 64
	}
	return 32
}

func appendJSONFloat(out []byte, x float64, t DType) []byte {
	switch {
	case math.IsNaN(x):
		return append(out, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(out, `"-Infinity"`...)
	case x == 0 && math.Signbit(x):
		return append(out, "-0.0"...) // Python would read -0 as the integer 0
	}
	return strconv.AppendFloat(out, x, 'g', -1, floatBits(t))
}

// UnmarshalJSON reads what [Array.MarshalJSON] writes, and replaces the array as
// [Array.UnmarshalBinary] does. A number that the dtype cannot hold is an error.
// As is usual, null changes nothing.
func (a *Array) UnmarshalJSON(text []byte) error {
	var object *struct {
		DType string
		Shape shapeList
		Data  json.RawMessage
	}
	if err := json.Unmarshal(text, &object); err != nil {
		return errs.New(ErrFormat, "unmarshal: an array is an object with dtype, shape and data: %v", err)
	}
	if object == nil {
		return nil
	}
	known := slices.IndexFunc(dtype.All, func(t DType) bool { return t.String() == object.DType })
	switch {
	case known < 0:
		return errs.New(ErrFormat, "unmarshal: the dtype %.40q is none of %v", object.DType, dtype.All)
	case object.Shape == nil || !bytes.HasPrefix(object.Data, []byte("[")):
		return errs.New(ErrFormat, "unmarshal: an array needs a list for its shape, and one for its data")
	}
	spec := Spec{Device: a.Device(), DType: dtype.All[known], Shape: object.Shape}
	elements, err := parseElements(object.Data, spec.DType, spec.Shape)
	if err != nil {
		return errs.New(ErrFormat, "unmarshal: %w", err)
	}
	return a.become(spec.FromBytes(elements))
}

// shapeList refuses a long list before decoding it, and a null extent, which
// encoding/json would take for zero.
type shapeList []int

func (s *shapeList) UnmarshalJSON(text []byte) error {
	if bytes.Count(text, []byte(",")) >= layout.MaxRank {
		return fmt.Errorf("the shape exceeds the limit of %d dimensions", layout.MaxRank)
	}
	if bytes.Contains(text, []byte("null")) {
		return errors.New("the shape must be a list of integers")
	}
	return json.Unmarshal(text, (*[]int)(s))
}

// parseElements reads a list that is valid JSON. No element holds a comma, so
// it splits there, which is many times as fast as a json.Decoder.
func parseElements(list []byte, t DType, shape []int) ([]byte, error) {
	size, err := layout.Bytes(shape, t.Size())
	if err != nil {
		return nil, err
	}
	part, items := dtype.Part(t), bytes.TrimSpace(list[1:len(list)-1])
	count, pairs := min(len(items), bytes.Count(items, []byte(","))+1), part != t
	if count != size/part.Size() {
		return nil, fmt.Errorf("shape %s of %s takes %d numbers, but there are %d",
			layout.Format(shape), t, size/part.Size(), count)
	}
	elements := make([]byte, 0, size)
	for i := range count {
		var item []byte
		item, items, _ = bytes.Cut(items, []byte(","))
		number, ok := bytes.TrimSpace(item), true
		if pairs && i%2 == 0 {
			number, ok = bytes.CutPrefix(number, []byte("["))
		} else if pairs {
			number, ok = bytes.CutSuffix(number, []byte("]"))
		}
		bits, fits := parseNumber(bytes.TrimSpace(number), part)
		if !ok || !fits {
			return nil, fmt.Errorf("the data must be a flat list of %s, and element %d has %.40q",
				t, len(elements)/t.Size(), item)
		}
		elements = append(elements, bits.Bytes(part)...)
	}
	return elements, nil
}

func parseNumber(text []byte, t DType) (bits dtype.Bits, fits bool) {
	switch t.Kind() {
	case dtype.Boolean:
		if string(text) == "true" {
			return dtype.FromInt(t, 1), true
		}
		return bits, string(text) == "false"
	case dtype.Signed:
		n, err := strconv.ParseInt(string(text), 10, 8*t.Size())
		return dtype.FromInt(t, n), err == nil
	case dtype.Unsigned:
		n, err := strconv.ParseUint(string(text), 10, 8*t.Size())
		return dtype.FromUint(t, n), err == nil
	}
	if s := string(text); s == `"NaN"` || s == `"Infinity"` || s == `"-Infinity"` {
		text = text[1 : len(text)-1]
	}
	x, err := strconv.ParseFloat(string(text), floatBits(t))
	bits = dtype.FromComplex(t, complex(x, 0))
	overflows := t == Float16 && math.IsInf(bits.Value(t).(float64), 0) != math.IsInf(x, 0)
	return bits, err == nil && !overflows
}

// MarshalText returns the array's JSON, for encoders such as encoding/xml.
func (a *Array) MarshalText() ([]byte, error) { return a.MarshalJSON() }

// UnmarshalText is [Array.UnmarshalJSON].
func (a *Array) UnmarshalText(text []byte) error { return a.UnmarshalJSON(text) }
