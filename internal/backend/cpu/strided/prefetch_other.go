//go:build !amd64 || purego

package strided

// Prefetch does nothing on this platform.
func Prefetch(uintptr, int) {}
