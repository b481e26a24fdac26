package sandbox

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// limits are what one job may have.
type limits struct {
	// memoryBytes is 0 if the machine's memory is unknown. chosen is set if the owner gave it.
	memoryBytes int64
	chosen      bool
	// reserveBytes of memory stay for the worker and the system.
	reserveBytes int64
	processes    uint64
}

func (s *Sandbox) limits() limits {
	l := limits{memoryBytes: s.options.MemoryBytes, chosen: s.options.MemoryBytes > 0}
	if memory, err := host.ReadMemory(); err == nil {
		l.reserveBytes = min(memory.Limit/10, 2<<30)
		if !l.chosen {
			l.memoryBytes = memory.Limit - l.reserveBytes
		}
	}
	// The rest stays for the worker.
	allowed := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &allowed)
	l.processes = min(allowed.Cur, mostProcesses()) / 4 * 3
	return l
}

// watchInterval lets a fast disk take a few hundred megabytes. A look costs some microseconds.
const watchInterval = 50 * time.Millisecond

// The two things that a disk can run out of.
const (
	bytesLeft = iota
	inodesLeft
)

// gauge is one of those, on a disk that the job writes to.
type gauge struct {
	path string
	kind int
	// The job is stopped below floor. short means that the disk was nearly full before it started.
	atStart, floor int64
	short          bool
}

func (g gauge) read() (free, total int64) {
	var stat unix.Statfs_t
	if unix.Statfs(g.path, &stat) != nil {
		return 0, 0
	}
	if g.kind == inodesLeft {
		return int64(stat.Ffree), int64(stat.Files)
	}
	return int64(stat.Bavail) * int64(stat.Bsize), int64(stat.Blocks) * int64(stat.Bsize) //nolint:unconvert // The types differ on macOS.
}

// watch stops a job before the worker runs out of disk or memory. It must look while the job
// runs, because a compiler removes what it could not finish, and a log can say anything.
type watch struct {
	p       *Process
	limits  limits
	since   time.Time
	gauges  []gauge
	oomSeen int64
	// shared are the paths that the owner lets every job write to.
	shared []string

	stop, stopped chan struct{}
	// low is the gauge that ran out, with lowest left. overMemory is set if the job was stopped for that.
	low        *gauge
	lowest     int64
	overMemory bool
}

func newWatch(p *Process, l limits, shared []string) *watch {
	w := &watch{p: p, limits: l, shared: shared, since: time.Now(), oomSeen: systemOOMKills(), stop: make(chan struct{}), stopped: make(chan struct{})}
	for _, path := range []string{string(p.tree), p.temp} {
		for kind, reserve := range []int64{bytesLeft: 1 << 30, inodesLeft: 10_000} {
			g := gauge{path: path, kind: kind}
			// Some file systems have no such limit.
			if free, total := g.read(); total > 0 {
				reserve = min(reserve, total/20)
				g.atStart, g.floor, g.short = free, max(1, min(reserve, free/2)), free < 2*reserve
				w.gauges = append(w.gauges, g)
			}
		}
	}
	return w
}

func (w *watch) run() {
	defer close(w.stopped)
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for tick := 0; ; tick++ {
		select {
		case <-w.stop:
			w.checkDisks()
			return
		case <-ticker.C:
		}
		// Memory is dearer to read, and the kernel stands behind this watch.
		const ticksPerMemoryCheck = 5
		if w.checkDisks(); tick%ticksPerMemoryCheck == 0 {
			w.checkMemory()
		}
		if w.low != nil || w.overMemory {
			w.p.Kill()
			return
		}
	}
}

func (w *watch) checkDisks() {
	for i, g := range w.gauges {
		if free, total := g.read(); total > 0 && free < g.floor && w.low == nil {
			w.low, w.lowest = &w.gauges[i], free
		}
	}
}

// checkMemory stands in for a cgroup.
func (w *watch) checkMemory() {
	if w.p.group != nil {
		return
	}
	memory, err := host.ReadMemory()
	scarce := err == nil && memory.Available < w.limits.reserveBytes/2
	if !scarce && !w.limits.chosen {
		return
	}
	most := w.limits.memoryBytes
	if scarce {
		most = min(most, memory.Limit/2)
	}
	w.overMemory = holdsMore(keeper.Processes(w.p.keeper.Process.Pid, w.p.temp), w.p.status, most)
}

// end is called once the job's processes have gone. filled is set if the job took the disk.
func (w *watch) end() (ending Ending, filled bool) {
	close(w.stop)
	<-w.stopped
	if g := w.low; g != nil {
		// What has come free since was in files that the job held open, or has removed.
		free, _ := g.read()
		taken := max(0, free-w.lowest) + w.written()[g.kind]
		if filled = taken > 0 && taken >= (g.atStart-w.lowest)/2 && !g.short; !filled {
			return Ending{DiskFull: true}, false
		}
		amount := humanize.IBytes(uint64(taken))
		if g.kind == inodesLeft {
			amount = fmt.Sprint(taken, " files")
		}
		return Ending{Excess: "it was filling the machine's disk, and was stopped at " + amount}, true
	}
	switch {
	case w.overMemory || w.p.group.oomKills() > 0:
		ending.Excess = "it ran out of memory: a job may have " + humanize.IBytes(uint64(w.limits.memoryBytes)) + " on this machine"
	case w.p.group == nil && systemOOMKills() > w.oomSeen:
		ending.MemoryShort = true
	}
	return ending, false
}

// written adds up the files that changed while the job ran, wherever it could write.
func (w *watch) written() (amounts [2]int64) {
	const blockBytes = 512
	// File systems keep coarser time.
	since := w.since.Add(-20 * time.Millisecond).UnixNano()
	roots := []string{w.p.job.Dir, w.p.tree.home(), w.p.tree.scratch(), w.p.job.Cache, w.p.job.Compiled}
	if !within(w.p.temp, w.p.tree.scratch()) {
		roots = append(roots, w.p.temp)
	}
	for _, root := range append(roots, w.shared...) {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if stat, err := lstat(path); err == nil && stat.Ctim.Nano() >= since {
				amounts[bytesLeft] += stat.Blocks * blockBytes
				amounts[inodesLeft]++
			}
			return nil
		})
	}
	return amounts
}
