package backendtest

import (
	"math"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

type productCase struct {
	name           string
	batch, m, n, k int
	a, b           arrangement
}

func testMatMul(r *rig) {
	all := append([]dtype.DType{dtype.Int32}, summable...)
	r.eachType(all, []dtype.DType{dtype.Int32, dtype.Float32, dtype.Complex128}, func(r *rig, t dtype.DType) {
		cases := []productCase{
			{"one element", 1, 1, 1, 1, contiguous, contiguous},
			{"dot", 1, 1, 1, 20_011, contiguous, spaced},
			{"outer", 1, 67, 33, 1, contiguous, contiguous},
			{"matrix by vector", 1, 131, 1, 257, contiguous, shifted(1)},
			{"vector by matrix", 1, 1, 131, 257, shifted(1), contiguous},
			{"ragged tiles", 1, 33, 65, 17, shifted(1), padded},
			{"A transposed", 1, 33, 18, 35, transposed, contiguous},
			{"B transposed", 1, 18, 33, 35, contiguous, transposed},
			{"no unit stride", 2, 17, 19, 21, reversed, spaced},
			{"many small", 301, 3, 2, 4, contiguous, transposed},
			{"broadcast batch", 3, 17, 9, 20, contiguous, repeated(0)},
			{"broadcast rows and columns", 1, 17, 19, 21, repeated(1), repeated(2)},
		}
		if stress || t == dtype.Float32 {
			cases = append(cases,
				productCase{"whole tiles", 1, 128, 128, 32, contiguous, contiguous},
				productCase{"several tiles", 1, 131, 133, 35, contiguous, contiguous},
				productCase{"deep", 1, 13, 19, 1031, contiguous, contiguous})
		}
		if stress {
			cases = append(cases, productCase{"large", 2, 259, 263, 515, padded, transposed})
		}
		for _, c := range cases {
			r.run(c.name, func(r *rig) { testProduct(r, t, c, r.exact(kernel.Sum, t, c.k)) })
		}
		if t.Is(dtype.Float) {
			// A backend may neither skip zeros nor let its padding meet infinities.
			r.run("zero times infinity", func(r *rig) {
				values := r.mix(r.between(t, -1, 1), r.oneOf(floats(t, math.Inf(1))...), 60)
				testProduct(r, t, productCase{"", 1, 33, 35, 19, contiguous, contiguous}, values)
			})
		}
	})
}

func testProduct(r *rig, t dtype.DType, c productCase, values source) {
	r.skipIfShort(c.batch*c.m*c.n*c.k, 40_000)
	a := r.newView(t, c.a([]int{c.batch, c.m, c.k}), values)
	b := r.newView(t, c.b([]int{c.batch, c.k, c.n}), values)
	out := r.denseOutput(t, c.batch*c.m*c.n)
	r.launches(func() error {
		return backend.MatMul{
			Scratch: r.scratch, Type: t, Out: out.dense(), A: a.operand(), B: b.operand(),
			Batch: c.batch, M: c.m, N: c.n, K: c.k,
		}.Run(r.backend)
	})
	element := func(v view, batch, row, column int) dtype.Bits {
		return v.at(v.layout.Offset + batch*v.layout.Strides[0] + row*v.layout.Strides[1] + column*v.layout.Strides[2])
	}
	for i := range c.batch * c.m * c.n {
		batch, row, column := i/c.n/c.m, i/c.n%c.m, i%c.n
		var total dtype.Bits
		for k := range c.k {
			total = add(t, total, multiply(t, element(a, batch, row, k), element(b, batch, k, column)))
		}
		out.set(guard+i, total)
	}
	r.verify(equal, out, a.buffer, b.buffer)
}
