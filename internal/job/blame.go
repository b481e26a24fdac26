package job

import "regexp"

// A failure says how it came about only in words, which stored results and a suite's own runner have too.
var (
	unbuilt = regexp.MustCompile(`^(the build failed|still building|the suite's runner)`)
	killed  = regexp.MustCompile(`signal: (killed|terminated|hangup|interrupt)|SIG(KILL|TERM|HUP|INT)\b|exit status (129|130|137|143)\b`)
)

// Unbuilt tells a failed build from a benchmark that ran and failed.
func (r *Result) Unbuilt() bool { return unbuilt.MatchString(r.Reason) }

// Killed reports whether a signal from outside ended the process, which says nothing of its code.
func (r *Result) Killed() bool { return r.Status == Crashed && killed.MatchString(r.Reason) }
