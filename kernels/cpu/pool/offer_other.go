//go:build !linux

package pool

// offerCore does nothing, since Go has no supported way to reach sched_yield here.
func offerCore() {}
