package keeper

import (
	"bytes"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// canLimitChild is false, and does no harm: on macOS the limit counts processes, not threads, and a keeper starts only one.
const canLimitChild = false

func start(p *Plan) (pid int, err error) {
	if p.Path == "" {
		if p.Path, err = os.Executable(); err != nil {
			return 0, err
		}
	}
	if !p.Seatbelt {
		return p.spawn(p.Path, p.Args, syscall.SysProcAttr{})
	}
	args := slices.Concat(SeatbeltCommand(p), []string{"--", p.Path}, p.Args[1:])
	return p.spawn(args[0], args, syscall.SysProcAttr{})
}

// killRest kills what is left of the job, and reports whether anything was.
func killRest(p *Plan) (found bool) {
	for _, pid := range Processes(os.Getpid(), p.Temp) {
		found = unix.Kill(pid, unix.SIGKILL) == nil || found
	}
	return found
}

// Processes lists the processes of a keeper's job. macOS gives orphans to launchd, so they
// are known by the keeper's session, or by the job's temporary directory in their variables.
func Processes(keeper int, temp string) []int {
	const zombie = 5
	mark := []byte("\x00TMPDIR=" + temp + "\x00")
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var found []int
	for i := range all {
		pid := int(all[i].Proc.P_pid)
		if pid == keeper || pid <= 1 || all[i].Proc.P_stat == zombie {
			continue
		}
		if session, _ := unix.Getsid(pid); session == keeper {
			found = append(found, pid)
		} else if arguments, _ := unix.SysctlRaw("kern.procargs2", pid); bytes.Contains(arguments, mark) {
			found = append(found, pid)
		}
	}
	return found
}
