package bridge_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"ndbridge/bridge"
)

func TestGonumRoundTrips(t *testing.T) {
	s := scoped(t)
	dense := mat.NewDense(3, 4, counting[float64](12))
	for name, m := range map[string]mat.Matrix{
		"dense":       dense,
		"transposed":  dense.T(),
		"top rows":    dense.Slice(0, 2, 0, 4),
		"strided":     dense.Slice(1, 3, 1, 3),
		"many chunks": mat.NewDiagDense(730, counting[float64](730)),
	} {
		back, err := bridge.ToDense(s.Own(bridge.FromMatrix(m, nil)))
		if err != nil || !mat.Equal(back, m) {
			t.Errorf("%s: got %v, or other elements", name, err)
		}
	}
}

func TestToDense(t *testing.T) {
	a := scoped(t).Own(bridge.FromSliceOn(cpu.WithoutFP64(), counting[int32](6), 2, 3))
	got, err := bridge.ToDense(a.Transpose())
	if must(t, err); !mat.Equal(got, mat.NewDense(2, 3, counting[float64](6)).T()) {
		t.Errorf("got %v", mat.Formatted(got))
	}
	wantError(t, second(bridge.ToDense(a.Ravel())), bridge.ErrShape, "matrix")
	wantError(t, second(bridge.ToDense(a.Index(bridge.Span(0, 0)))), bridge.ErrShape, "matrix")
	wantError(t, second(bridge.ToDense(a.AsType(bridge.Complex64))), bridge.ErrDType, "complex64")
}
