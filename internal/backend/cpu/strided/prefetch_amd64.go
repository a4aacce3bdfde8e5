//go:build !purego

package strided

// Prefetch starts to load a range into the cache. Any address is safe.
func Prefetch(address uintptr, bytes int)
