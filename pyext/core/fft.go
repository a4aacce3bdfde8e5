package main

import (
	"ndbridge/internal/array"
	"ndbridge/internal/routines/fft"
)

func init() {
	register(map[string]any{
		"fft": transform(fft.FFT), "ifft": transform(fft.IFFT), "rfft": transform(fft.RFFT), "irfft": transform(fft.IRFFT),
	})
}

func transform(f func(*array.Array, fft.FFTOptions) *array.Array) any {
	return func(a *array.Array, axes, lengths []int, norm fft.FFTNorm) *array.Array {
		return f(a, fft.FFTOptions{Axes: axes, Lengths: lengths, Norm: norm})
	}
}
