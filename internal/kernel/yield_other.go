//go:build !linux

package kernel

func yieldThread() {}
