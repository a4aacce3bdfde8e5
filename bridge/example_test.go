package bridge_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"log"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"ndbridge/bridge"
)

func Example() {
	x := bridge.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	centred := x.Subtract(x.Mean(0))
	fmt.Println(bridge.ToSlice[float32](centred.Square().Sum(1)))
	// Output: [6.75 6.75] <nil>
}

func ExampleFindDevice() {
	device, err := bridge.FindDevice("gpu")
	if err != nil {
		device = bridge.CPU()
	}
	x := device.Arange(0, 5, 1, bridge.Int32)
	fmt.Println(bridge.ToSlice[int32](x.To(bridge.CPU())))
	// Output: [0 1 2 3 4] <nil>
}

func ExampleArray_Err() {
	x := bridge.FromSlice([]int{1, 2, 3})
	total := x.Add(bridge.FromSlice([]int{1, 2})).Square().Sum()
	fmt.Println(errors.Is(total.Err(), bridge.ErrShape))
	// Output: true
}

func ExampleArray_Index() {
	x := bridge.FromSlice([]int{0, 1, 2, 3, 4, 5}, 2, 3)
	fmt.Println(bridge.ToSlice[int](x.Index(1, bridge.All().By(-1)))) // x[1, ::-1]
	fmt.Println(bridge.ToSlice[int](x.Index(x.Greater(3))))           // x[x > 3]

	if err := x.SetIndex(9, bridge.All(), bridge.Span(0, 2)); err != nil { // x[:, 0:2] = 9
		log.Fatal(err)
	}
	fmt.Println(bridge.ToSlice[int](x))
	// Output:
	// [5 4 3] <nil>
	// [4 5] <nil>
	// [9 9 2 9 9 5] <nil>
}

func ExampleScope() {
	softmax := func(x *bridge.Array) *bridge.Array {
		var scope bridge.Scope
		defer scope.Release()
		x = scope.Use(x)
		weights := x.Subtract(x.Max()).Exp()
		return scope.Keep(weights.Divide(weights.Sum()))
	}

	x := bridge.FromSlice([]float32{7, 7})
	defer x.Release()
	y := softmax(x)
	defer y.Release()
	fmt.Println(bridge.ToSlice[float32](y))
	// Output: [0.5 0.5] <nil>
}

func ExampleView() {
	x := bridge.CPU().Zeros(bridge.Float64, 4)
	defer x.Release() // data is valid until then
	data, err := bridge.View[float64](x)
	if err != nil {
		log.Fatal(err)
	}
	data[2] = 1.5
	fmt.Println(bridge.Item[float64](x.Sum()))
	// Output: 1.5 <nil>
}

func ExampleParallel() {
	collatzSteps := make([]int, 8)
	err := bridge.Parallel(len(collatzSteps), func(i int) {
		for n := i + 1; n != 1; collatzSteps[i]++ {
			if n%2 == 0 {
				n /= 2
			} else {
				n = 3*n + 1
			}
		}
	})
	fmt.Println(collatzSteps, err)
	// Output: [0 1 7 2 5 8 16 3] <nil>
}

func ExampleLoad() {
	var file bytes.Buffer
	if err := bridge.Save(&file, bridge.FromSlice([]int16{1, 2, 3, 4}, 2, 2)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(bridge.Load(&file, bridge.CPU()))
	// Output: Array((2, 2), int16, cpu) <nil>
}

func ExampleArray_MarshalJSON() {
	x := bridge.FromSlice([]float64{1, 0.5, math.NaN(), 4}, 2, 2)
	text, err := json.Marshal(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", text)

	var y *bridge.Array
	if err := json.Unmarshal(text, &y); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %+[1]v %.2[1]f\n", y)
	// Output:
	// {"dtype":"float64","shape":[2,2],"data":[1,0.5,"NaN",4]}
	// Array((2, 2), float64, cpu) [[1 0.5] [NaN 4]] [[1.00 0.50] [NaN 4.00]]
}

func ExampleArray_KeepDims() {
	x := bridge.FromSlice([]float64{1, 3, 10, 30}, 2, 2)
	scores := x.Subtract(x.KeepDims().Mean(1)).Divide(x.KeepDims().PopStd(1))
	fmt.Printf("%g\n", scores)
	// Output: [[-1 1] [-1 1]]
}

func ExampleWrap() {
	data := []int{1, 2, 3, 4}
	x := bridge.Wrap(data, 2, 2)
	for i, row := range x.Rows() {
		if err := row.Assign(row.Add(10 * i)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(data)
	fmt.Println(bridge.At[int](x, -1, 0))
	// Output:
	// [1 2 13 14]
	// 13 <nil>
}

func ExampleMapFile() {
	path := filepath.Join(os.TempDir(), fmt.Sprintf("field-%d.npy", os.Getpid()))
	defer os.Remove(path)
	field, err := bridge.CreateMappedFile(path, bridge.Float32, 3)
	if err != nil {
		log.Fatal(err)
	}
	defer field.Release()
	seen, err := bridge.MapFile(path, bridge.MapReadOnly) // as another process would
	if err != nil {
		log.Fatal(err)
	}
	defer seen.Release()
	if err := field.SetIndex(7, 1); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%g\n", seen)
	// Output: [0 7 0]
}

func ExampleLoadPickle() {
	var stream bytes.Buffer
	if err := bridge.SaveNumPyPickle(&stream, bridge.FromSlice([]int8{1, 2})); err != nil {
		log.Fatal(err)
	}
	x, err := bridge.LoadPickle(&stream, bridge.CPU())
	fmt.Printf("%d %v\n", x, err)
	// Output: [1 2] <nil>
}

func ExampleFromImage() {
	picture := image.NewGray(image.Rect(0, 0, 3, 2))
	negative, err := bridge.ToImage(bridge.Subtract(255, bridge.FromImage(picture, bridge.CPU())))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(negative.Bounds(), negative.At(0, 0))
	// Output: (0,0)-(3,2) {255}
}

func ExampleToDense() {
	x := bridge.FromMatrix(mat.NewDense(2, 2, []float64{1, 2, 3, 4}), bridge.CPU())
	gram, err := bridge.ToDense(x.Transpose().MatMul(x))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Trace(gram))
	// Output: 30
}

// This example has no checked output, since it needs an OpenCL device.
func ExampleDevice_Compile() {
	device, err := bridge.FindDevice("opencl")
	if err != nil {
		log.Fatal(err)
	}
	scale, err := device.Compile(`
		kernel void scale(global float *x, float k) { x[get_global_id(0)] *= k; }`, "scale")
	if err != nil {
		log.Fatal(err)
	}
	x := bridge.FromSliceOn(device, []float32{1, 2, 3})
	if err := scale.Run([]int{x.Size()}, x, 10); err != nil {
		log.Fatal(err)
	}
	fmt.Println(bridge.ToSlice[float32](x))
}

func ExampleSVD() {
	a := bridge.FromSlice([]float64{3, 0, 4, 5}, 2, 2)
	u, values, vh := bridge.SVD(a, bridge.ReducedFactors)
	fmt.Printf("%.3f %.0f\n", values, u.Multiply(values).MatMul(vh).Abs())
	// Output: [6.708 2.236] [[3 0] [4 5]]
}
