package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	canLimitChild = true
	// ownProgram can be started even where its file is out of sight, or has been replaced.
	ownProgram = "/proc/self/exe"
)

func start(p *Plan) (int, error) {
	// These are opened first, since the job's file system lets nobody write to them.
	var attributes syscall.SysProcAttr
	if p.Cgroup != "" {
		fd, err := unix.Open(p.Cgroup, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, fmt.Errorf("opening %s: %w", p.Cgroup, err)
		}
		attributes.UseCgroupFD, attributes.CgroupFD = true, fd
	}
	var tasks []*os.File
	for _, group := range p.CgroupsV1 {
		file, err := os.OpenFile(group+"/tasks", os.O_WRONLY, 0)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		tasks = append(tasks, file)
	}
	defer offerChildrenToOOMKiller()()

	if p.Root != "" {
		if err := enterRoot(p); err != nil {
			return 0, err
		}
	} else if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("becoming a subreaper: %w", err)
	}
	// A job of the same user must not trace its keeper.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("refusing tracers: %w", err)
	}

	var pid int
	done := make(chan error)
	go func() {
		// Restrictions bind one thread and what it starts. This one is never unlocked, so it ends with the goroutine.
		runtime.LockOSThread()
		err := restrictThread(p, tasks)
		if err == nil {
			pid, err = p.spawn(cmp.Or(p.Path, ownProgram), p.Args, attributes)
		}
		done <- err
	}()
	if err := <-done; err != nil {
		return 0, err
	}
	_ = unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: p.Processes, Max: p.Processes}, nil)
	return pid, nil
}

func restrictThread(p *Plan, tasks []*os.File) error {
	for _, file := range tasks {
		// A thread that moves itself is spared the wait of some milliseconds that moving a process takes.
		if _, err := file.WriteString("0"); err != nil {
			return err
		}
	}
	if p.Root == "" && p.Landlock == 0 && p.User == nil {
		return nil
	}
	// Without ambient capabilities, a program that is not root's starts with none. Some kernels have no such thing.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	if p.Landlock > 0 {
		if err := applyLandlock(p); err != nil {
			return fmt.Errorf("applying Landlock: %w", err)
		}
	}
	if p.Seccomp {
		if err := applySeccomp(p); err != nil {
			return fmt.Errorf("applying the seccomp filter: %w", err)
		}
	}
	return nil
}

// offerChildrenToOOMKiller makes processes that start before undo the kernel's first choice when memory runs out.
func offerChildrenToOOMKiller() (undo func()) {
	const path = "/proc/self/oom_score_adj"
	before, _ := os.ReadFile(path)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return func() {}
	}
	_, _ = file.WriteString("1000")
	return func() {
		_, _ = file.WriteAt(before, 0)
		_ = file.Close()
	}
}

// killRest kills what is left of the job, and reports whether anything was. Every orphan is the keeper's child.
func killRest(p *Plan) bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG|syscall.WALL, nil)
		if errors.Is(err, syscall.ECHILD) {
			return false
		}
		if pid <= 0 {
			break
		}
	}
	if p.Root != "" && os.Getpid() == 1 {
		_ = unix.Kill(-1, unix.SIGKILL)
		return true
	}
	for _, pid := range Processes(os.Getpid(), p.Temp) {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	return true
}
