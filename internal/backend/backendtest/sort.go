package backendtest

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func testSort(r *rig) {
	r.eachType(ordered, []dtype.DType{dtype.Int8, dtype.Uint64, dtype.Float32}, func(r *rig, t dtype.DType) {
		shapes := [][2]int{{7, 1}, {1031, 3}, {33, 100}, {3, 5003}, {1, 20_011}}
		if stress || t == dtype.Float32 {
			for _, n := range lengths() {
				shapes = append(shapes, [2]int{1, n})
			}
		}
		for _, shape := range shapes {
			r.run(fmt.Sprint(shape), func(r *rig) { testRows(r, t, shape[0], shape[1], r.awkward(t)) })
		}
		r.run("all alike", func(r *rig) { testRows(r, t, 2, 5003, r.between(t, 1, 1)) })
	})
}

// testRows sorts in both directions, for the values and for the positions.
func testRows(r *rig, t dtype.DType, rows, length int, source source) {
	r.skipIfShort(rows*length, 3500)
	in := r.denseInput(t, rows*length, source)
	for _, direction := range []int{+1, -1} {
		values, positions := r.denseOutput(t, rows*length), r.denseOutput(dtype.Int64, rows*length)
		for _, out := range []*buffer{values, positions} {
			r.launches(func() error {
				return backend.Sort{
					Scratch: r.scratch, Type: t, Out: out.dense(), In: in.dense(),
					Rows: rows, Length: length, Descending: direction < 0, Positions: out == positions,
				}.Run(r.backend)
			})
		}
		for start := guard; start < guard+rows*length; start += length {
			for i, element := range sortedRow(in, start, length, direction) {
				values.set(start+i, element.value)
				positions.set(start+i, dtype.Bits{uint64(element.position)})
			}
		}
		r.verify(identical, positions, values, in)
	}
}

type ranked struct {
	value    dtype.Bits
	position int
}

func sortedRow(in *buffer, start, length, direction int) []ranked {
	row, t := make([]ranked, length), in.dtype
	for i := range row {
		row[i] = ranked{in.at(start + i), i}
	}
	slices.SortFunc(row, func(a, b ranked) int {
		if order := compare(t, a.value, b.value); order != 0 {
			return direction * order
		}
		return cmp.Compare(a.position, b.position)
	})
	return row
}

func testSearch(r *rig) {
	r.eachType(ordered, []dtype.DType{dtype.Int16, dtype.Float32}, func(r *rig, t dtype.DType) {
		for _, size := range [][2]int{{1, 1}, {1, 257}, {2, 33}, {256, 255}, {1025, 4097}, {20_011, 7}, {100, 70_001}} {
			r.run(fmt.Sprint(size), func(r *rig) { testPlaces(r, t, size[0], size[1]) })
		}
	})
}

func testPlaces(r *rig, t dtype.DType, length, count int) {
	r.skipIfShort(count, 5000)
	table, awkward := make([]dtype.Bits, length), r.awkward(t)
	for i := range table {
		table[i] = awkward()
	}
	slices.SortFunc(table, func(a, b dtype.Bits) int { return compare(t, a, b) })
	sorted := r.denseInput(t, length, replay(table))
	values := r.denseInput(t, count, r.mix(awkward, r.oneOf(table...), 2))
	for _, right := range []bool{false, true} {
		out := r.denseOutput(dtype.Int64, count)
		r.launches(func() error {
			return backend.Search{
				Type: t, Out: out.dense(), Sorted: sorted.dense(), Values: values.dense(),
				Length: length, Count: count, Right: right,
			}.Run(r.backend)
		})
		for i := range count {
			x := values.at(guard + i)
			place := sort.Search(length, func(k int) bool {
				order := compare(t, table[k], x)
				return order > 0 || order == 0 && !right
			})
			out.set(guard+i, dtype.Bits{uint64(place)})
		}
		r.verify(identical, out, sorted, values)
	}
}
