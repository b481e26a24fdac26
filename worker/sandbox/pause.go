package sandbox

import (
	"bytes"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// census is the job's processes, as they were when the system's newest process was newest.
type census struct {
	pids   []int
	newest string
	// stopped are the process groups that wait for Resume.
	stopped []int
}

// Pause stops every process of the job.
func (p *Process) Pause() {
	// One may start another before it stops. On a busy machine there is always a newer process, hence the bound.
	const looks = 4
	for range looks {
		newest, before := newestProcess(), len(p.census.stopped)
		// Listing takes milliseconds, which is as long as a turn.
		if p.census.pids == nil || newest != p.census.newest {
			p.census.pids, p.census.newest = keeper.Processes(p.keeper.Process.Pid, p.temp), newest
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

// Resume undoes Pause.
func (p *Process) Resume() {
	for _, group := range p.census.stopped {
		_ = unix.Kill(-group, unix.SIGCONT)
	}
	p.census.stopped = nil
}

// newestProcess changes whenever a process starts on Linux. Elsewhere it is empty, and a new one is known only by its group.
func newestProcess() string {
	load, _ := os.ReadFile("/proc/loadavg")
	return string(load[bytes.LastIndexByte(load, ' ')+1:])
}
