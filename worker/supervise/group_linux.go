package supervise

import "syscall"

// ownGroup also wakes a runner that was waiting for its turn when its worker died, so that it ends.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGCONT}
}
