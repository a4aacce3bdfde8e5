package bridge_test

import (
	"math"
	"reflect"
	"testing"

	"ndbridge/bridge"
)

func TestAt(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		a := scoped(t).Own(bridge.FromSliceOn(d, counting[int32](6), 2, 3)).Flip(1).Transpose()
		for index, expected := range map[[2]int]int32{{0, 0}: 2, {2, 1}: 3, {-3, -1}: 5} {
			if got, err := bridge.At[int32](a, index[:]...); got != expected || err != nil {
				t.Errorf("at %v: got %d, and %v", index, got, err)
			}
		}
		_, err := bridge.At[int32](a, 0, 2)
		wantError(t, err, bridge.ErrIndex, "out of bounds for axis 1")
		_, err = bridge.At[int32](a, 0)
		wantError(t, err, bridge.ErrIndex, "2-dimensional")
		_, err = bridge.At[int64](a, 0, 0)
		wantError(t, err, bridge.ErrDType, "int32")
	})
}

func TestRowsAreViews(t *testing.T) {
	s := scoped(t)
	vector := s.Own(cpu.Zeros(bridge.Int64, 4))
	for i, element := range vector.Rows() {
		if must(t, element.Assign(i+1)); i == 2 {
			break
		}
	}
	want(t, vector, []int64{1, 2, 3, 0})
	for _, a := range []*bridge.Array{vector.Sum(), vector.Reshape(3)} {
		var failures []error
		for _, row := range a.Rows() {
			failures = append(failures, row.Err())
		}
		if len(failures) != 1 {
			t.Fatalf("%v has the rows %v", a, failures)
		}
		wantError(t, failures[0], bridge.ErrShape, "")
	}
}

func TestEachReductionKeepsItsAxes(t *testing.T) {
	a := scoped(t).Own(bridge.FromSlice(counting[float64](24), 2, 3, 4))
	for method := range reflect.TypeFor[bridge.Reducer]().Methods() {
		keeping, ok := method.Func.Interface().(func(bridge.Reducer, ...int) *bridge.Array)
		if !ok {
			continue
		}
		dropping := reflect.ValueOf(a).MethodByName(method.Name).Interface().(func(...int) *bridge.Array)
		for _, c := range []struct{ axes, shape []int }{{nil, []int{1, 1, 1}}, {[]int{-1, 0}, []int{1, 3, 1}}, {[]int{}, a.Shape()}} {
			wantSame(t, keeping(a.KeepDims(), c.axes...), dropping(c.axes...).Reshape(c.shape...))
		}
		wantError(t, keeping(a.KeepDims(), 3).Err(), bridge.ErrAxis, "")
	}
}

func TestSpreadsAndSpacings(t *testing.T) {
	a := bridge.FromSlice([]float64{1, 5, 2, 2}, 2, 2)
	want(t, a.PopVar(1), []float64{4, 0})
	want(t, a.SampleStd(1), []float64{math.Sqrt(8), 0})
	want(t, a.Var(1), []float64{3})
	want(t, a.Std(1.5, 1), []float64{4, 0})

	start, stop := float32(1), int8(3)
	want(t, cpu.EvenlySpaced(start, stop, 4, bridge.ExcludeStop, bridge.Float64), []float64{1, 1.5, 2, 2.5})
	want(t, cpu.Linspace(0, 2i, 3, true, bridge.Complex64), []complex64{0, 1i, 2i})
	wantError(t, cpu.EvenlySpaced(0, a, 2, bridge.IncludeStop, bridge.Float64).Err(), bridge.ErrDType, "must be numbers")
}
