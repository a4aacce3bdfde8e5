package dtype

import "math"

const (
	halfSign     = 0x8000
	halfInfinity = 0x7c00
	halfQuietNaN = 0x7e00
)

// HalfBits rounds x to the nearest float16, ties to even. It rounds once:
// going through float32 would round twice.
func HalfBits(x float64) uint16 {
	sign := uint16(math.Float64bits(x)>>48) & halfSign
	size := math.Abs(x)
	switch {
	case math.IsNaN(x):
		return sign | halfQuietNaN
	case size >= 65520:
		return sign | halfInfinity
	case size < 0x1p-14:
		return sign | uint16(math.RoundToEven(size*0x1p24))
	}
	const dropped = 52 - 10
	bits := math.Float64bits(size)
	bits += 1<<(dropped-1) - 1 + bits>>dropped&1
	return sign | uint16(bits>>dropped-(1023-15)<<10)
}

// HalfValue widens the bits of a float16, exactly.
func HalfValue(bits uint16) float32 {
	sign, size := uint32(bits&halfSign)<<16, uint32(bits&^halfSign)
	switch {
	case size >= halfInfinity:
		return math.Float32frombits(sign | 0x7f800000 | size<<13)
	case size < 0x400:
		return math.Float32frombits(sign | math.Float32bits(float32(size)*0x1p-24))
	}
	return math.Float32frombits(sign | (size+(127-15)<<10)<<13)
}
