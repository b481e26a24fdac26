//go:build !linux

package child

import "syscall"

// The child stays in the runner's process group, which is ended as a whole.
func dieWithParent() *syscall.SysProcAttr { return nil }
