// Package keeper is the process that stands between a worker and users' code. It enters the
// confinement that a Plan describes, starts the job there, and outlives every process of it.
//
// Any program that links the package becomes a keeper when it is started under Name. The package
// imports little, so that this happens before the rest of a large program is initialised. Go
// initialises packages by the order of their names, so even path/filepath would put a hundred more ahead of it.
package keeper

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Name is a keeper's only argument.
const Name = "kfarm-keeper"

// A keeper's files after the job's three standard streams. The job gets none of them.
const (
	// planFD carries the Plan. When it closes, the job is killed.
	planFD = 3 + iota
	// reportFD carries one Report when the job has started, and one when its last process has gone.
	reportFD
	// heldFD, the host lock, stays open for as long as any process of the job lives.
	heldFD
)

// Grant is a file or tree that the job may use.
type Grant struct {
	Path  string
	Write bool
	// Source is what a mount namespace shows at Path, if not Path itself.
	Source string
	// Overlay holds the options of an overlay to mount at Path, relative to the keeper's directory.
	Overlay string
}

// User is who a job runs as.
type User struct {
	Name     string
	UID, GID int
	Groups   []uint32
}

// Plan says what to start, and inside what.
type Plan struct {
	// Path is the program. If it is empty, the keeper's own is started.
	Path      string
	Args, Env []string
	Dir, Temp string
	User      *User

	// Grants is sorted by path, and holds no links. Links has those that lead to them, with their targets.
	Grants []Grant
	Links  map[string]string
	// Root is an empty folder in which to build the job's file system, if the keeper has namespaces of its own.
	Root string
	// Landlock is the version of Landlock to use, or 0.
	Landlock int
	// GuardSockets needs Seccomp.
	Seccomp, GuardSockets, Seatbelt bool

	// Cgroup is the job's group under version 2, and CgroupsV1 its groups under version 1.
	Cgroup    string
	CgroupsV1 []string
	Processes uint64
}

// Report is what a keeper tells its worker.
type Report struct {
	Error  string
	Status syscall.WaitStatus
}

func init() {
	if len(os.Args) != 1 || os.Args[0] != Name {
		return
	}
	for _, fd := range []int{planFD, reportFD, heldFD} {
		unix.CloseOnExec(fd)
	}
	reports := json.NewEncoder(os.NewFile(reportFD, "reports"))
	// A worker that has gone needs no report.
	status, err := keep(os.NewFile(planFD, "plan"), func() { _ = reports.Encode(Report{}) })
	last := Report{Status: status}
	if err != nil {
		last.Error = err.Error()
	}
	_ = reports.Encode(last)
	// Under the race detector, os.Exit would first sleep for a second.
	unix.Exit(0)
}

func keep(worker io.Reader, started func()) (syscall.WaitStatus, error) {
	var plan Plan
	if err := json.NewDecoder(worker).Decode(&plan); err != nil {
		return 0, fmt.Errorf("reading the plan: %w", err)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	unix.Umask(0o022)
	pid, err := start(&plan)
	if err != nil {
		return 0, err
	}
	started()

	abandoned, exited := make(chan struct{}), make(chan syscall.WaitStatus, 1)
	go func() {
		defer close(abandoned)
		_, _ = io.Copy(io.Discard, worker)
	}()
	go func() { exited <- reapUntil(pid) }()
	for {
		select {
		case <-signals:
			_ = unix.Kill(-pid, unix.SIGTERM)
		case <-abandoned:
			abandoned = nil
			_ = unix.Kill(pid, unix.SIGKILL)
		case status := <-exited:
			// Killing is repeated, since a process may fork while the others are being listed.
			for pause := 200 * time.Microsecond; killRest(&plan); pause = min(2*pause, 100*time.Millisecond) {
				time.Sleep(pause)
			}
			return status, nil
		}
	}
}

// reapUntil collects orphans too, until pid has ended.
func reapUntil(pid int) (status syscall.WaitStatus) {
	for {
		if ended, err := syscall.Wait4(-1, &status, 0, nil); ended == pid || err == syscall.ECHILD {
			return status
		}
	}
}

// spawn starts the job in a process group of its own.
func (p *Plan) spawn(path string, args []string, attributes syscall.SysProcAttr) (int, error) {
	attributes.Setpgid = true
	if p.User != nil {
		attributes.Credential = &syscall.Credential{Uid: uint32(p.User.UID), Gid: uint32(p.User.GID), Groups: p.User.Groups}
		// Only a pipe's owner can open it again, as "> /dev/stderr" does.
		for fd := range 3 {
			var stat unix.Stat_t
			if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO {
				_ = unix.Fchown(fd, p.User.UID, p.User.GID)
			}
		}
	}
	// Root is not held to the limit. Any other keeper needs to be above it, so it limits only its child.
	if os.Geteuid() == 0 || !canLimitChild {
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: p.Processes, Max: p.Processes})
	}
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Dir: p.Dir, Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: &attributes})
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", args[0], err)
	}
	return pid, nil
}

// Within reports whether path is dir, or lies beneath it. Both are clean and absolute.
func Within(path, dir string) bool {
	return dir == "/" || path == dir || len(path) > len(dir) && path[len(dir)] == '/' && path[:len(dir)] == dir
}
