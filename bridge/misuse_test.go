package bridge_test

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"image"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
)

// functions lists what reflection cannot. A few stand for all that repeat a method.
var functions = map[string]any{
	"Add": bridge.Add, "Less": bridge.Less, "Pow": bridge.Pow, "Where": bridge.Where,
	"StartProfile": func() { bridge.StartProfile().Stop() }, "ReadStats": bridge.ReadStats, "ResetPeak": bridge.ResetPeak,
	"EmptyPool": bridge.EmptyPool, "Synchronize": bridge.Synchronize,
	"CPU": bridge.CPU, "DefaultDevice": bridge.DefaultDevice, "Devices": bridge.Devices,
	"FindDevice": bridge.FindDevice, "OpenCLError": bridge.OpenCLError, "CUDADevices": bridge.CUDADevices,
	"All": bridge.All, "Span": bridge.Span, "DTypeOf": bridge.DTypeOf[int],
	"Concat": bridge.Concat, "Stack": bridge.Stack, "Evaluate": bridge.Evaluate, "Parallel": bridge.Parallel,
	"FromSlice": bridge.FromSlice[float32], "FromSliceOn": bridge.FromSliceOn[float32],
	"ToSlice": bridge.ToSlice[float32], "Item": bridge.Item[float32], "View": bridge.View[float32],
	"Einsum": bridge.Einsum, "EinsumWithPath": bridge.EinsumWithPath,
	"VectorNorm": bridge.VectorNorm, "MatrixNorm": bridge.MatrixNorm,
	"FFT": bridge.FFT, "IFFT": bridge.IFFT, "RFFT": bridge.RFFT, "IRFFT": bridge.IRFFT,
	"LU": bridge.LU, "Cholesky": bridge.Cholesky, "Solve": bridge.Solve, "SolveTriangular": bridge.SolveTriangular,
	"Inv": bridge.Inv, "Det": bridge.Det, "LogDet": bridge.LogDet,
	"QR": bridge.QR, "SVD": bridge.SVD, "SVDValues": bridge.SVDValues, "Eigh": bridge.Eigh, "EighValues": bridge.EighValues,
	"Eig": bridge.Eig, "EigValues": bridge.EigValues, "NuclearNorm": bridge.NuclearNorm, "MatrixRank": bridge.MatrixRank, "Pinv": bridge.Pinv,
	"Histogram": bridge.Histogram, "HistogramND": bridge.HistogramND, "WeightedHistogram": bridge.WeightedHistogram,
	"Digitize": bridge.Digitize, "Quantiles": bridge.Quantiles, "NaNQuantiles": bridge.NaNQuantiles,
	"Covariance": bridge.Covariance, "WeightedCovariance": bridge.WeightedCovariance, "CorrCoef": bridge.CorrCoef,
	"Interp": bridge.Interp, "Convolve": bridge.Convolve, "Correlate": bridge.Correlate,
	"GaussianFilter": bridge.GaussianFilter, "GaussianLaplace": bridge.GaussianLaplace, "GaussianGradientMagnitude": bridge.GaussianGradientMagnitude,
	"UniformFilter": bridge.UniformFilter, "Sobel": bridge.Sobel, "Prewitt": bridge.Prewitt, "Laplace": bridge.Laplace,
	"MapCoordinates": bridge.MapCoordinates, "Shift": bridge.Shift, "Zoom": bridge.Zoom, "Rotate": bridge.Rotate,
	"SplineFilter": bridge.SplineFilter, "BinaryStructure": bridge.BinaryStructure,
	"SumLabels": bridge.SumLabels, "MeanLabels": bridge.MeanLabels, "CenterOfMass": bridge.CenterOfMass,
	"NewGenerator": bridge.NewGenerator,
	"FromMatrix":   bridge.FromMatrix, "ToDense": bridge.ToDense,
	"Load": bridge.Load, "LoadFile": bridge.LoadFile, "LoadArchive": bridge.LoadArchive,
	"LoadPickle": bridge.LoadPickle, "SavePickle": bridge.SavePickle, "SaveNumPyPickle": bridge.SaveNumPyPickle,
	"At": bridge.At[float32], "Wrap": bridge.Wrap[float32], "MapFile": bridge.MapFile, "CreateMappedFile": bridge.CreateMappedFile,
	"FromImage": bridge.FromImage, "ToImage": bridge.ToImage,
	"Save": bridge.Save, "SaveFile": bridge.SaveFile, "SaveArchive": bridge.SaveArchive,
}

var sentinels = []error{
	bridge.ErrShape, bridge.ErrAxis, bridge.ErrIndex, bridge.ErrDType, bridge.ErrValue, bridge.ErrOverflow, bridge.ErrSingular,
	bridge.ErrReadOnly, bridge.ErrReleased, bridge.ErrDevice, bridge.ErrUnsupported, bridge.ErrOutOfMemory,
	bridge.ErrFormat, bridge.ErrSharing, bridge.ErrBuild, io.EOF, fs.ErrNotExist, syscall.EFBIG,
}

// readOnHost take small arrays from any device.
var readOnHost = map[string]any{
	"CorrelateND": bridge.CorrelateND, "ConvolveND": bridge.ConvolveND, "CorrelateAlong": bridge.CorrelateAlong, "ConvolveAlong": bridge.ConvolveAlong,
	"MinimumFilter": bridge.MinimumFilter, "MaximumFilter": bridge.MaximumFilter, "AffineTransform": bridge.AffineTransform,
	"MedianFilter": bridge.MedianFilter, "RankFilter": bridge.RankFilter, "PercentileFilter": bridge.PercentileFilter,
	"GreyErosion": bridge.GreyErosion, "GreyDilation": bridge.GreyDilation, "GreyOpening": bridge.GreyOpening, "GreyClosing": bridge.GreyClosing,
	"BinaryErosion": bridge.BinaryErosion, "BinaryDilation": bridge.BinaryDilation,
	"BinaryFillHoles": bridge.BinaryFillHoles, "BinaryOpening": bridge.BinaryOpening, "BinaryClosing": bridge.BinaryClosing,
	"Label": func(a *bridge.Array, structure optionalArray) (*bridge.Array, int, error) {
		return bridge.Label(a, structure)
	},
}

// optionalArray may be nil.
type optionalArray *bridge.Array

func init() { maps.Copy(functions, readOnHost) }

func publicAPI() map[string]reflect.Value {
	api := map[string]reflect.Value{}
	for name, f := range functions {
		api[name] = reflect.ValueOf(f)
	}
	for _, receiver := range []any{&bridge.Array{}, cpu, &bridge.Scope{}, &bridge.Kernel{}, bridge.Spec{}, bridge.Slice{}, bridge.Reducer{}, &bridge.Generator{}} {
		typ := reflect.TypeOf(receiver)
		for method := range typ.Methods() {
			api[strings.TrimLeft(typ.String(), "*")[len("bridge."):]+"."+method.Name] = method.Func
		}
	}
	delete(api, "Array.Format") // only package fmt can call it
	return api
}

func TestMisuseCoversEveryFunction(t *testing.T) {
	api := publicAPI()
	paths, err := filepath.Glob("*.go")
	must(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		must(t, err)
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() &&
				functions[f.Name.Name] == nil && !api["Array."+f.Name.Name].IsValid() {
				t.Errorf("%s: add %s to the table of functions", path, f.Name)
			}
		}
	}
}

// A twin has the fields of its internal type, and would show any that were exported,
// unless a method has its name.
func TestOpaqueTypesShowNoFields(t *testing.T) {
	for _, opaque := range []any{&bridge.Array{}, cpu, &bridge.Scope{}, &bridge.Kernel{}, &bridge.Slice{}, &bridge.Reducer{}} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(opaque).Elem()) {
			if _, hidden := reflect.TypeOf(opaque).MethodByName(field.Name); field.IsExported() && !hidden {
				t.Errorf("%T shows the field %s", opaque, field.Name)
			}
		}
	}
}

// trial is one call with arguments drawn at random.
type trial struct {
	*rand.Rand
	scope bridge.Scope
	loose []*bridge.Array // arguments and results
	// invalid is set once an argument is an array that no call may accept.
	invalid bool
	devices map[*bridge.Device]bool
	spelled string // the arguments
}

func pick[T any](c *trial, choices ...T) T { return choices[c.IntN(len(choices))] }

func (c *trial) integer() int {
	if c.IntN(3) > 0 {
		return pick(c, 0, 0, 1, 1, 2, 3, -1, -2)
	}
	return pick(c, 6, 65, -7, 1<<45, -1<<45, 1<<62, math.MaxInt, math.MinInt)
}

func (c *trial) integers() []int {
	list := pick(c, nil, []int{}, make([]int, 1), make([]int, 1), make([]int, 2), make([]int, 3))
	for i := range list {
		list[i] = c.integer()
	}
	if c.IntN(30) == 0 {
		return slices.Repeat([]int{1}, 65)
	}
	return list
}

func (c *trial) dtype() bridge.DType {
	return pick(c, bridge.Bool, bridge.Int8, bridge.Uint64, bridge.Float16, bridge.Float32, bridge.Complex128, 0, 200)
}

func (c *trial) device() *bridge.Device {
	return pick(c, cpu, cpu, cpu, cpu.WithoutFP64(), nil, &bridge.Device{})
}

func (c *trial) array() *bridge.Array {
	if c.IntN(6) == 0 {
		c.invalid = true
		released := cpu.Ones(bridge.Float32, 2, 3)
		released.Release()
		c.loose = append(c.loose, pick(c, nil, &bridge.Array{}, cpu.Empty(bridge.Float32, -1), released))
		return c.loose[len(c.loose)-1] // decoding may give it memory
	}
	d := cpu
	if c.IntN(10) == 0 {
		d = cpu.WithoutFP64()
	}
	c.devices[d] = true
	shape := pick(c, nil, []int{1}, []int{3}, []int{3}, []int{0}, []int{2, 3}, []int{3, 3}, []int{2, 0}, []int{0, 3},
		[]int{2, 1, 3}, slices.Repeat([]int{1}, 64))
	t := pick(c, bridge.Float32, bridge.Float32, bridge.Int64, bridge.Int64, bridge.Bool, bridge.Uint8, bridge.Uint64,
		bridge.Float16, bridge.Complex64)
	a := c.scope.Own(d.Full(pick(c, 0, 1, 100), t, shape...))
	switch c.IntN(6) {
	case 0:
		a = a.Flip().Transpose()
	case 1:
		a = a.BroadcastTo(shape...)
	case 2:
		a = a.Add(a)
	}
	// Outside the scope, so that it does not sweep up what a call leaks.
	c.loose = append(c.loose, c.scope.Keep(a))
	return a
}

func (c *trial) optionalArray() *bridge.Array {
	wasInvalid := c.invalid
	a := c.array()
	if a == nil {
		c.invalid = wasInvalid
	}
	return a
}

func (c *trial) slice() bridge.Slice {
	return pick(c, bridge.All(), bridge.Span(c.integer(), c.integer()), bridge.All().By(c.integer()),
		bridge.Span(c.integer(), c.integer()).By(c.integer()))
}

func (c *trial) operand() any {
	if c.IntN(2) == 0 {
		return c.array()
	}
	return pick[any](c, c.integer(), c.integer(), c.slice(), bridge.NewAxis, bridge.Ellipsis, bridge.Marker(9), true, 2.5,
		math.NaN(), math.Inf(-1), 1i, uint64(math.MaxUint64), new(big.Int).Lsh(big.NewInt(1), 2000), (*big.Int)(nil),
		nil, "text", []int{1})
}

func (c *trial) argument(typ reflect.Type) reflect.Value {
	v := reflect.New(typ).Elem()
	switch p := v.Addr().Interface().(type) {
	case **bridge.Array:
		*p = c.array()
	case **bridge.Device:
		*p = c.device()
	case **bridge.Scope:
		*p = pick(c, &c.scope, nil)
	case **bridge.Kernel:
		*p = pick(c, &bridge.Kernel{}, nil)
	case **bridge.Generator:
		*p = pick(c, bridge.NewGenerator(cpu, 1), bridge.NewGenerator(cpu, 2), bridge.NewGenerator(c.device(), 3), &bridge.Generator{})
	case *bridge.FFTOptions:
		*p = bridge.FFTOptions{Axes: c.integers(), Lengths: pick(c, nil, c.integers()), Norm: bridge.FFTNorm(c.IntN(4))}
	case *bridge.FilterOptions, *bridge.Window, *bridge.Gaussian, *bridge.BinaryOptions, *bridge.SplineOptions, *bridge.Rotation, *bridge.Regions:
		for field, value := range v.Fields() {
			if c.IntN(3) > 0 {
				continue
			} else if field.Type == reflect.TypeFor[*bridge.Array]() {
				value.Set(reflect.ValueOf(c.optionalArray()))
			} else {
				value.Set(c.argument(field.Type))
			}
		}
	case *optionalArray:
		*p = c.optionalArray()
	case **bridge.DType:
		*p = new(c.dtype())
	case *bridge.Border:
		*p = bridge.Border(c.IntN(8))
	case *bridge.Triangle:
		*p = bridge.Triangle(c.IntN(5))
	case *int64:
		*p = int64(c.integer())
	case *uint64:
		*p = uint64(c.integer())
	case *bridge.DType:
		*p = c.dtype()
	case *bridge.Slice:
		*p = c.slice()
	case *bridge.Spec:
		*p = bridge.Spec{
			Device: c.device(), DType: c.dtype(), Shape: c.integers(),
			Order: pick(c, nil, c.integers()), Memory: pick(c, bridge.DeviceMemory, bridge.HostMemory, 3),
		}
	case *any:
		*p = c.operand()
	case *int:
		*p = c.integer()
	case *[]int:
		*p = c.integers()
	case *float64:
		*p = pick(c, 0, 1, -1, 1e300, math.NaN())
	case *complex128:
		*p = pick(c, 0, -1, 1e308, 1i, complex(math.NaN(), 0))
	case *string:
		*p = pick(c, "", "cpu", "missing/file", "file", "...", "...,...", "...i,i...")
	case *[]float32:
		*p = pick(c, nil, counting[float32](6))
	case *[]byte:
		*p = pick(c, nil, []byte("1:2"), []byte(`{"dtype":"int8","shape":[1],"data":[1]}`))
	case *bridge.PadMode:
		*p = bridge.PadMode(c.IntN(5))
	case *bridge.QuantileMethod:
		*p = bridge.QuantileMethod(c.IntN(14))
	case *bridge.Overlap:
		*p = bridge.Overlap(c.IntN(4))
	case *bridge.Padding:
		*p = bridge.Padding{Before: c.integer(), After: c.integer()}
	case *[]any, *[]*bridge.Array, *[]bridge.Padding, *[]bridge.Border, *[]float64, *[][]int:
		for range c.IntN(4) {
			v.Set(reflect.Append(v, c.argument(typ.Elem())))
		}
	case *map[string]*bridge.Array:
		*p = map[string]*bridge.Array{"x": c.array()}
	case *io.Reader:
		*p = pick[io.Reader](c, nil, strings.NewReader(""), strings.NewReader("text"))
	case *io.Writer:
		*p = pick[io.Writer](c, nil, new(bytes.Buffer))
	case *mat.Matrix:
		*p = pick[mat.Matrix](c, nil, (*mat.Dense)(nil), &mat.Dense{}, mat.NewDense(2, 3, nil).T())
	case *image.Image:
		*p = pick[image.Image](c, nil, (*image.Gray)(nil), &image.RGBA{}, image.White, image.NewCMYK(image.Rect(1, 1, 3, 4)))
	case *bridge.MapMode:
		*p = bridge.MapMode(c.IntN(4))
	case *bridge.Reducer:
		*p = c.array().KeepDims()
	case *func(*bridge.Array, ...int) *bridge.Array:
		*p = pick(c, nil, (*bridge.Array).Sum)
	case *func(int):
		*p = pick(c, nil, func(int) { panic(bridge.ErrValue) })
	default:
		v.SetBool(c.IntN(2) == 0)
	}
	return v
}

// run makes the call, and says what was wrong with its outcome.
func (c *trial) run(name string, f reflect.Value) (fault error) {
	var args []reflect.Value
	for typ := range f.Type().Ins() {
		args = append(args, c.argument(typ))
		c.spelled += fmt.Sprintf(" %v", args[len(args)-1])
	}
	defer errs.Recover(&fault)
	invoke := f.Call
	if f.Type().IsVariadic() {
		invoke = f.CallSlice
	}
	reports, err := c.outcome(invoke(args))
	mayMix := slices.Contains([]string{"Evaluate", "Array.Index", "Array.SetIndex"}, name) || readOnHost[name] != nil
	switch {
	case name == "Parallel" && errors.Is(err, bridge.ErrPanic):
	case err != nil && !slices.ContainsFunc(sentinels, func(s error) bool { return errors.Is(err, s) }):
		return fmt.Errorf("the error matches no sentinel: %w", err)
	case err == nil && reports && c.invalid && !strings.HasPrefix(name, "Array.Unmarshal"):
		return errors.New("an invalid array was accepted")
	case err == nil && reports && len(c.devices) > 1 && !mayMix:
		return errors.New("arrays on different devices were accepted")
	}
	return nil
}

// outcome evaluates a call's results, and reports whether they could carry an error.
func (c *trial) outcome(results []reflect.Value) (reports bool, err error) {
	var arrays []*bridge.Array
	for _, result := range results {
		switch v := result.Interface().(type) {
		case *bridge.Array:
			arrays = append(arrays, v)
		case []*bridge.Array:
			arrays = append(arrays, v...)
		case bridge.Uniques:
			arrays = append(arrays, v.Values, v.Indices, v.Inverse, v.Counts)
		case map[string]*bridge.Array:
			arrays = slices.AppendSeq(arrays, maps.Values(v))
		case error:
			err = v
		}
		reports = reports || result.Type() == reflect.TypeFor[error]() || arrays != nil
	}
	c.loose = append(c.loose, arrays...)
	if err == nil {
		err = bridge.Evaluate(arrays...)
	}
	return reports, err
}

func (c *trial) release() {
	c.scope.Release()
	for _, a := range c.loose {
		a.Release()
	}
}

// Whatever it is given, a call neither panics nor leaks, and any error is ours.
func TestMisuse(t *testing.T) {
	t.Chdir(t.TempDir())
	trials, seed := 40, uint64(1)
	if stress {
		trials, seed = 1000, uint64(os.Getpid())
	}
	collect()
	for name, f := range publicAPI() {
		random := rand.New(rand.NewPCG(seed, 0))
		for range trials * f.Type().NumIn() {
			c := trial{Rand: random, devices: map[*bridge.Device]bool{}}
			before := backend.LiveBuffers.Value()
			fault := c.run(name, f)
			c.release()
			if fault == nil && backend.LiveBuffers.Value() > before {
				fault = errors.New("a buffer leaked")
			}
			if fault != nil {
				t.Errorf("seed %d: %s%s: %v", seed, name, c.spelled, fault)
				break
			}
		}
	}
}
