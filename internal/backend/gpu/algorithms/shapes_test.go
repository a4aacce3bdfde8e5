package algorithms_test

// Package backendtest checks the contract's types and special values, on the
// kernels that the device at hand picks. These tests reach all the kernels, with
// shapes at the edges of their tiles and at random.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// smallInteger keeps float32 sums exact, in any order.
func (r *rig) smallInteger() float32 { return float32(r.random.IntN(9) - 4) }

func TestScanShapes(t *testing.T) {
	eachProfile(t, func(r *rig) {
		shapes := [][3]int{
			{1, 3840, 1}, {1, 3841, 1}, {1, 130_001, 1}, {9, 15, 1}, {700, 16, 1}, {20, 4000, 1},
			{1, 3000, 31}, {2, 700, 32}, {1, 300, 257},
		}
		shapes = chosen(shapes, [][3]int{{1, 8001, 1}, {9, 15, 1}, {1, 300, 31}, {1, 200, 33}})
		for range trials() {
			inner := r.extent(300)
			length := r.extent(50_000 / inner)
			shapes = append(shapes, [3]int{r.extent(50_000 / inner / length), length, inner})
		}
		for _, shape := range shapes {
			outer, length, inner := shape[0], shape[1], shape[2]
			totals := generate(outer*length*inner, r.smallInteger)
			in, out := upload(r, totals), output[float32](r, len(totals))
			must(r, r.Scan(backend.Scan{
				Scratch: r.scratch, Reduction: kernel.Sum, Type: dtype.Float32, Out: out, In: in,
				Outer: outer, Length: length, Inner: inner,
			}))
			for i := range totals {
				if i/inner%length > 0 {
					totals[i] += totals[i-inner]
				}
			}
			expect(r, shape, out, totals)
		}
	})
}

func TestScanKeepsNegativeZero(t *testing.T) {
	eachProfile(t, func(r *rig) {
		zeros := slices.Repeat([]uint32{1 << 31}, 20_000)
		out := output[uint32](r, len(zeros))
		must(r, r.Scan(backend.Scan{
			Scratch: r.scratch, Reduction: kernel.Sum, Type: dtype.Float32, Out: out, In: upload(r, zeros),
			Outer: 1, Length: len(zeros), Inner: 1,
		}))
		expect(r, "sums of -0", out, zeros)
	})
}

func TestSortShapes(t *testing.T) {
	eachProfile(t, func(r *rig) {
		shapes := [][2]int{{300, 1}, {300, 15}, {300, 16}, {3, 1920}, {2, 3840}, {2, 3841}, {1, 4 * 3840}, {1, 35_000}}
		shapes = chosen(shapes, [][2]int{{30, 16}, {1, 4200}})
		for range trials() {
			length := r.extent(20_000)
			shapes = append(shapes, [2]int{r.extent(20_000 / length), length})
		}
		for i, shape := range shapes {
			checkSort(r, shape[0], shape[1], i%2 == 0)
		}
	})
}

// Rows this long are sorted by radix. Special values must keep their bits, and
// those that compare equal their order.
func TestRadixSortShapes(t *testing.T) {
	eachProfile(t, func(r *rig) {
		if strings.HasSuffix(r.Name(), "/cpu") || strings.HasSuffix(r.Name(), "/cramped_gpu") && !stress {
			r.Skip("this device merges")
		}
		checkRadix(r, dtype.Int8, 2, 1<<15+5, func() int8 { return int8(r.random.Uint32()) })
		if testing.Short() {
			return
		}
		special := []float32{0, float32(math.Copysign(0, -1)), float32(math.NaN()), -float32(math.NaN()), float32(math.Inf(-1))}
		checkRadix(r, dtype.Float32, 1, 1<<19+3, func() float32 {
			if i := r.random.IntN(30); i < len(special) {
				return special[i]
			}
			return float32(r.random.NormFloat64())
		})
		if stress {
			// Keys that span few bytes take as few passes.
			for _, span := range []int64{1, 1 << 9, 1 << 20} {
				checkRadix(r, dtype.Int64, 1, 1<<23, func() int64 { return r.random.Int64N(span) - 100 })
			}
			checkRadix(r, dtype.Uint16, 5, 23*256*24, func() uint16 { return uint16(r.random.Uint32()) })
			checkRadix(r, dtype.Int64, 1, 13_000_001, func() int64 { return r.random.Int64() >> r.random.IntN(64) * -3 })
		}
	})
}

func checkRadix[T int8 | uint16 | float32 | int64](r *rig, t dtype.DType, rows, length int, next func() T) {
	values := generate(rows*length, next)
	for _, descending := range []bool{false, true} {
		checkRows(r, t, values, length, descending)
	}
}

// checkSort draws many ties, and the extremes, whose keys equal the padding's.
func checkSort(r *rig, rows, length int, descending bool) {
	distinct := r.extent(2 * length)
	values := generate(rows*length, func() int32 {
		return []int32{math.MinInt32, math.MaxInt32, int32(r.random.IntN(distinct) - distinct/2)}[min(r.random.IntN(9), 2)]
	})
	checkRows(r, dtype.Int32, values, length, descending)
}

func checkRows[T int8 | uint16 | int32 | float32 | int64](r *rig, t dtype.DType, values []T, length int, descending bool) {
	positions, sorted := make([]int64, len(values)), make([]T, len(values))
	for start := 0; start < len(values); start += length {
		row, order := values[start:], positions[start:start+length]
		for i := range order {
			order[i] = int64(i)
		}
		slices.SortFunc(order, func(a, b int64) int {
			x, y := row[a], row[b]
			if descending {
				x, y = y, x
			}
			if math.IsNaN(float64(x)) || math.IsNaN(float64(y)) { // Compare takes NaN for the least
				x, y = y, x
			}
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
		})
		for i, position := range order {
			sorted[start+i] = row[position]
		}
	}
	request := backend.Sort{
		Scratch: r.scratch, Type: t, Out: output[T](r, len(values)), In: upload(r, values),
		Rows: len(values) / length, Length: length, Descending: descending,
	}
	must(r, r.Sort(request))
	expect(r, request, request.Out, bytesOf(sorted))
	request.Out, request.Positions = output[int64](r, len(values)+1), true
	request.Out.Offset = 1
	must(r, r.Sort(request))
	expect(r, request, request.Out, positions)
}

func TestSelectFindsRanks(t *testing.T) {
	withTiles(t, func(r *rig) {
		special := []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(-1), math.Inf(1)}
		float := func() float64 {
			if i := r.random.IntN(10); i < len(special) {
				return special[i]
			}
			return r.random.NormFloat64()
		}
		checkSelect(r, dtype.Int8, 2, func() int8 { return int8(r.random.Uint32()) })
		if !testing.Short() {
			checkSelect(r, dtype.Float32, 3, func() float32 { return float32(float()) })
			checkSelect(r, dtype.Float64, 1, float)
		}
	})
}

func checkSelect[T int8 | float32 | float64](r *rig, t dtype.DType, rows int, next func() T) {
	const length = 1<<16 + 77
	values := generate(rows*length, next)
	in := upload(r, values)
	for _, ranks := range [][]int{{length / 5}, {length - 1, 0, length / 4, length/4 + 1, length / 4, length * 35 / 100, length * 45 / 100, length * 6 / 10}} {
		out := output[T](r, rows*len(ranks))
		done, err := r.SelectRanks(backend.SelectRanks{Scratch: r.scratch, Type: t, Out: out, In: in, Rows: rows, Length: length, Ranks: ranks})
		must(r, err)
		got := download[T](r, out, rows*len(ranks))
		for row := range rows {
			// Negated, NaN comes first as Compare has it, and -0 comes after +0.
			sorted := slices.SortedFunc(slices.Values(values[row*length:][:length]), func(a, b T) int {
				x, y := float64(a), float64(b)
				return -cmp.Or(cmp.Compare(-x, -y), cmp.Compare(math.Copysign(1, y), math.Copysign(1, x)))
			})
			for i, rank := range ranks {
				if got, want := fmt.Sprint(got[row*len(ranks)+i]), fmt.Sprint(sorted[rank]); !done || got != want {
					r.Errorf("%s: done is %v, and rank %d of row %d is %s, want %s", t, done, rank, row, got, want)
				}
			}
		}
	}
}

func TestMaskAndTallyShapes(t *testing.T) {
	eachProfile(t, func(r *rig) {
		for _, n := range chosen([]int{1, 17, 4096, 4097, 150_001}, []int{4500}) {
			odds, bins := r.extent(50), r.extent(10_000)
			mask := generate(n, func() uint8 { return uint8(r.random.Uint32()) * uint8(r.random.IntN(odds)/max(odds-1, 1)) })
			var positions []int64
			for i, flag := range mask {
				if flag != 0 {
					positions = append(positions, int64(i))
				}
			}
			out := output[int64](r, max(len(positions), 1))
			list := backend.Compact{Scratch: r.scratch, Mask: upload(r, mask), Length: n}
			list.Room = func(int) (backend.Dense, error) { return out, nil }
			count, err := r.Compact(list)
			if must(r, err); count != len(positions) {
				r.Fatalf("counted %d of %d, want %d", count, n, len(positions))
			}
			if count > 0 {
				expect(r, list, out, positions)
			}

			values, counts := generate(n, func() int32 { return int32(r.random.IntN(bins+1) - 1) }), make([]int64, bins)
			for _, bin := range values {
				if bin >= 0 {
					counts[bin]++
				}
			}
			tally := backend.Tally{Type: dtype.Int32, Out: output[int64](r, bins), In: upload(r, values), Count: n, Bins: bins}
			must(r, r.Tally(tally))
			expect(r, tally, tally.Out, counts)
		}
	})
}

func TestScatterLastWins(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) { checkScatter(newRig(t, d, d, d)) })
}

func checkScatter(r *rig) {
	// A slot for each element; a hashed table; and two batches.
	for _, size := range [][2]int{{100, 5000}, {100_000, 5000}, {50_000, 1<<22 + 1000}} {
		want, targets := make([]uint16, size[0]), generate(size[1]/3, func() int64 { return r.random.Int64N(int64(size[0])+1) - 1 })
		out := upload(r, want)
		positions := generate(size[1], func() int64 { return targets[r.random.IntN(len(targets))] })
		values := generate(size[1], func() uint16 { return uint16(r.random.Uint32()) })
		must(r, r.Scatter(backend.Scatter{
			Scratch: r.scratch, Type: dtype.Uint16, Out: out.Memory,
			Positions: upload(r, positions), Values: upload(r, values), Count: len(values),
		}))
		for i, position := range positions {
			if position >= 0 {
				want[position] = values[i]
			}
		}
		expect(r, size, out, want)
	}
}

func TestMatMulShapes(t *testing.T) {
	eachProfile(t, func(r *rig) {
		shapes := [][4]int{ // batch, M, N, K
			{1, 128, 256, 16}, {2, 127, 124, 21}, {1, 100, 100, 300}, {1, 64, 64, 8}, {3, 36, 65, 7}, {1, 20, 20, 5000},
			{1, 1, 1, 100_000}, {1, 300, 1, 200}, {1, 1, 300, 200}, {2, 2, 3, 2000}, {500, 3, 3, 3},
		}
		shapes = chosen(shapes, [][4]int{{2, 127, 124, 9}, {1, 36, 65, 7}, {1, 20, 20, 140}, {1, 1, 1, 5000}, {1, 1, 30, 50}})
		for range trials() {
			m, n := r.extent(200), r.extent(200)
			k := r.extent(min(500_000/(m*n), 10_000))
			shapes = append(shapes, [4]int{r.extent(min(500_000/(m*n*k), 5)), m, n, k})
		}
		for _, shape := range shapes {
			checkProduct(r, dtype.Float32, shape, r.smallInteger)
			if stress {
				checkProduct(r, dtype.Int64, shape, r.random.Int64)
				checkProduct(r, dtype.Complex64, shape, func() complex64 { return complex(r.smallInteger(), r.smallInteger()) })
			}
		}
	})
}

// arrange lays out (batch, rows, columns) at random, and counts the elements
// that it spans.
func (r *rig) arrange(batch, rows, columns int) (o backend.Operand, count int) {
	o.Strides = [][]int{
		{rows * columns, columns, 1},
		{rows * columns, 1, rows},
		{0, (columns + 3) &^ 3, 1},
		{0, 1, (rows + 3) &^ 3},
		{1, -2 * batch * columns, 2 * batch},
	}[r.random.IntN(5)]
	o.Offset = r.random.IntN(4) / 3
	count = o.Offset + 1
	for axis, extent := range []int{batch, rows, columns} {
		reach := (extent - 1) * o.Strides[axis]
		o.Offset += max(-reach, 0)
		count += max(reach, -reach)
	}
	return o, count
}

func checkProduct[T float32 | float64 | int64 | complex64](r *rig, t dtype.DType, shape [4]int, next func() T) {
	batch, m, n, k := shape[0], shape[1], shape[2], shape[3]
	operand := func(rows, columns int) (backend.Operand, []T) {
		o, count := r.arrange(batch, rows, columns)
		values := generate(count, next)
		o.Memory = upload(r, values).Memory
		return o, values
	}
	a, as := operand(m, k)
	b, bs := operand(k, n)
	want := make([]T, batch*m*n)
	for i := range want {
		atA := a.Offset + i/(m*n)*a.Strides[0] + i/n%m*a.Strides[1]
		atB := b.Offset + i/(m*n)*b.Strides[0] + i%n*b.Strides[2]
		for term := range k {
			want[i] += as[atA+term*a.Strides[2]] * bs[atB+term*b.Strides[1]]
		}
	}
	request := backend.MatMul{
		Scratch: r.scratch, Type: t, Out: output[T](r, len(want)), A: a, B: b, Batch: batch, M: m, N: n, K: k,
	}
	must(r, r.MatMul(request))
	expect(r, request, request.Out, want)
}

// One running float32 sum of these terms is wrong in the third digit.
func TestLongProductsAreAccurate(t *testing.T) {
	eachProfile(t, func(r *rig) {
		const k, term = 400_000, float32(0.1)
		constant := func(x float32) backend.Operand {
			return backend.Operand{Memory: upload(r, []float32{x}).Memory, Strides: []int{0, 0, 0}}
		}
		for _, side := range []int{1, 20} {
			out := output[float32](r, side*side)
			must(r, r.MatMul(backend.MatMul{
				Scratch: r.scratch, Type: dtype.Float32, Out: out, A: constant(term), B: constant(1),
				Batch: 1, M: side, N: side, K: k,
			}))
			for _, got := range download[float32](r, out, side*side) {
				if !(math.Abs(float64(got)/(k*float64(term))-1) < 1e-4) {
					r.Fatalf("side %d: got %v, want %v", side, got, k*term)
				}
			}
		}
	})
}
