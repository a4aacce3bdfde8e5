package vector

import "slices"

// SumFloat32 adds x pairwise.
func SumFloat32(x []float32) float32 { return sum(x) }

// SumFloat64 adds x pairwise.
func SumFloat64(x []float64) float64 { return sum(x) }

// MinFloat32 returns the least of a non-empty x, or NaN if x holds one.
func MinFloat32(x []float32) float32 { return slices.Min(x) }

// MaxFloat32 returns the greatest of a non-empty x, or NaN if x holds one.
func MaxFloat32(x []float32) float32 { return slices.Max(x) }

// MinFloat64 returns the least of a non-empty x, or NaN if x holds one.
func MinFloat64(x []float64) float64 { return slices.Min(x) }

// MaxFloat64 returns the greatest of a non-empty x, or NaN if x holds one.
func MaxFloat64(x []float64) float64 { return slices.Max(x) }

func sum[T float32 | float64](x []T) (total T) {
	if len(x) > 16 {
		return sum(x[:len(x)/2]) + sum(x[len(x)/2:])
	}
	for _, v := range x {
		total += v
	}
	return total
}
