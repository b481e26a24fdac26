package job

// Verdict is the judgement on a whole run.
type Verdict string

// The verdicts, each with its own exit code.
const (
	VerdictPass       Verdict = "pass"
	VerdictRegressed  Verdict = "regressed"
	VerdictIncorrect  Verdict = "incorrect"
	VerdictIncomplete Verdict = "incomplete"
	// VerdictInconclusive means that nothing is wrong or known to be slower, but that some comparison is undecided.
	VerdictInconclusive Verdict = "inconclusive"
)

// ExitCode is the process exit status for v. A verdict that this release does not know never passes.
func (v Verdict) ExitCode() int {
	switch v {
	case VerdictPass:
		return 0
	case VerdictRegressed:
		return 1
	case VerdictIncorrect:
		return 3
	case VerdictInconclusive:
		return 5
	default:
		return 4
	}
}

// Tally counts outcomes by what they mean for the verdict.
type Tally struct {
	OK int `json:"ok"`
	// Wrong counts wrong outputs, crashes and time-outs.
	Wrong int `json:"wrong"`
	// Unsupported counts cases that a present device cannot run.
	Unsupported int `json:"unsupported"`
	// Missing counts jobs that should have had an answer and have none.
	Missing int `json:"missing"`
	// Regressed counts those of OK that miss a threshold or are slower than their base.
	Regressed int `json:"regressed,omitempty"`
	// Inconclusive counts undecided comparisons.
	Inconclusive int `json:"inconclusive,omitempty"`
}

// Count adds one outcome.
func (t *Tally) Count(status Status, fault Fault) {
	switch {
	case status == OK:
		t.OK++
	case status == Incorrect, status == Crashed, status == Timeout:
		t.Wrong++
	case status == Unsupported && fault == "":
		t.Unsupported++
	default:
		t.Missing++
	}
}

// Add adds another tally.
func (t *Tally) Add(other Tally) {
	t.OK += other.OK
	t.Wrong += other.Wrong
	t.Unsupported += other.Unsupported
	t.Missing += other.Missing
	t.Regressed += other.Regressed
	t.Inconclusive += other.Inconclusive
}

// Total is the number of outcomes counted.
func (t Tally) Total() int { return t.OK + t.Wrong + t.Unsupported + t.Missing }

// Verdict judges the tally of a run that planned the given number of jobs, each of which has at least one result.
func (t Tally) Verdict(planned int) Verdict {
	switch {
	case t.Wrong > 0:
		return VerdictIncorrect
	case t.Missing > 0, t.OK == 0, t.Total() < planned:
		return VerdictIncomplete
	case t.Regressed > 0:
		return VerdictRegressed
	case t.Inconclusive > 0:
		return VerdictInconclusive
	default:
		return VerdictPass
	}
}

// TallyOf counts results.
func TallyOf(results []Result) Tally {
	var t Tally
	for _, r := range results {
		t.Count(r.Status, r.Fault)
		if r.Regression != "" {
			t.Regressed++
		}
	}
	return t
}
