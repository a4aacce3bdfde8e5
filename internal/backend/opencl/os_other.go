//go:build !linux

package cldevice

func adviseHugePages([]byte) {}

func prefault([]byte) {}

func yieldCore() {}
