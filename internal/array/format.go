package array //bridge:export

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
)

// As in NumPy, an array beyond this size shows only the ends of each axis.
const (
	mostShown = 1000
	edgeItems = 3
)

// Format implements [fmt.Formatter]. %v, %s and %q print [Array.String], and so
// read nothing. %+v and the verbs for numbers, such as %d and %6.2f, print the
// elements as fmt prints nested slices. Beyond 1,000 elements, "..." stands for
// all but the ends of each axis.
func (a *Array) Format(f fmt.State, verb rune) {
	format := fmt.FormatString(f, verb)
	switch {
	case verb == 's' || verb == 'q' || verb == 'v' && !f.Flag('+') && !f.Flag('#'):
		fmt.Fprintf(f, format, a.String())
	case a.Err() != nil:
		fmt.Fprint(f, a.String())
	case a.Size() == 0:
		fmt.Fprint(f, "[]")
	default:
		fmt.Fprint(f, a.summary(format))
	}
}

func (a *Array) summary(format string) string {
	shown, elements, err := a.edges()
	if err != nil {
		return Failed(err).String()
	}
	var out strings.Builder
	var write func(axis int)
	write = func(axis int) {
		if axis == len(shown) {
			fmt.Fprintf(&out, format, goValue(a.DType(), elements))
			elements = elements[a.DType().Size():]
			return
		}
		out.WriteByte('[')
		for i := range shown[axis] {
			if i > 0 {
				out.WriteByte(' ')
			}
			write(axis + 1)
			if shown[axis] < a.view.Shape[axis] && i == (shown[axis]-1)/2 {
				out.WriteString(" ...")
			}
		}
		out.WriteByte(']')
	}
	write(0)
	return out.String()
}

// edges reads, in one transfer, the elements that are shown, and counts them
// along each axis.
func (a *Array) edges() (shown []int, elements []byte, err error) {
	shown, count := a.Shape(), 1
	l := layout.Layout{Offset: a.view.Offset}
	for axis, extent := range slices.Backward(a.view.Shape) {
		shape, strides := []int{extent}, []int{a.view.Strides[axis]}
		if a.Size() > mostShown && extent > 2*edgeItems {
			shape, strides = []int{2, edgeItems}, []int{(extent - edgeItems) * strides[0], strides[0]}
		}
		// With many axes, even the ends are too many: the first ones show one item.
		if extent == 1 || count*layout.Size(shape) > 2*mostShown {
			shape, strides = nil, nil
		}
		shown[axis] = layout.Size(shape)
		l.Shape, l.Strides, count = append(shape, l.Shape...), append(strides, l.Strides...), count*shown[axis]
	}
	ends := a.WithLayout(l)
	defer ends.Release()
	elements = make([]byte, ends.bytes())
	return shown, elements, ends.ReadInto(elements)
}

// goValue decodes the first element, as a type that fmt prints at t's precision.
func goValue(t DType, elements []byte) any {
	var bits dtype.Bits
	copy(bits.Bytes(t), elements)
	switch v := bits.Value(t); t {
	case Float16, Float32:
		return float32(v.(float64))
	case Complex64:
		return complex64(v.(complex128))
	default:
		return v
	}
}

// LogValue implements [slog.LogValuer]. It gives the device, and the dtype,
// shape and data of [Array.MarshalJSON], so a JSON log can be read back. Beyond
// 1,000 elements, a summary as %+v prints it takes the place of the data.
func (a *Array) LogValue() slog.Value {
	content, err := slog.Attr{}, a.Err()
	if err == nil && a.Size() > mostShown {
		content = slog.String("summary", a.summary("%v"))
	} else if err == nil {
		var data json.RawMessage
		data, err = a.jsonElements()
		content = slog.Any("data", data)
	}
	if err != nil {
		return slog.GroupValue(slog.String("error", err.Error()))
	}
	return slog.GroupValue(slog.String("device", a.device.String()), slog.String("dtype", a.DType().String()),
		slog.Any("shape", append([]int{}, a.view.Shape...)), content)
}
