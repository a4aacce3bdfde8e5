package dtype

import (
	"fmt"
	"strings"
	"testing"
)

// The tables hold NumPy's answers. Their columns follow All, and their cells
// name a type by its kind and size, as dtype.str does.
const (
	// numpy.promote_types, with a row for each of All
	promotions = `
	b1  i1  i2  i4  i8  u1  u2  u4  u8  f2  f4  f8  c8  c16
	i1  i1  i2  i4  i8  i2  i4  i8  f8  f2  f4  f8  c8  c16
	i2  i2  i2  i4  i8  i2  i4  i8  f8  f4  f4  f8  c8  c16
	i4  i4  i4  i4  i8  i4  i4  i8  f8  f8  f8  f8  c16 c16
	i8  i8  i8  i8  i8  i8  i8  i8  f8  f8  f8  f8  c16 c16
	u1  i2  i2  i4  i8  u1  u2  u4  u8  f2  f4  f8  c8  c16
	u2  i4  i4  i4  i8  u2  u2  u4  u8  f4  f4  f8  c8  c16
	u4  i8  i8  i8  i8  u4  u4  u4  u8  f8  f8  f8  c16 c16
	u8  f8  f8  f8  f8  u8  u8  u8  u8  f8  f8  f8  c16 c16
	f2  f2  f4  f8  f8  f2  f4  f8  f8  f2  f4  f8  c8  c16
	f4  f4  f4  f8  f8  f4  f4  f8  f8  f4  f4  f8  c8  c16
	f8  f8  f8  f8  f8  f8  f8  f8  f8  f8  f8  f8  c16 c16
	c8  c8  c8  c16 c16 c8  c8  c16 c16 c8  c8  c16 c8  c16
	c16 c16 c16 c16 c16 c16 c16 c16 c16 c16 c16 c16 c16 c16`
	// numpy.result_type, with rows for True, 1, 1.0 and 1j
	weakPromotions = `
	b1  i1  i2  i4  i8  u1  u2  u4  u8  f2  f4  f8  c8  c16
	i8  i1  i2  i4  i8  u1  u2  u4  u8  f2  f4  f8  c8  c16
	f8  f8  f8  f8  f8  f8  f8  f8  f8  f2  f4  f8  c8  c16
	c16 c16 c16 c16 c16 c16 c16 c16 c16 c8  c8  c16 c8  c16`
	// numpy.can_cast(row, column, "same_kind")
	sameKindCasts = `
	y y y y y y y y y y y y y y
	. y y y y . . . . y y y y y
	. y y y y . . . . y y y y y
	. y y y y . . . . y y y y y
	. y y y y . . . . y y y y y
	. y y y y y y y y y y y y y
	. y y y y y y y y y y y y y
	. y y y y y y y y y y y y y
	. y y y y y y y y y y y y y
	. . . . . . . . . y y y y y
	. . . . . . . . . y y y y y
	. . . . . . . . . y y y y y
	. . . . . . . . . . . . y y
	. . . . . . . . . . . . y y`
	// the dtype of numpy.sin
	floatings = `
	f2 f2 f4 f8 f8 f2 f4 f8 f8 f2 f4 f8 c8 c16`
)

func code(t DType) string {
	return fmt.Sprint(map[Kind]string{Boolean: "b", Unsigned: "u", Signed: "i", Float: "f", Complex: "c"}[t.Kind()], t.Size())
}

func checkTable[Row any](t *testing.T, table string, rows []Row, cell func(Row, DType) string) {
	t.Helper()
	want := strings.Fields(table)
	for i, row := range rows {
		for j, column := range All {
			if got := cell(row, column); got != want[i*len(All)+j] {
				t.Errorf("%v with %v gives %s, want %s", row, column, got, want[i*len(All)+j])
			}
		}
	}
}

func TestPromote(t *testing.T) {
	checkTable(t, promotions, All, func(a, b DType) string { return code(Promote(a, b)) })
	for _, a := range All {
		if Promote(None, a) != a || Promote(a, None) != a {
			t.Errorf("None changes %v", a)
		}
	}
}

func TestPromoteWeak(t *testing.T) {
	checkTable(t, weakPromotions, []Kind{Boolean, Signed, Float, Complex},
		func(weak Kind, a DType) string { return code(PromoteWeak(a, weak)) })
	for weak, want := range map[Kind]DType{Boolean: Bool, Signed: Int64, Float: Float64, Complex: Complex128} {
		if got := PromoteWeak(None, weak); got != want {
			t.Errorf("a lone scalar becomes %v, want %v", got, want)
		}
	}
}

func TestSameKind(t *testing.T) {
	checkTable(t, sameKindCasts, All, func(from, to DType) string {
		if SameKind(from, to) {
			return "y"
		}
		return "."
	})
}

func TestFloating(t *testing.T) {
	checkTable(t, floatings, []string{"sin"}, func(_ string, a DType) string { return code(Floating(a)) })
}
