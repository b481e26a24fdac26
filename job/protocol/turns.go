package protocol

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// Round makes a job one side of a round of a comparison. A runner that does not know it measures the job as any other.
type Round struct {
	// Turns asks the runner to send a Report once its kernel is loaded and checked, and after each Turn but the last.
	Turns bool    `json:"turns,omitempty"`
	Known Checked `json:"known,omitzero"`
}

// Checked is what a job's checks have shown so far. The worker keeps it between rounds, and it holds no answer.
type Checked struct {
	// Right is keyed by the SHA-256 of inputs and outputs that the reference has passed.
	Right map[string]Accuracy `json:"right,omitempty"`
	// NewInputs is the least time of a call on new inputs that the reference has passed.
	NewInputs job.Seconds `json:"new_inputs,omitempty"`
	// Builds has the SHA-256 of the compiled reference and generator, by role.
	Builds map[string]string `json:"builds,omitempty"`
}

// MaxRight bounds Checked.Right. A kernel that needs more gives other bits every time.
const MaxRight = 8

// Accuracy is the error of outputs against their reference.
type Accuracy struct {
	Whole    float64 `json:"whole"`
	WorstRow float64 `json:"worst_row"`
}

// Report says that a runner waits for its next Turn.
type Report struct {
	// Batch and Core come before the first turn. Core is where a kernel with one thread has been running.
	Batch int  `json:"batch,omitempty"`
	Core  *int `json:"core,omitempty"`
	// Known comes with them, for the other side's first check.
	Known *Checked `json:"known,omitempty"`
	// Seconds is the time of one call in the quickest sample of the turn that has just ended, and Mean that in all its samples.
	Seconds float64 `json:"seconds,omitempty"`
	Mean    float64 `json:"mean,omitempty"`
}

// Turn is a line to a runner that waits.
type Turn struct {
	// Batch and Core, if set, hold from now on.
	Batch int  `json:"batch,omitempty"`
	Core  *int `json:"core,omitempty"`
	// Last ends the turns. With Alone the other side has dropped out, and the job is timed as any other.
	Last  bool `json:"last,omitempty"`
	Alone bool `json:"alone,omitempty"`
}

// InTurns is a side's part of a budget. Turns cancel the noise that longer sampling would have to average out.
func InTurns(b job.Budget) job.Budget {
	// Each turn warms its side again, and a clock that is still rising favours neither.
	b.WarmUp, b.MinSampling, b.MaxSampling = b.WarmUp/20, b.MinSampling/10, b.MaxSampling/5
	return b
}

// Excluding calls wait, and charges its time to no allowance.
func (d *Deadline) Excluding(wait func()) {
	d.Enter(d.phase)
	wait()
	d.since = time.Now()
	d.Enter(d.phase)
}
