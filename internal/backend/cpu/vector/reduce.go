package vector

import (
	"slices"
	"unsafe"
)

const (
	vectorBytes  = 32
	accumulators = 8
	// longestRun is how many rounds an accumulator takes before a sum is split
	// in two. NumPy's take as many, so that the errors are alike.
	longestRun = 16
)

type float interface{ float32 | float64 }

// folds reduce a non-empty slice of whole vectors. The assembly's replace these.
type folds[T float] struct{ sum, min, max func([]T) T }

var (
	folds32 = folds[float32]{sumVectors[float32], slices.Min[[]float32], slices.Max[[]float32]}
	folds64 = folds[float64]{sumVectors[float64], slices.Min[[]float64], slices.Max[[]float64]}
)

// SumFloat32 adds x pairwise, in an order that depends on its length alone.
func SumFloat32(x []float32) float32 { return sum(x, folds32.sum) }

// SumFloat64 adds x pairwise, in an order that depends on its length alone.
func SumFloat64(x []float64) float64 { return sum(x, folds64.sum) }

// MinFloat32 returns the least of a non-empty x, or NaN if x holds one.
func MinFloat32(x []float32) float32 { return least(x, folds32.min) }

// MaxFloat32 returns the greatest of a non-empty x, or NaN if x holds one.
func MaxFloat32(x []float32) float32 { return greatest(x, folds32.max) }

// MinFloat64 returns the least of a non-empty x, or NaN if x holds one.
func MinFloat64(x []float64) float64 { return least(x, folds64.min) }

// MaxFloat64 returns the greatest of a non-empty x, or NaN if x holds one.
func MaxFloat64(x []float64) float64 { return greatest(x, folds64.max) }

func lanes[T float]() int { return vectorBytes / int(unsafe.Sizeof(T(0))) }

func sum[T float](x []T, vectors func([]T) T) T {
	if round := accumulators * lanes[T](); len(x) > longestRun*round {
		half := len(x) / 2 / round * round
		return sum(x[:half], vectors) + sum(x[half:], vectors)
	}
	whole := len(x) - len(x)%lanes[T]()
	var total T
	for _, v := range x[whole:] {
		total += v
	}
	if whole > 0 {
		total += vectors(x[:whole])
	}
	return total
}

// sumVectors is the assembly's twin: it adds in the same order.
func sumVectors[T float](x []T) T {
	var storage [accumulators * vectorBytes / 4]T
	partial := storage[:accumulators*lanes[T]()]
	for _, width := range [...]int{len(partial), lanes[T]()} {
		for ; len(x) >= width; x = x[width:] {
			addTo(partial, x[:width])
		}
	}
	for half := len(partial) / 2; half > 0; half /= 2 {
		addTo(partial, partial[half:2*half])
	}
	return partial[0]
}

func addTo[T float](sums, x []T) {
	sums = sums[:len(x)]
	for i, v := range x {
		sums[i] += v
	}
}

func least[T float](x []T, vectors func([]T) T) T {
	result, rest := foldWhole(x, vectors)
	for _, v := range rest {
		result = min(result, v)
	}
	return result
}

func greatest[T float](x []T, vectors func([]T) T) T {
	result, rest := foldWhole(x, vectors)
	for _, v := range rest {
		result = max(result, v)
	}
	return result
}

// foldWhole folds the whole vectors of x, or failing those its first element.
func foldWhole[T float](x []T, vectors func([]T) T) (result T, rest []T) {
	if whole := len(x) - len(x)%lanes[T](); whole > 0 {
		return vectors(x[:whole]), x[whole:]
	}
	return x[0], x[1:]
}
