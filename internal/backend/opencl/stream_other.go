//go:build !amd64

package cldevice

func stream(dst, src []byte) { copy(dst, src) }
