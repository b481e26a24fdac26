// Package job holds the types that every part of the farm exchanges. A Spec says what to measure: a kernel with its
// operation, or a user's command. A Result is what came of it, with its status and figures, and a Verdict judges a set of
// results. They travel as JSON between the runner, the worker and the orchestrator, so the package depends on none of those.
package job

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"
)

// Timer is the clock that a time was, or should be, read from.
type Timer string

// A suite asks for TimerDevice, TimerWall or TimerNone. A result names the
// clock really used: a CPU has only the wall clock, and an IPU counts cycles.
const (
	TimerDevice Timer = "device"
	TimerWall   Timer = "wall"
	TimerCycles Timer = "cycles"
	TimerNone   Timer = "none"
)

// ID tells the jobs of one run on one machine apart.
type ID struct {
	Name    string `json:"name"`
	Variant string `json:"variant"`
	DType   string `json:"dtype"`
	Backend string `json:"backend"`
}

func (id ID) String() string {
	return fmt.Sprintf("%s %s %s %s", id.Name, id.Variant, id.DType, id.Backend)
}

// Hash is a number that tells IDs apart, for seeding.
func (id ID) Hash() int64 { return int64(crc32.ChecksumIEEE([]byte(id.String()))) }

// Spec is one case and variant, ready to run.
type Spec struct {
	ID
	Op     string          `json:"op"`
	Params json.RawMessage `json:"params"`
	Timer  Timer           `json:"timer"`
	// Cold asks for the device's cache to be flushed before each iteration.
	Cold bool  `json:"cold,omitempty"`
	Twin *Twin `json:"twin,omitempty"`
	Work Work  `json:"work"`
	// Command and Kernel are what Kind says the job runs. Operation is set if Op is the user's own.
	Command   *Command   `json:"command,omitempty"`
	Kernel    *Kernel    `json:"kernel,omitempty"`
	Operation *Operation `json:"operation,omitempty"`
	// Defines are tuned values, which replace the kernel's defaults.
	Defines Defines `json:"defines,omitempty"`
	// Workspace is set if the job needs the user's files.
	Workspace *Workspace `json:"workspace,omitempty"`
	// Unplaceable says why no machine can run the job. Such a job is not run, and only records a missing result.
	Unplaceable string     `json:"unplaceable,omitempty"`
	Thresholds  Thresholds `json:"thresholds,omitempty"`
	// Definition hashes what is measured, so that an edited case starts a new series.
	Definition string `json:"definition"`
	Seed       int64  `json:"seed"`
	Budget     Budget `json:"budget"`
	// Profile is set in a run that asks for profiles.
	Profile ProfileMode `json:"profile,omitempty"`
	// Base is the same job at the base of a paired comparison.
	Base *Spec `json:"base,omitempty"`
	// IsBase marks that base, within the worker that runs it.
	IsBase bool `json:"-"`
}

// Kind is what a job runs.
type Kind int

const (
	// KindBuiltin is one of the farm's own kernels.
	KindBuiltin Kind = iota
	// KindSource is a user's kernel, which the farm builds, checks and times.
	KindSource
	// KindCommand is a user's program, which measures itself.
	KindCommand
)

// Kind tells what s runs.
func (s *Spec) Kind() Kind {
	switch {
	case s.Command != nil:
		return KindCommand
	case s.Kernel != nil:
		return KindSource
	default:
		return KindBuiltin
	}
}

// Twin is a second variant that must agree with the job's on the same device.
type Twin struct {
	Variant string  `json:"variant"`
	MaxAbs  float64 `json:"max_abs"`
}

// Work is the cost of one iteration, by the operation's formula.
type Work struct {
	FLOPs    float64 `json:"flops,omitempty"`
	Bytes    float64 `json:"bytes,omitempty"`
	Elements float64 `json:"elements,omitempty"`
}

// Seconds is a duration that reads plainly in JSON.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Budget bounds the time that a job takes.
type Budget struct {
	WarmUp Seconds `json:"warm_up"`
	// Sampling lasts at least MinSampling, and ends at MaxSampling even if the median still moves.
	MinSampling Seconds `json:"min_sampling"`
	MaxSampling Seconds `json:"max_sampling"`
	// GiveUpAbove, if set, ends sampling at once for a kernel whose every sample is slower.
	GiveUpAbove Seconds `json:"give_up_above,omitempty"`
	// Timeout covers everything but building the kernel, which has BuildTimeout.
	Timeout      Seconds `json:"timeout"`
	BuildTimeout Seconds `json:"build_timeout"`
}

// DefaultBudget suits a check on every commit.
func DefaultBudget() Budget {
	return Budget{WarmUp: 0.1, MinSampling: 0.25, MaxSampling: 1.5, Timeout: 600, BuildTimeout: 900}
}

// Thorough returns b with the long warm-up and sampling of --thorough.
func (b Budget) Thorough() Budget {
	b.WarmUp, b.MinSampling, b.MaxSampling = 3, 10, 10
	// A twin is sampled too, and a suite's time-out was chosen without this time in mind.
	b.Timeout += 2 * (b.WarmUp + b.MaxSampling)
	return b
}
