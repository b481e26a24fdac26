//go:build !linux

package postgres

import "syscall"

// stopWithParent has no means here, so an orphan runs until the next start stops it.
func stopWithParent(*syscall.SysProcAttr) {}
