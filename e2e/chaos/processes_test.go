package chaos

import (
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
)

func childrenOf(t *testing.T, pid int) (children []int) {
	all, err := process.Pids()
	require.NoError(t, err)
	for _, id := range all {
		if parent, err := (&process.Process{Pid: id}).Ppid(); err == nil && int(parent) == pid {
			children = append(children, int(id))
		}
	}
	return children
}

// send ignores a process that has just ended.
func send(signal syscall.Signal, pids ...int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
}

// freezeFamily stops a process and then its children, so that it starts no more of them, and lists them all.
func freezeFamily(t *testing.T, pid int) []int {
	send(syscall.SIGSTOP, pid)
	children := childrenOf(t, pid)
	send(syscall.SIGSTOP, children...)
	return append(children, pid)
}
