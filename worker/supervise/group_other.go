//go:build !linux

package supervise

import "syscall"

// A stopped group whose worker dies is orphaned, and the system hangs it up.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
