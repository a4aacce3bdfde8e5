//go:build !linux

package cldevice

func adviseHugePages([]byte) {}

func yieldCore() {}
