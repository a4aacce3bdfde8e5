package nvrtc_test

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/nvrtc"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// compiler compiles for an H100, which need not be here.
func compiler(t *testing.T) *nvrtc.Compiler {
	c, err := nvrtc.New(13000, 90)
	if err != nil && os.Getenv("NDBRIDGE_CUDA_PATH") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTranslate(t *testing.T) {
	for source, want := range map[string]string{
		"return (T)(a, f(b, c));":          "return  T(a, f(b, c));",
		"(T)(f(b, c)) + (T)(x[i, j])":      "(T)(f(b, c)) + (T)(x[i, j])",
		"if (a) (b, c); F(a)(b, c);":       "if (a) (b, c); F(a)(b, c);",
		"__kernel void f(global T *a)":     `extern "C" __global__ void f( T *a)`,
		"local T a[2]; __local T *b = a;":  "__shared__ T a[2];  T *b = a;",
		"void f(local T a[2])":             "void f( T a[2])",
		"constant int a[] = {1}; // local": "__constant__ int a[] = {1}; // local",
		"char new; unsigned char b;":       "signed_char new_; unsigned char b;",
		"z.yx + 1.0f + z.x":                "z.pick(1,0) + 1.0f + z.x",
	} {
		_, got, _ := strings.Cut(nvrtc.Translate(source), "#line 1\n")
		if got = strings.TrimSuffix(got, "\n}\n"); got != want {
			t.Errorf("%s became\n%s, not\n%s", source, got, want)
		}
	}
}

func TestKernelParameters(t *testing.T) {
	const source = `
struct Pair { int a, b; };
template <class T> __global__ void f(const T* __restrict__ a, unsigned char* b, long long n, float2 z, Pair* p, int** q) {}
extern "C" __global__ void none() {}`
	k, err := compiler(t).CompileKernel(source, "f<double>")
	if err != nil {
		t.Fatal(err)
	}
	want := []backend.Param{
		{Spelling: "double*", Type: dtype.Float64, Lanes: 1, Space: backend.Global, Const: true},
		{Spelling: "unsigned char*", Type: dtype.Uint8, Lanes: 1, Space: backend.Global},
		{Spelling: "long", Type: dtype.Int64, Lanes: 1},
		{Spelling: "float2", Type: dtype.Float32, Lanes: 2},
		{Spelling: "(another type)*", Lanes: 1, Space: backend.Global},
		{Spelling: "(another type)*", Lanes: 1, Space: backend.Global},
	}
	if !reflect.DeepEqual(k.Params, want) {
		t.Errorf("got %+v", k.Params)
	}
	if k, err = compiler(t).CompileKernel(source, "none"); err != nil || k.Symbol != "none" || len(k.Params) != 0 {
		t.Errorf("got %+v and %v", k, err)
	}
}

func TestKernelErrorsNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"\n__global__ void f() { oops; }", "f", `kernel.cu(2): error: identifier "oops"`},
		{"__global__ void f() {}", "g", `"g" is undefined`},
		{"__kernel void f(__global float *a) {}", "f", "not OpenCL C"},
		{"__global__ void f() {}\x00", "f", "NUL"},
	} {
		if _, err := compiler(t).CompileKernel(c[0], c[1]); !errors.Is(err, errs.ErrBuild) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %s", c[0], err, c[2])
		}
	}
}

func TestUnknownArchitectures(t *testing.T) {
	compiler(t)
	if _, err := nvrtc.New(13000, 30); !errors.Is(err, errs.ErrUnsupported) {
		t.Errorf("too old a GPU: got %v", err)
	}
	future, err := nvrtc.New(13000, 990)
	if err != nil {
		t.Fatal(err)
	}
	ptx, err := future.CompileOpenCL("#pragma OPENCL FP_CONTRACT OFF\nkernel void f(global float *a) { *a = a[1] * a[2] + a[3] / a[4]; }")
	for _, rounded := range []string{"mul.rn.f32", "add.rn.f32", "div.rn.f32"} {
		if !strings.Contains(string(ptx), rounded) {
			t.Errorf("no %s in %s (%v)", rounded, ptx, err)
		}
	}
}
