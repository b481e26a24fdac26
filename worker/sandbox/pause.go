package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// census is the job's processes, as they were when the system's newest process was newest.
type census struct {
	pids   []int
	newest int
	// stopped are the process groups that wait for Resume.
	stopped []int
}

// Pause stops every process of the job.
func (p *Process) Pause() {
	// One may start another before it stops. On a busy machine there is always a newer process, hence the bound.
	const looks = 4
	for range looks {
		newest, before := newestProcess(), len(p.census.stopped)
		if p.census.pids == nil || newest != p.census.newest {
			p.recount(newest)
		}
		for _, pid := range p.census.pids {
			if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(p.census.stopped, group) {
				_ = unix.Kill(-group, unix.SIGSTOP)
				p.census.stopped = append(p.census.stopped, group)
			}
		}
		if len(p.census.stopped) == before {
			return
		}
	}
}

// recount reads only the new processes where it can, since reading all takes as long as a turn.
func (p *Process) recount(newest int) {
	const mostNew = 64
	c, root := &p.census, p.keeper.Process.Pid
	from := c.newest
	c.newest = newest
	if c.pids == nil || newest < from || newest > from+mostNew {
		c.pids = keeper.Processes(root, p.temp)
		return
	}
	for pid := from + 1; pid <= newest; pid++ {
		// A number that is given anew no longer belongs to the process that had it.
		c.pids = slices.DeleteFunc(c.pids, func(known int) bool { return known == pid })
		// An orphan's parent is the keeper.
		if parent := parentOf(pid); parent == root || slices.Contains(c.pids, parent) {
			c.pids = append(c.pids, pid)
		}
	}
}

// parentOf is 0 for a process that has gone.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return parent
}

// Resume undoes Pause.
func (p *Process) Resume() {
	for _, group := range p.census.stopped {
		_ = unix.Kill(-group, unix.SIGCONT)
	}
	p.census.stopped = nil
}

// newestProcess is the number that Linux gave last, to a process or a thread. Elsewhere it is 0, and a new one is known only by its group.
func newestProcess() (pid int) {
	load, _ := os.ReadFile("/proc/loadavg")
	_, _ = fmt.Sscan(string(load[bytes.LastIndexByte(load, ' ')+1:]), &pid)
	return pid
}
