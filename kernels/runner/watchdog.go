package runner

import (
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// hostLockFD is where a worker passes the lock.
const hostLockFD = 3

// watchdog is held for as long as the runner lives, since its pipe must stay open.
var watchdog *exec.Cmd

// startWatchdog has all that this runner starts end with it, even if the runner and its worker are both killed.
// The watchdog inherits the host lock, so nothing else is measured until then.
func startWatchdog() {
	flags, err := unix.FcntlInt(hostLockFD, unix.F_GETFD, 0)
	if inherited := err == nil && flags&unix.FD_CLOEXEC == 0; !inherited || unix.Getpgrp() != os.Getpid() {
		// No worker has given this process a host and a process group.
		return
	}
	// A group that is orphaned while it is stopped gets SIGHUP, and one that is told to stop, SIGTERM.
	watchdog = exec.Command("/bin/sh", "-c", `trap '' HUP TERM; read -r _; kill -s KILL 0`)
	// A worker waits for the log to close, and so for the lock to be free.
	watchdog.Stderr = os.Stderr
	if _, err := watchdog.StdinPipe(); err == nil {
		// Without a shell, the worker and the runner still tidy up after each other.
		_ = watchdog.Start()
	}
}
