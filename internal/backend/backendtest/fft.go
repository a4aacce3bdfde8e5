package backendtest

import (
	"fmt"
	"math"
	"math/cmplx"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func testFFT(r *rig) {
	all := []dtype.DType{dtype.Complex64, dtype.Complex128}
	r.eachType(all, all[:1], func(r *rig, t dtype.DType) {
		for i, shape := range [][3]int{{1, 2, 1}, {3, 16, 5}, {2, 1024, 1}, {1, 8 * 3 * 5, 3}, {2, 13 * 13, 1}} {
			r.run(fmt.Sprint(shape), func(r *rig) {
				r.checkFFT(backend.FFT{Type: t, Outer: shape[0], Length: shape[1], Inner: shape[2], Inverse: i%2 == 1, Scale: 0.25})
			})
		}
	})
}

// checkFFT compares a transform with the sums that define it.
func (r *rig) checkFFT(request backend.FFT) {
	r.Helper()
	t, n, inner := request.Type, request.Length, request.Inner
	count := request.Outer * n * inner
	in, out := r.denseInput(t, count, r.between(t, -4, 4)), r.denseOutput(t, count)
	request.Scratch, request.Out, request.In = r.scratch, out.dense(), in.dense()
	r.launches(func() error { return request.Run(r.backend) })
	step := -2 * math.Pi / float64(n)
	if request.Inverse {
		step = -step
	}
	for i := range count {
		k, sum := i/inner%n, 0i
		for j := range n {
			sum += number(t, in.at(guard+i+(j-k)*inner)) * cmplx.Rect(request.Scale, step*float64(j*k%n))
		}
		out.set(guard+i, dtype.FromComplex(t, sum))
	}
	tolerance := map[dtype.DType]float64{dtype.Complex64: 2e-6, dtype.Complex128: 1e-14}[t] * math.Sqrt(float64(n))
	r.verify(within(tolerance), out, in)
}
