package job

import (
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Cause is how a failure came about, where the status leaves that open. It decides whether a base counts as wrong or
// as absent, and whether a bisection steps over a commit.
type Cause string

const (
	// CauseCode means that the benchmark or its check ran, and failed by itself.
	CauseCode Cause = "code"
	// CauseBuild means that the user's files did not build, so nothing ran.
	CauseBuild Cause = "build"
	// CauseKilled means that something outside ended the process, which says nothing of its code.
	CauseKilled Cause = "killed"
	// CauseOmitted means that the commit no longer gives a result that it used to.
	CauseOmitted Cause = "omitted"
)

var causes = []Cause{CauseCode, CauseBuild, CauseKilled, CauseOmitted}

// Because gives a failure its cause.
func (r Result) Because(cause Cause) Result {
	r.Cause = cause
	return r
}

// CauseOfExit tells from the error of a finished process whether it was killed or failed by itself.
func CauseOfExit(err error) Cause {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return CauseCode
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	// A shell reports its child's signal as an exit status of 128 and the signal's number.
	signal := syscall.Signal(status.ExitStatus() - 128)
	if status.Signaled() {
		signal = status.Signal()
	}
	if slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT}, signal) {
		return CauseKilled
	}
	return CauseCode
}

// Unbuilt tells a failed build from a benchmark that ran and failed.
func (r *Result) Unbuilt() bool { return r.cause() == CauseBuild }

// Killed reports whether something outside ended the process or its check.
func (r *Result) Killed() bool { return r.cause() == CauseKilled }

var (
	unbuiltReason = regexp.MustCompile(`^(in round \d+: )?(the build failed|still building|the suite's runner)`)
	killedReason  = regexp.MustCompile(`signal: (killed|terminated|hangup|interrupt)|SIG(KILL|TERM|HUP|INT)\b|exit status (129|130|137|143)\b|the machine ran out of memory`)
)

// cause reads the reason only of a result that states no cause: one stored at schema 11, one from a runner that a suite
// builds from that release, or one whose only evidence is a dead process's own words.
func (r *Result) cause() Cause {
	// What follows is the check's own output.
	reason, _, _ := strings.Cut(r.Reason, ", so nothing was timed")
	switch {
	case r.Cause != "":
		return r.Cause
	case unbuiltReason.MatchString(reason):
		return CauseBuild
	case (r.Status == Crashed || r.Status == Incorrect) && killedReason.MatchString(reason):
		return CauseKilled
	default:
		return ""
	}
}
