package pool

import "golang.org/x/sys/unix"

// offerCore lets any other thread that is ready on this core run first. The call cannot fail.
func offerCore() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
