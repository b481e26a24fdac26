package chaos

import (
	"os"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// grab gets a handle on a process, which on Linux never passes to another with the same ID. isOurs
// is asked afterwards, so the handle is on the process that it vouches for. Otherwise there is none.
func grab(pid int, isOurs func() bool) []*os.Process {
	p, err := os.FindProcess(pid)
	if err != nil || !isOurs() {
		return nil
	}
	return []*os.Process{p}
}

// handleOn fails the test if the process has ended by itself.
func handleOn(t *testing.T, p *farmtest.Process) *os.Process {
	handles := grab(p.PID(), func() bool { return !p.Exited() })
	require.NotEmpty(t, handles, "a process has ended by itself: %s", p.Log())
	return handles[0]
}

func childrenOf(t *testing.T, parent *os.Process) (children []*os.Process) {
	all, err := process.Pids()
	require.NoError(t, err)
	for _, pid := range all {
		isChild := func() bool {
			parentID, err := (&process.Process{Pid: pid}).Ppid()
			return err == nil && int(parentID) == parent.Pid && parent.Signal(syscall.Signal(0)) == nil
		}
		if isChild() {
			children = append(children, grab(int(pid), isChild)...)
		}
	}
	return children
}

// send ignores a process that has ended.
func send(signal syscall.Signal, processes ...*os.Process) {
	for _, p := range processes {
		_ = p.Signal(signal)
	}
}

// freezeChildren stops a process and then its children, so that it starts no more of them.
func freezeChildren(t *testing.T, parent *os.Process) []*os.Process {
	send(syscall.SIGSTOP, parent)
	children := childrenOf(t, parent)
	send(syscall.SIGSTOP, children...)
	return children
}
