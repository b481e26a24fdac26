package api

import (
	"github.com/kernelfarm/kernelfarm/job"
)

// The limits on a request's comparison.
const (
	MaxRounds          = 200
	MaxBaselineCommits = 2000
)

// SelfTestSlowdown is the factor on the head's times by which a self-test plants a slowdown.
const SelfTestSlowdown = 1.10

// Compare makes a run a paired comparison. The run's own commit, suite and bundle are the head's.
type Compare struct {
	BaseCommit    string `json:"base_commit,omitempty" maxLength:"200"`
	BaseBundle    string `json:"base_bundle,omitempty" doc:"SHA-256 of an uploaded bundle of the base's files."`
	BaseSuiteYAML string `json:"base_suite_yaml,omitempty" doc:"Text of the base's suite file. The default is the head's."`
	BaseSuiteDir  string `json:"base_suite_dir,omitempty" maxLength:"4096" doc:"With base_suite_yaml, its folder in the base's bundle."`
	BaseVariant   string `json:"base_variant,omitempty" maxLength:"200" doc:"Compare the head's other kernels with this one of its own, instead of with another commit."`
	MaxRounds     int    `json:"max_rounds,omitempty" minimum:"0" maximum:"200" doc:"The default is 60."`
	SelfTest      bool   `json:"self_test,omitempty" doc:"Compare the head with itself, and also judge each result with a planted slowdown."`

	AddsSuite      bool   `json:"adds_suite,omitempty" doc:"The head adds the suite file. Results that the base cannot give are then new, and there need be no base_bundle."`
	InsteadOf      string `json:"instead_of,omitempty" maxLength:"200" doc:"The commit that would be the base if it built. Only for messages."`
	AcceptLoosened bool   `json:"accept_loosened,omitempty" doc:"Let the head loosen or drop the base's minimum effects, thresholds, tolerances and checks."`
}

// OneCommit reports whether the base has the head's own files.
func (c *Compare) OneCommit() bool { return c.SelfTest || c.BaseVariant != "" }

// Baseline screens a run against stored results. Compare, given too, settles what they do not clear.
type Baseline struct {
	Branch  string   `json:"branch,omitempty" maxLength:"255" doc:"Only for messages."`
	Commits []string `json:"commits" minItems:"1" maxItems:"2000" doc:"The fork point, then its ancestors, newest first."`
}

// Gate is what a run's times are held against, besides the suite's thresholds.
type Gate string

// A run without a gate has the empty one.
const (
	GatePaired   Gate = "paired"
	GateHistory  Gate = "history"
	GateSelfTest Gate = "self-test"
)

// Gate gives the request's gate, and the commit that the head is compared with.
func (r RunRequest) Gate() (gate Gate, baseCommit string) {
	switch {
	case r.Compare != nil && r.Compare.SelfTest:
		return GateSelfTest, r.Commit
	case r.Compare != nil && r.Baseline != nil:
		return GateHistory, r.Compare.BaseCommit
	case r.Compare != nil:
		return GatePaired, r.Compare.BaseCommit
	case r.Baseline != nil && len(r.Baseline.Commits) > 0:
		return GateHistory, r.Baseline.Commits[0]
	default:
		return "", ""
	}
}

// Change is what became of one benchmark between the base and the head.
type Change string

// New and Vanished benchmarks are on one side only, for a good reason. An Incomplete one should have been compared, and could not be.
const (
	Faster       = Change("faster")
	Slower       = Change("slower")
	Same         = Change("same")
	Inconclusive = Change("inconclusive")
	New          = Change("new")
	Vanished     = Change("vanished")
	Incomplete   = Change("incomplete")
)

// Comparison is one figure of one benchmark on one machine, at the head against the base.
type Comparison struct {
	job.ID
	Machine     string        `json:"machine"`
	Figure      string        `json:"figure,omitempty" doc:"seconds, cycles, tflops, gbps or a metric's name. Absent if this is about a whole benchmark."`
	Unit        string        `json:"unit,omitempty"`
	Better      job.Direction `json:"better,omitempty"`
	Change      Change        `json:"change" enum:"faster,slower,same,inconclusive,new,vanished,incomplete"`
	Reason      string        `json:"reason,omitempty" doc:"Why it could not be compared, or what the judgement rests on."`
	BaseUnbuilt bool          `json:"base_unbuilt,omitempty" doc:"It is incomplete because the base does not build."`
	Dropped     bool          `json:"dropped,omitempty" doc:"It is incomplete because the head no longer gives the figure, or gives it in a unit that cannot be converted."`

	Ratio       *float64 `json:"ratio" doc:"The head's cost over the base's, so above 1 is worse: the ratio of times, or the inverse ratio of rates. Null if a value is not above 0."`
	Low         *float64 `json:"ratio_low" doc:"Lower end of the ratio's confidence interval, if it has one."`
	High        *float64 `json:"ratio_high" doc:"Upper end."`
	BaseValue   *float64 `json:"base_value,omitempty" doc:"Median of base_samples, in the figure's unit."`
	HeadValue   *float64 `json:"head_value,omitempty"`
	BaseSeconds *float64 `json:"base_seconds" doc:"base_value, if the figure is seconds."`
	HeadSeconds *float64 `json:"head_seconds"`
	Rounds      int      `json:"rounds"`
	MinEffect   float64  `json:"min_effect" doc:"The smallest change that counts, as a share: 0.03 is 3%."`
	Detectable  *float64 `json:"detectable" doc:"The smallest change that these rounds could have shown, as a share."`

	Explanation *Explanation `json:"explanation,omitempty" doc:"What else changed between the two sides."`

	BaseSamples []float64 `json:"base_samples,omitempty" doc:"The figure in each round, or in each stored result of a baseline."`
	HeadSamples []float64 `json:"head_samples,omitempty" doc:"The figure in each round."`
	Planted     Change    `json:"planted,omitempty" doc:"In a self-test, the change found with the planted slowdown."`
}

// Rounds is how far the undecided jobs of a run with a gate have come.
type Rounds struct {
	Undecided int `json:"undecided"`
	// Finished is how many rounds all of them have had. Round 0, which builds and checks, counts.
	Finished  int        `json:"finished"`
	Estimates []Estimate `json:"estimates,omitempty" doc:"The first 20 undecided figures that have been timed on both sides."`
}

// MaxEstimates bounds Rounds.Estimates.
const MaxEstimates = 20

// Estimate is how an undecided figure stands. It is no finding, and may still move either way.
type Estimate struct {
	job.ID
	Machine string        `json:"machine"`
	Figure  string        `json:"figure"`
	Better  job.Direction `json:"better"`
	Rounds  int           `json:"rounds"`
	Ratio   *float64      `json:"ratio" doc:"As in a comparison, but as of the latest round at which it was tested, if there has been one."`
	Low     *float64      `json:"ratio_low" doc:"Null until the rounds can bound the ratio."`
	High    *float64      `json:"ratio_high"`
}
