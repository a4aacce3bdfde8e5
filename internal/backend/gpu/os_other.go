//go:build !linux

package gpu

func adviseHugePages([]byte) {}

func prefault([]byte) {}

func yieldCore() {}
