package bridge_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ndbridge/bridge"
	"ndbridge/internal/seeded"
)

func TestOperations(t *testing.T) {
	s := scoped(t)
	of := func(values ...int) *bridge.Array { return s.Own(bridge.FromSlice(values)) }
	m, v := of(3, 1, 4, 1, 5, 9).Reshape(2, 3), of(2, 0, 2)
	all := bridge.All()
	type ints = []int
	for name, c := range map[string]struct {
		got         *bridge.Array
		shape, want ints
	}{
		"broadcast":     {m.Multiply(v).Add(1), ints{2, 3}, ints{7, 1, 9, 3, 1, 19}},
		"number first":  {bridge.Subtract(10, v), ints{3}, ints{8, 10, 8}},
		"floor":         {v.Subtract(1).FloorDivide(2), ints{3}, ints{0, -1, 0}},
		"where":         {bridge.Where(m.Greater(3), m, 0), ints{2, 3}, ints{0, 0, 4, 0, 5, 9}},
		"clip":          {m.Clip(2, nil), ints{2, 3}, ints{3, 2, 4, 2, 5, 9}},
		"transpose":     {m.Transpose(), ints{3, 2}, ints{3, 1, 1, 5, 4, 9}},
		"ravel a copy":  {m.SwapAxes(0, 1).Ravel(), ints{6}, ints{3, 1, 1, 5, 4, 9}},
		"move axes":     {m.ExpandDims(0).MoveAxes(ints{0}, ints{-1}), ints{2, 3, 1}, ints{3, 1, 4, 1, 5, 9}},
		"squeeze":       {v.ExpandDims(0, 2).Squeeze(), ints{3}, ints{2, 0, 2}},
		"flip":          {m.Flip(1), ints{2, 3}, ints{4, 1, 3, 9, 5, 1}},
		"diagonal":      {m.Diagonal(1), ints{2}, ints{1, 9}},
		"windows":       {v.Windows(2, 0), ints{2, 2}, ints{2, 0, 0, 2}},
		"element":       {m.Index(-1, 1), ints{}, ints{5}},
		"slice":         {m.Index(bridge.NewAxis, 1, all.By(-2)), ints{1, 2}, ints{9, 1}},
		"picks":         {m.Index(bridge.Ellipsis, v), ints{2, 3}, ints{4, 3, 4, 9, 1, 9}},
		"mask":          {m.Index(m.Greater(3)), ints{3}, ints{4, 5, 9}},
		"take along":    {m.TakeAlongAxis(of(2, 0).Reshape(2, 1), 1), ints{2, 1}, ints{4, 1}},
		"concat":        {bridge.Concat(0, m, v.Reshape(1, 3)), ints{3, 3}, ints{3, 1, 4, 1, 5, 9, 2, 0, 2}},
		"stack":         {bridge.Stack(1, v, m.Index(0)), ints{3, 2}, ints{2, 3, 0, 1, 2, 4}},
		"roll":          {m.Roll(-1, 1), ints{2, 3}, ints{1, 4, 3, 5, 9, 1}},
		"tile":          {of(1, 2).Tile(2, 2), ints{2, 4}, ints{1, 2, 1, 2, 1, 2, 1, 2}},
		"repeat":        {of(1, 2).Repeat(2, 0), ints{4}, ints{1, 1, 2, 2}},
		"repeat each":   {m.Index(0).RepeatEach(v, 0), ints{4}, ints{3, 3, 4, 4}},
		"diff":          {m.Diff(1), ints{2, 2}, ints{-2, 3, 4, 4}},
		"tril":          {m.Tril(0), ints{2, 3}, ints{3, 0, 0, 1, 5, 0}},
		"triu":          {m.Triu(1), ints{2, 3}, ints{0, 1, 4, 0, 0, 9}},
		"prod":          {m.Prod(1), ints{2}, ints{12, 45}},
		"empty sum":     {of().Reshape(0, 2).Sum(0), ints{2}, ints{0, 0}},
		"no axes":       {v.Sum(ints{}...), ints{3}, ints{2, 0, 2}},
		"count":         {v.CountNonzero(), ints{}, ints{2}},
		"cumprod":       {m.CumProd(0), ints{2, 3}, ints{3, 1, 4, 3, 5, 36}},
		"search":        {of(1, 2, 2, 3).SearchSorted(v, bridge.Right), ints{3}, ints{3, 0, 3}},
		"unique":        {m.Unique(), ints{5}, ints{1, 3, 4, 5, 9}},
		"isin":          {m.IsIn(of(9, 1)).AsType(bridge.Int64), ints{2, 3}, ints{0, 1, 0, 1, 0, 1}},
		"bincount":      {v.Bincount(4), ints{4}, ints{1, 0, 2, 0}},
		"matrix vector": {m.MatMul(v), ints{2}, ints{14, 20}},
		"vecdot":        {m.VecDot(v, -1), ints{2}, ints{14, 20}},
		"tensordot":     {m.TensorDot(m, ints{1}, ints{1}), ints{2, 2}, ints{26, 44, 44, 107}},
		"arange":        {s.Own(cpu.Arange(5, -1, -2, bridge.Int64)), ints{3}, ints{5, 3, 1}},
		"eye":           {s.Own(cpu.Eye(2, 3, 1, bridge.Int64)), ints{2, 3}, ints{0, 1, 0, 0, 0, 1}},
		"linspace":      {s.Own(cpu.EvenlySpaced(0, 9, 4, bridge.IncludeStop, bridge.Int64)), ints{4}, ints{0, 3, 6, 9}},
	} {
		t.Run(name, func(t *testing.T) { want(t, c.got, c.want, c.shape...) })
	}

	want(t, m.Mean(0), []float64{2, 3, 6.5})
	want(t, m.SampleVar(0), []float64{2, 8, 12.5})
	want(t, m.PopStd(0), []float64{1, 2, 2.5})
	z := s.Own(bridge.FromSlice([]complex64{1 + 2i, 3 - 4i}))
	must(t, z.ImagView().Assign(z.RealView()))
	want(t, z.Reinterpret(bridge.Float32), []float32{1, 1, 3, 3})

	indices, err := m.Greater(4).Nonzero()
	must(t, err)
	want(t, bridge.Stack(0, indices...), ints{1, 1, 1, 2}, 2, 2)
	u, err := v.UniqueAll()
	must(t, err)
	want(t, bridge.Concat(0, u.Values, u.Indices, u.Inverse, u.Counts), ints{0, 2, 1, 0, 1, 0, 1, 1, 2})
}

func TestPromotion(t *testing.T) {
	s := scoped(t)
	ones := func(d *bridge.Device, t bridge.DType) *bridge.Array { return s.Own(d.Ones(t, 1)) }
	type celsius float32
	for got, want := range map[*bridge.Array]bridge.DType{
		ones(cpu, bridge.Float32).Multiply(2.5):                  bridge.Float32,
		ones(cpu, bridge.Int8).Add(int64(1)):                     bridge.Int8,
		ones(cpu, bridge.Int8).Add(ones(cpu, bridge.Uint8)):      bridge.Int16,
		ones(cpu, bridge.Int32).Divide(2):                        bridge.Float64,
		ones(cpu.WithoutFP64(), bridge.Int32).Divide(2):          bridge.Float32,
		ones(cpu, bridge.Float32).Add(1i):                        bridge.Complex64,
		ones(cpu, bridge.Uint8).Sum():                            bridge.Uint64,
		s.Own(bridge.FromSlice([]celsius{1})).Add(celsius(1.25)): bridge.Float32,
	} {
		if got.DType() != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// lanes is a naive model of a matrix: its rows.
type lanes [][]int64

func (m lanes) transposed() lanes {
	out := make(lanes, len(m[0]))
	for _, row := range m {
		for j, x := range row {
			out[j] = append(out[j], x)
		}
	}
	return out
}

func (m lanes) each(f func(row []int64) []int64) (flat []int64) {
	for _, row := range m {
		flat = append(flat, f(slices.Clone(row))...)
	}
	return flat
}

func dot(a, b []int64) (total int64) {
	for i := range a {
		total += a[i] * b[i]
	}
	return total
}

func runningSums(row []int64) []int64 {
	for i := 1; i < len(row); i++ {
		row[i] += row[i-1]
	}
	return row
}

// checkRows compares an array's operations along its rows with the model's.
func checkRows(t tester, a *bridge.Array, m lanes) {
	t.Helper()
	want(t, a.Sum(1), m.each(func(row []int64) []int64 { return runningSums(row)[len(row)-1:] }))
	want(t, a.CumSum(1), m.each(runningSums))
	want(t, a.ArgMax(1), m.each(func(row []int64) []int64 { return []int64{int64(slices.Index(row, slices.Max(row)))} }))
	want(t, a.ArgSort(1, bridge.Descending), m.each(func(row []int64) []int64 {
		order := counting[int64](len(row))
		slices.SortStableFunc(order, func(i, j int64) int { return cmp.Compare(row[j], row[i]) })
		return order
	}))
	want(t, a.MatMul(a.Transpose()), m.each(func(row []int64) []int64 {
		return m.each(func(other []int64) []int64 { return []int64{dot(row, other)} })
	}))
}

func TestAgainstLoops(t *testing.T) {
	noLeaks(t)
	seeded.Check(t, func(t *rapid.T) {
		columns := rapid.IntRange(1, 40).Draw(t, "columns")
		m := lanes(rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(-9, 9), columns, columns), 1, 9).Draw(t, "rows"))
		var s bridge.Scope
		defer s.Release()
		a := s.Own(bridge.FromSlice(slices.Concat(m...), -1, columns))
		if rapid.Bool().Draw(t, "transposed") {
			a, m = a.Transpose(), m.transposed()
		}
		if rapid.Bool().Draw(t, "flipped") {
			a = a.Flip(0)
			slices.Reverse(m)
		}
		if rapid.Bool().Draw(t, "pending") {
			a = a.Negative().Negative()
		}
		checkRows(t, a, m)
	})
}

func TestAgainstLoopsOnOpenCL(t *testing.T) {
	m := lanes{{3, -1, 4, 4, 0}, {2, 7, 1, -8, 2}, {0, 0, 5, 5, 9}}
	checkRows(t, scoped(t).Own(bridge.FromSliceOn(openCL(t), slices.Concat(m...), 3, 5)), m)
}

func TestCopiesBetweenDevices(t *testing.T) {
	d := openCL(t)
	there := scoped(t).Own(bridge.FromSlice(counting[float32](6), 2, 3)).Transpose().To(d)
	back := there.To(cpu)
	if there.Device() != d || back.Device() != cpu || !slices.Equal(back.Strides(), []int{1, 3}) {
		t.Errorf("got %v, then %v with strides %v", there, back, back.Strides())
	}
	want(t, back, []float32{0, 3, 1, 4, 2, 5}, 3, 2)
	wantError(t, there.Add(back).Err(), bridge.ErrDevice, "different devices")
}

func roundTrip[T bridge.Element](t *testing.T, dtype bridge.DType, data ...T) {
	a := bridge.FromSlice(data)
	defer a.Release()
	if want(t, a, data, len(data)); a.DType() != dtype {
		t.Errorf("%T became %v, want %v", data, a.DType(), dtype)
	}
}

func TestEveryElementType(t *testing.T) {
	roundTrip(t, bridge.Bool, true, false)
	roundTrip[int8](t, bridge.Int8, math.MinInt8, 1)
	roundTrip[int16](t, bridge.Int16, math.MinInt16, 1)
	roundTrip[int32](t, bridge.Int32, math.MinInt32, 1)
	roundTrip[int64](t, bridge.Int64, math.MinInt64, 1)
	roundTrip(t, bridge.Int64, math.MaxInt, 1)
	roundTrip[uint8](t, bridge.Uint8, math.MaxUint8, 1)
	roundTrip[uint16](t, bridge.Uint16, math.MaxUint16, 1)
	roundTrip[uint32](t, bridge.Uint32, math.MaxUint32, 1)
	roundTrip[uint64](t, bridge.Uint64, math.MaxUint64, 1)
	roundTrip[uint](t, bridge.Uint64)
	roundTrip[float32](t, bridge.Float32, math.MaxFloat32, 1)
	roundTrip(t, bridge.Float64, math.Inf(-1), 0.1)
	roundTrip[complex64](t, bridge.Complex64, 1+2i, 3)
	roundTrip(t, bridge.Complex128, 0.1-2i, 3)
}

func TestAnyByteIsAValidBool(t *testing.T) {
	s := scoped(t)
	flags := s.Own(bridge.FromSlice([]uint8{0, 2})).Reinterpret(bridge.Bool)
	item, err := bridge.Item[bool](flags.Index(1))
	must(t, err)
	read := s.Own(bridge.FromSlice(append(elements[bool](t, flags), item)))
	want(t, read.Reinterpret(bridge.Uint8), []uint8{0, 1, 1})
}
