//go:build !amd64

package gpu

func stream(dst, src []byte) { copy(dst, src) }
