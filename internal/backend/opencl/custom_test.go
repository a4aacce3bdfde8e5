package opencl_test

import (
	"bytes"
	"slices"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

const userSource = `
typedef struct { int a, b; } pair;
kernel void mirror(global unsigned char *a, constant float4 *unused, local uchar *tile, short add) {
	size_t i = get_local_id(0), n = get_local_size(0);
	tile[i] = a[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	a[get_global_id(0)] = tile[n - 1 - i] + add;
}
kernel void by_struct(pair p) {}
`

func TestCustomKernel(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		mirror, err := d.Build(userSource, "mirror")
		must(t, err)
		want := []backend.Param{
			{Name: "a", Spelling: "uchar*", Type: dtype.Uint8, Lanes: 1, Space: backend.Global},
			{Name: "unused", Spelling: "float4*", Type: dtype.Float32, Lanes: 4, Space: backend.Global, Const: true},
			{Name: "tile", Spelling: "uchar*", Type: dtype.Uint8, Lanes: 1, Space: backend.Local},
			{Name: "add", Spelling: "short", Type: dtype.Int16, Lanes: 1},
		}
		if !slices.Equal(mirror.Params(), want) {
			t.Errorf("got parameters %+v, want %+v", mirror.Params(), want)
		}

		m := alloc(t, d, 4, backend.Plain)
		args := func(localBytes int) []backend.Arg {
			return []backend.Arg{{Memory: m}, {}, {LocalBytes: localBytes}, {Value: dtype.FromInt(dtype.Int16, 10)}}
		}
		for _, bad := range []struct {
			global, local []int
			args          []backend.Arg
			text          string
		}{
			{one, nil, nil, "takes 4 arguments, not 0"},
			{nil, nil, args(2), "1 to 3 dimensions"},
			{[]int{1, 1, 1, 1}, nil, args(2), "1 to 3 dimensions"},
			{[]int{-4}, nil, args(2), "must be positive"},
			{[]int{4}, []int{2, 2}, args(2), "differ in dimensions"},
			{[]int{4}, []int{3}, args(2), "does not divide"},
			{[]int{4}, []int{0}, args(2), "does not divide"},
			{[]int{512, 512}, []int{512, 512}, args(2), "over the limit"},
			{[]int{1 << 32, 1 << 32}, nil, args(2), "work-groups"},
			{one, nil, args(0), "at least one byte"},
			{one, nil, args(1 << 40), "local memory are over the limit"},
		} {
			wantError(t, mirror.Run(bad.global, bad.local, bad.args), errs.ErrValue, bad.text)
		}

		must(t, d.Upload(m, 0, []byte{1, 2, 3, 4}))
		must(t, mirror.Run([]int{4}, []int{2}, args(2)))
		if got := download(t, d, m, 0, 4); !bytes.Equal(got, []byte{12, 11, 14, 13}) {
			t.Errorf("got %v", got)
		}

		byStruct, err := d.Build(userSource, "by_struct")
		must(t, err)
		wantError(t, byStruct.Run(one, nil, []backend.Arg{{}}), errs.ErrUnsupported, "pair")
	})
}

func TestCustomKernelThatDoesNotBuild(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		for _, bad := range []struct{ source, name, text string }{
			{userSource, "absent", "by_struct"},
			{userSource, "", "mirror"},
			{userSource, "mirror\x00x", "NUL"},
			{" ", "f", "empty"},
			{"kernel void f() { undeclared_name = 1; }", "f", "undeclared_name"},
		} {
			_, err := d.Build(bad.source, bad.name)
			wantError(t, err, errs.ErrBuild, bad.text)
		}
	})
}
