package zoo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"ndbridge/bridge"
)

type Colour int

const (
	Red Colour = iota
	Green
	// Huge is beyond any Go integer.
	Huge     = 1 << 100
	Third    = 1.0 / 3
	Greeting = "a \"quote\"\n"
	Yes      = true
	Turn     = 1 - 2i
	Freezing = Celsius(0)
)

func After(c Colour) Colour { return c + 1 }

var (
	// Level is read when asked for.
	Level  = 1
	Origin Point
)

func Raise() int { Level++; return Level }

// Everything has only exported fields.
type Everything struct {
	Nil, Empty, Numbers []float32
	Text                string
	When                time.Time
	Any                 []any
	Shape               Shape
	Optional            *int
	ByPoint             map[Point][2]Colour
	Names               Names
	Binary              Binary
	Weights             *bridge.Array
	Callback            func()
}

func NewEverything() *Everything {
	return &Everything{
		Empty: []float32{}, Numbers: []float32{1, 2}, Text: "not \xff UTF-8", When: time.Unix(1, 23).UTC(),
		Any:   []any{int8(1), Green, Point{1, 2}, &Point{3, 4}, [][]uint16{{1}}, map[string]int{"a": 1}, nil},
		Shape: &Box{Size: Point{2, 3}}, Optional: new(7), ByPoint: map[Point][2]Colour{{1, 2}: {Green}},
		Names: Names{"x"}, Binary: Binary{9},
	}
}

func Equal(a, b any) bool { return reflect.DeepEqual(a, b) }
func TypeOf(v any) string { return fmt.Sprintf("%T", v) }
func Echo(v any) any      { return v }

func Containers(words []string, points []Point, triple [3]int, table map[string][]map[int]bool) (
	[]string, []Point, [3]int, map[string][]map[int]bool,
) {
	return words, points, triple, table
}

func Anonymous(v struct{ A []string }) struct{ A []string } { return v }

func Nils(p *Box, l []string, m map[int]int, f func(), s Shape, n *int) (
	*Box, []string, map[int]int, func(), Shape, *int,
) {
	return p, l, m, f, s, n
}

func Increment(n *int) { *n++ }

func Ring() any {
	ring := []any{nil}
	ring[0] = ring
	return ring
}

func DoubleRows(rows [][]float64) (addresses []uintptr, same [][]float64) {
	for _, row := range rows {
		addresses = append(addresses, uintptr(unsafe.Pointer(unsafe.SliceData(row))))
		for i := range row {
			row[i] *= 2
		}
	}
	return addresses, rows
}

func Peek(x bridge.ReadOnly[float64]) (address uintptr, first float64) {
	return uintptr(unsafe.Pointer(&x[0])), x[0]
}

func CountTrue(x []bool) (count int) {
	for i, b := range x {
		if b == x[0] {
			count++
		}
		x[i] = b && i != len(x)-1
	}
	return count
}

func Median(x ...float64) float64 {
	if len(x) == 0 {
		return math.NaN()
	}
	slices.Sort(x)
	return x[len(x)/2]
}

type Number interface {
	~int32 | ~int64 | ~float32 | ~float64
}

func Scale[T Number](x []T, by T) string {
	for i := range x {
		x[i] *= by
	}
	return fmt.Sprintf("%T", by)
}

func Most[S ~[]E, E cmp.Ordered](x S) E { return slices.Max(x) }
func Areas[S Shape](s S) float64        { return s.Area() }
func Unsafe(p unsafe.Pointer)           {}

type Stack[T any] struct{ Items []T }

func (s *Stack[T]) Push(v T)   { s.Items = append(s.Items, v) }
func NewStack() *Stack[string] { return &Stack[string]{} }

func Later(t time.Time, by time.Duration) (time.Time, time.Duration) { return t.Add(by), by }

// ErrMissing says that something is not there.
var ErrMissing = errors.New("missing")
var ErrOther = errors.New("other")

// ParseError says where.
type ParseError struct {
	Line int
	Err  error
}

func (e *ParseError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *ParseError) Unwrap() error { return e.Err }

func Parse() error             { return fmt.Errorf("parse: %w", &ParseError{3, ErrMissing}) }
func PanicMissing()            { panic(ErrMissing) }
func IsMissing(err error) bool { return errors.Is(err, ErrMissing) }

func Partial() (string, int, error) { return "half", 2, ErrOther }
