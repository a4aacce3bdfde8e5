package algorithms

import (
	_ "embed" // for the kernels
	"fmt"
	"slices"
	"strings"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/layout"
)

//go:embed resample.cl
var resampleSource string

// Resample has a kernel for each set of types and orders, whose loops over the axes unroll.
func (a *Algorithms) Resample(r backend.Resample) error {
	outRank, taps, numbers := len(r.OutShape), 1, []float64{r.Fill}
	if r.Affine != nil {
		numbers = slices.Concat(numbers, r.Affine.Before, r.Affine.After, r.Affine.Matrix)
	} else {
		outRank = 0
	}
	for _, order := range r.Orders {
		taps *= order + 1
	}
	reach := layout.Layout{Shape: r.InShape, Strides: r.In.Strides}
	low, high := reach.Span()
	index := "long"
	if max(high-low, slices.Max(r.InShape)) < 1<<29 { // so that a period fits too
		index = "int"
	}
	name := fmt.Sprint("resample", r.InType, r.PointType, r.Orders, outRank, index)
	return a.run(r.Pool, variant{name, r.Type}, func() source {
		var orders strings.Builder
		for axis, order := range r.Orders {
			fmt.Fprintf(&orders, "(axis) == %d ? %d : ", axis, order)
		}
		return source{plain: imageSource + resampleSource, defines: map[string]any{
			"T": clmath.Type(r.Type), "IN": clmath.Type(r.InType), "POINT": clmath.Type(r.PointType), "INDEX": index,
			"RANK": len(r.InShape), "OUT_RANK": outRank, "TAPS": taps, "ORDER(axis)": "(" + orders.String() + "0)",
			"MOST_ORDER": backend.MostOrder, "FARTHEST": map[int]string{4: "0x1p23f", 8: "0x1p52"}[r.PointType.Size()],
			"REFLECT": int(backend.ExtendReflect), "MIRROR": int(backend.ExtendMirror), "NEAREST": int(backend.ExtendNearest),
			"GRID_WRAP": int(backend.ExtendGridWrap), "GRID_CONSTANT": int(backend.ExtendGridConstant),
			"WRAP": int(backend.ExtendWrap), "CONSTANT": int(backend.ExtendConstant),
		}}
	}, func(j *job) {
		j.itemSteps += 2 * taps * codegen.MemorySteps
		table, affine := j.tables(slices.Concat(r.InShape, r.In.Strides, r.OutShape), r.PointType, numbers)
		points := r.Points
		if r.Affine != nil {
			points = affine
		}
		in := backend.Dense{Memory: r.In.Memory, Offset: r.In.Offset}
		newPatches(r.OutShape, 1).launch(j, "resample", r.Out, in, points, table, affine, int(r.Extension), r.Margin)
	})
}
