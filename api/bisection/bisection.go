// Package bisection holds the terms in which a bisection is reported: the phase of each step, what the step found,
// and how the search ended. The API's documents use them, and analysis/bisect decides them.
package bisection

import "github.com/kernelfarm/kernelfarm/job"

// Phase is what a comparison is for.
type Phase string

// A search confirms the difference between its ends, halves, and verifies the culprit against its parent.
const (
	Confirm Phase = "confirm"
	Halve   Phase = "halve"
	Verify  Phase = "verify"
)

// Finding is what a comparison says of its head.
type Finding string

// The first four come with a ratio, or with two values.
const (
	Slower       Finding = "slower"
	Faster       Finding = "faster"
	Same         Finding = "same"
	Inconclusive Finding = "inconclusive"
	// Right is a right answer whose figures, if it has any, were not compared.
	Right Finding = "right"
	// Wrong is a wrong output, a crash or a time-out.
	Wrong Finding = "wrong"
	// Untestable means that the head does not build, or lacks the benchmark.
	Untestable Finding = "untestable"
	// Void says nothing of the head, because the base or the farm failed.
	Void Finding = "void"
)

// Reading is the outcome of a comparison.
type Reading struct {
	Finding Finding `json:"finding,omitempty"`
	// Ratio is the head's cost over the base's, so above 1 is worse, and Low and High are its confidence interval. Zero is no bound.
	Ratio  float64 `json:"ratio,omitempty"`
	Low    float64 `json:"ratio_low,omitempty"`
	High   float64 `json:"ratio_high,omitempty"`
	Reason string  `json:"reason,omitempty"`

	// Figure is what was compared. Its values have no Ratio if one of them is not above zero.
	Figure    string        `json:"figure,omitempty"`
	Unit      string        `json:"unit,omitempty"`
	Better    job.Direction `json:"better,omitempty"`
	BaseValue *float64      `json:"base_value,omitempty"`
	HeadValue *float64      `json:"head_value,omitempty"`
}

// Measured reports whether r compares a figure.
func (r Reading) Measured() bool { return r.Ratio > 0 || r.BaseValue != nil && r.HeadValue != nil }

// Outcome is how a search ended.
type Outcome string

// Only Found names a culprit.
const (
	// Found means that one commit makes most of the difference, in a direct comparison with its parent.
	Found Outcome = "found"
	// OneOfSeveral is the same for a stretch, within which no commit could be tested.
	OneOfSeveral Outcome = "one-of-several"
	// Gradual means that the difference is spread over several commits.
	Gradual Outcome = "gradual"
	// Unverified means that the halving pointed at a change which a direct comparison did not show.
	Unverified Outcome = "unverified"
	// BadMergeBase means that the difference comes from the good commit's own branch, which has mended or changed it.
	BadMergeBase Outcome = "bad-merge-base"
	// NoDifference means that the last commit is right, and as fast as the first.
	NoDifference Outcome = "no-difference"
	// Unconfirmed means that noise hides whether it is.
	Unconfirmed Outcome = "unconfirmed"
	// Failed means that a comparison that the search needs could not be made.
	Failed Outcome = "failed"
	// Cancelled means that somebody stopped the search.
	Cancelled Outcome = "cancelled"
)
