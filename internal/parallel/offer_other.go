//go:build !linux

package parallel

import "runtime"

// offerCore lets any other goroutine that wants this core have it.
func offerCore() { runtime.Gosched() }
