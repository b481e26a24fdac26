package job

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// What a job that runs a user's program has in place of an operation. Imported results have the same, and so share its series.
const (
	CommandOp               = "command"
	CommandDefinition       = "external"
	TimerHarness      Timer = "harness"
)

// Command is a user's own benchmark or test program.
type Command struct {
	// Run and Check are shell commands. Check must succeed before Run is started.
	Run   string            `json:"run"`
	Check string            `json:"check,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	// Matrix holds this job's values of the parameters.
	Matrix map[string]string `json:"matrix,omitempty"`

	// Results are globs of the files to read. Without them the standard output is read.
	Results []string `json:"results,omitempty"`
	Format  string   `json:"format,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	Unit    string   `json:"unit,omitempty"`
	Better  string   `json:"better,omitempty"`
	Decimal string   `json:"decimal,omitempty"`

	// Expect is the fewest results that make the output whole.
	Expect int `json:"expect,omitempty"`

	// NameParts is a regular expression whose named groups pick values out of each result's name.
	NameParts string `json:"name_parts,omitempty"`
	// Rename, FLOPs and Bytes may use those values and the matrix's.
	Rename string `json:"rename,omitempty"`
	FLOPs  string `json:"flops,omitempty"`
	Bytes  string `json:"bytes,omitempty"`
}

// Workspace is the user's files that a job runs in.
type Workspace struct {
	// Bundle is the SHA-256 of the files' archive.
	Bundle string `json:"bundle"`
	// Build is a shell command, run once for each machine and bundle.
	Build string `json:"build,omitempty"`
	// Runner is the path in the workspace of a kfarm-runner, which then runs the built-in operations.
	Runner string `json:"runner,omitempty"`
	// Copy tells apart separate builds of the same files.
	Copy string `json:"copy,omitempty"`
	// Run is a random number that one run's jobs share, so that they try a failing build only once.
	Run int64 `json:"run,omitempty"`
}

// Thresholds are limits that each of a job's results must keep. Zero is no limit.
type Thresholds struct {
	MaxSeconds float64 `json:"max_seconds,omitempty"`
	MinTFLOPs  float64 `json:"min_tflops,omitempty"`
	MinGBps    float64 `json:"min_gbps,omitempty"`
}

const noTimeToJudge = "there is a threshold, and no time to hold against it"

// breach says how r misses a limit. A limit on a rate that r lacks is missed, or it could never fail.
func (t Thresholds) breach(r *Result) string {
	if r.Seconds == nil {
		// A test's verdict has no time to judge. A right answer with a reason is one whose time was refused.
		if t != (Thresholds{}) && r.Status == OK && r.Reason != "" {
			return noTimeToJudge
		}
		return ""
	}
	if t.MaxSeconds > 0 && *r.Seconds > t.MaxSeconds {
		return fmt.Sprintf("%.3g s is above the threshold of %.3g", *r.Seconds, t.MaxSeconds)
	}
	for _, limit := range []struct {
		unit  string
		least float64
		rate  *float64
	}{{"TFLOPs", t.MinTFLOPs, r.TFLOPs}, {"GB/s", t.MinGBps, r.GBps}} {
		switch {
		case limit.least == 0:
		case limit.rate == nil:
			return fmt.Sprintf("there is a threshold on %s, and the result has no such figure", limit.unit)
		case *limit.rate < limit.least:
			return fmt.Sprintf("%.3g %s is below the threshold of %.3g", *limit.rate, limit.unit, limit.least)
		}
	}
	return ""
}

// TestsPassed is a metric of the result that sums up a harness's tests, which measures nothing.
const TestsPassed = "passed"

// Unit describes one of a result's metrics.
type Unit struct {
	Unit string `json:"unit,omitempty"`
	// Better is "lower", "higher" or unknown.
	Better string `json:"better,omitempty"`
}

// Part is one of the results that a command printed.
type Part struct {
	Name    string             `json:"name"`
	Status  Status             `json:"status"`
	Reason  string             `json:"reason,omitempty"`
	Seconds float64            `json:"seconds,omitempty"`
	Samples []float64          `json:"samples,omitempty"`
	Work    Work               `json:"work,omitzero" required:"false"`
	Metrics map[string]float64 `json:"metrics,omitempty"`
	Units   map[string]Unit    `json:"metric_units,omitempty"`
}

// Expand returns what a job's result is stored and shown as: one result for each part, or else itself.
func (r Result) Expand(spec Spec) []Result {
	if len(r.Parts) == 0 {
		return []Result{r}
	}
	results := make([]Result, len(r.Parts))
	for i, part := range r.Parts {
		result := Result{
			Machine: r.Machine, Status: part.Status, Reason: part.Reason, Work: part.Work,
			Metrics: part.Metrics, Units: part.Units, Conditions: r.Conditions,
		}
		if part.Seconds != 0 {
			result.Timing = Timing{Seconds: &part.Seconds, Timer: TimerHarness, Samples: part.Samples}
		}
		if len(part.Samples) > 1 {
			result.Spread = Finite(stats.Summarize(part.Samples).Spread)
		}
		if part.Status != OK && part.Reason == "" {
			result.Reason = "the harness gave no reason"
		}
		spec.Name = CleanReason(part.Name)
		result.Settle(spec)
		results[i] = result
	}
	if timed := slices.ContainsFunc(r.Parts, func(p Part) bool { return p.Seconds != 0 }); !timed && spec.Thresholds != (Thresholds{}) && results[0].Status == OK {
		results[0].Regression = noTimeToJudge
	}
	return results
}
