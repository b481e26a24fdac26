package job

import (
	"regexp"
	"strings"
)

// A failure says how it came about only in words, which stored results and a suite's own runner have too.
var (
	unbuilt = regexp.MustCompile(`^(in round \d+: )?(the build failed|still building|the suite's runner)`)
	killed  = regexp.MustCompile(`signal: (killed|terminated|hangup|interrupt)|SIG(KILL|TERM|HUP|INT)\b|exit status (129|130|137|143)\b|the machine ran out of memory`)
)

// Unbuilt tells a failed build from a benchmark that ran and failed.
func (r *Result) Unbuilt() bool { return unbuilt.MatchString(r.Reason) }

// Killed reports whether something outside ended the process or its check, which says nothing of its code.
func (r *Result) Killed() bool {
	// What follows is the check's own output.
	cause, _, _ := strings.Cut(r.Reason, ", so nothing was timed")
	return (r.Status == Crashed || r.Status == Incorrect) && killed.MatchString(cause)
}
