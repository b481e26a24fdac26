// Package protocol is how a worker talks to a runner: one JSON request on the
// runner's standard input, then JSON lines back on its standard output until a
// final one. The input stays open, for the turns of a comparison; the runner exits when it closes.
//
// Within a version, fields may be added, and both sides ignore unknown ones.
package protocol

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// Version is the protocol that this release speaks.
const Version = 1

// MaxMessageBytes bounds a request, and an answer apart from a command's results, which have job.MaxPartsBytes.
const MaxMessageBytes = 512 << 10

// Request asks for one job, or, without one, for the machine's devices.
type Request struct {
	Protocol int       `json:"protocol"`
	Config   Config    `json:"config"`
	Job      *job.Spec `json:"job,omitempty"`
	// Dir holds the files of a job that has a workspace. Build asks for its build instead of the job.
	Dir   string `json:"dir,omitempty"`
	Build bool   `json:"build,omitempty"`
	// Secrets are the values of those that the job's command names.
	Secrets map[string]string `json:"secrets,omitempty"`
	Keeping Keeping           `json:"keeping,omitempty"`
	Round   *Round            `json:"round,omitempty"`
}

// Phase is what a runner is busy with. Each has its own allowance of time.
type Phase string

// A job starts in PhaseRun, and returns to it after each build.
const (
	PhaseRun   Phase = "run"
	PhaseBuild Phase = "build"
	// PhaseKeep is the last, in which artifacts are sent.
	PhaseKeep Phase = "keep"
)

// Message is one line from the runner. Any without a phase is final.
type Message struct {
	Protocol int   `json:"protocol"`
	Phase    Phase `json:"phase,omitempty"`
	// Artifact comes only with PhaseKeep.
	Artifact *Piece      `json:"artifact,omitempty"`
	Result   *job.Result `json:"result,omitempty"`
	Devices  []Device    `json:"devices,omitempty"`
	// Report comes with PhaseRun, and Known with the result of a Round.
	Report *Report  `json:"report,omitempty"`
	Known  *Checked `json:"known,omitempty"`
	// Refusal says why the request could not be understood.
	Refusal string `json:"refusal,omitempty"`
}

// Device is what one back end found on a machine.
type Device struct {
	// A worker passes this on to the orchestrator, whose release may not know every field.
	_       struct{} `json:"-" additionalProperties:"true"`
	Backend string   `json:"backend"`
	Info
	// Absent is why the back end cannot be used; it is empty if it can.
	Absent string `json:"absent,omitempty"`
	// Failing means that it is Absent although the device is there, because that is busy or broken.
	Failing bool `json:"failing,omitempty"`
}

// Expected lists the back ends that have a device, usable or not. Without their results a run is incomplete.
func Expected(devices []Device) []string {
	var names []string
	for _, d := range devices {
		if d.Absent == "" || d.Failing {
			names = append(names, d.Backend)
		}
	}
	return names
}

// Present lists the back ends that can be used.
func Present(devices []Device) []string {
	var names []string
	for _, d := range devices {
		if d.Absent == "" {
			names = append(names, d.Backend)
		}
	}
	return names
}

// discoveryTimeout bounds a request without a job.
const discoveryTimeout = time.Minute

const keepTimeout = 5 * time.Minute

// Deadline counts down the allowance of the current phase. Runner and worker
// each keep one, since either may be the one that is stuck or gone.
type Deadline struct {
	timer   *time.Timer
	phase   Phase
	since   time.Time
	allowed map[Phase]time.Duration
	spent   map[Phase]time.Duration
}

// NewDeadline starts the clock for a request.
func NewDeadline(request Request) *Deadline {
	allowed := map[Phase]time.Duration{PhaseRun: discoveryTimeout, PhaseKeep: keepTimeout}
	if request.Job != nil {
		allowed[PhaseRun], allowed[PhaseBuild] = request.Job.Budget.Timeout.Duration(), request.Job.Budget.BuildTimeout.Duration()
	}
	first := PhaseRun
	if request.Build {
		first = PhaseBuild
	}
	return &Deadline{
		timer: time.NewTimer(allowed[first]), phase: first, since: time.Now(),
		allowed: allowed, spent: map[Phase]time.Duration{},
	}
}

// Enter switches to phase's allowance, and reports whether any is left. A phase from a later release counts as running.
func (d *Deadline) Enter(phase Phase) bool {
	if phase != PhaseBuild && phase != PhaseKeep {
		phase = PhaseRun
	}
	d.spent[d.phase] += time.Since(d.since)
	d.phase, d.since = phase, time.Now()
	left := d.allowed[phase] - d.spent[phase]
	d.timer.Reset(left)
	return left > 0
}

// Expired delivers when time is up.
func (d *Deadline) Expired() <-chan time.Time { return d.timer.C }

// Cause tells a build that ran out of time from a job that did.
func (d *Deadline) Cause() job.Cause {
	if d.phase == PhaseBuild {
		return job.CauseBuild
	}
	return job.CauseCode
}

// Reason describes the allowance that ran out.
func (d *Deadline) Reason() string {
	if d.phase == PhaseBuild {
		return "still building after " + d.allowed[d.phase].String()
	}
	if d.phase == PhaseKeep {
		return "still sending its artifacts after " + d.allowed[d.phase].String()
	}
	return "still running after " + d.allowed[d.phase].String()
}
