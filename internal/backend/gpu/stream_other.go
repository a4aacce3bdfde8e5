//go:build !amd64

package opencl

func stream(dst, src []byte) { copy(dst, src) }
