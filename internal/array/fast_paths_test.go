package array

import (
	"fmt"
	"math"
	"testing"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

func describeWhole(a *Array) string {
	defer a.Release()
	data := make([]byte, a.bytes())
	return fmt.Sprintf("%v %v %v %x", a, a.Strides(), a.ReadInto(data), data)
}

func TestCommonCasesGiveWhatTheGeneralCodeDoes(t *testing.T) {
	var s Scope
	defer s.Release()
	taken := 0
	for _, of := range dtype.All {
		m := s.Own(FromSliceOn(CPU(), []int{0, 1, 2, 3, 5, 7}, 2, 3)).AsType(of)
		operands := []any{
			m, m.Flip(), m.Transpose(), m.Index(1, 1), m.Index(0), m.Index(All(), Span(0, 1)), m.AsType(Int8), m.AsType(Float32), m.Greater(1),
			0, 2, 3, -1, 200, int64(math.MinInt64), 0.5, math.Inf(1), true,
		}
		for o := range op.Count {
			for _, first := range operands {
				for _, second := range operands {
					given := []any{operands[8], first, second}[3-o.Row().Arity:]
					if got := applyUsual(o, given); got != nil {
						taken++
						if got, want := describeWhole(got), describeWhole(applyAny(o, given)); got != want {
							t.Fatalf("%s of %v: got %s, want %s", o, given, got, want)
						}
					}
				}
			}
		}
	}
	if taken == 0 {
		t.Error("no case was common")
	}
}
