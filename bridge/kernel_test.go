package bridge_test

import (
	"testing"

	"ndbridge/bridge"
)

func TestKernel(t *testing.T) {
	d, s := openCL(t), scoped(t)
	axpy, err := d.Compile(`kernel void axpy(global int *y, global const int *x, int k) {
		y[get_global_id(0)] += k * x[get_global_id(0)];
	}`, "axpy")
	must(t, err)
	y, x := s.Own(bridge.FromSliceOn(d, counting[int32](4))), s.Own(bridge.FromSliceOn(d, []int32{1, 2}))
	earlier, two := y.Negative(), []int{2}

	must(t, axpy.Run(two, y, x.BroadcastTo(2), 10))
	must(t, axpy.RunInGroups(two, []int{1}, y.Index(bridge.Span(2, 4)), x, 100))
	want(t, y, []int32{10, 21, 102, 203})
	want(t, earlier, []int32{0, -1, -2, -3})

	wantError(t, axpy.Run(two, y, x), bridge.ErrDType, "3 arguments")
	wantError(t, axpy.Run(two, y, x.Reinterpret(bridge.Float32), 1), bridge.ErrDType, "argument 1")
	wantError(t, axpy.Run(two, y, x, 0.5), bridge.ErrDType, "integer")
	wantError(t, axpy.Run(two, y, x, 1<<40), bridge.ErrOverflow, "int32")
	wantError(t, axpy.Run(two, y.BroadcastTo(4), x, 1), bridge.ErrReadOnly, "const")
	wantError(t, axpy.Run(two, y, x.To(cpu), 1), bridge.ErrDevice, "different devices")
	wantError(t, axpy.Run(two, y, (*bridge.Array)(nil), 1), bridge.ErrValue, "nil")
	wantError(t, axpy.Run([]int{-1}, y, x, 1), bridge.ErrValue, "")
	wantError(t, axpy.Run(nil, y, x, 1), bridge.ErrValue, "")
	want(t, y, []int32{10, 21, 102, 203})

	wantError(t, second(d.Compile("kernel void f() { undeclared(); oops }", "f")), bridge.ErrBuild, "oops")
}
