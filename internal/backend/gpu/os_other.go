//go:build !linux

package opencl

func adviseHugePages([]byte) {}

func prefault([]byte) {}

func yieldCore() {}
