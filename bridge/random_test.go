package bridge_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"ndbridge/bridge"
)

// The numbers are those of numpy.random.default_rng(42).random(3).
func ExampleGenerator() {
	g := bridge.NewGenerator(bridge.CPU(), 42)
	fmt.Println(bridge.ToSlice[float64](g.Random(bridge.Float64, 3)))
	fmt.Printf("%.1f\n", g.Normal(5, 2, 100_000).Mean())
	// Output:
	// [0.7739560485559633 0.4388784397520523 0.8585979199113825] <nil>
	// 5.0
}

func TestAGeneratorResumesFromItsState(t *testing.T) {
	g, resumed := bridge.NewGenerator(cpu, 1), bridge.NewGenerator(cpu, 2)
	g.Random(bridge.Float32, 3).Release()
	state, err := g.MarshalBinary()
	must(t, err)
	must(t, resumed.UnmarshalBinary(state))
	if err := g.Normal(0, -1, 5).Err(); !errors.Is(err, bridge.ErrValue) {
		t.Errorf("a negative deviation gives %v", err)
	}
	want, err := bridge.ToSlice[float32](g.Random(bridge.Float32, 4))
	must(t, err)
	if got, _ := bridge.ToSlice[float32](resumed.Random(bridge.Float32, 4)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if err := resumed.UnmarshalBinary(state[1:]); !errors.Is(err, bridge.ErrFormat) {
		t.Errorf("a short state gives %v", err)
	}
}

func TestIntegersAndShuffleKeepToTheirRange(t *testing.T) {
	g := bridge.NewGenerator(cpu, 1)
	values := g.Integers(-2, 2, 200).Unique()
	sorted, err := bridge.ToSlice[int64](values)
	must(t, err)
	must(t, g.Shuffle(values, 0))
	shuffled, err := bridge.ToSlice[int64](values)
	must(t, err)
	if !slices.Equal(sorted, []int64{-2, -1, 0, 1}) || slices.Equal(shuffled, sorted) ||
		!slices.Equal(slices.Sorted(slices.Values(shuffled)), sorted) {
		t.Errorf("drew %v, and shuffled that to %v", sorted, shuffled)
	}
}
