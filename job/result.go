package job

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/host"
)

// Status is how a job ended.
type Status string

// Every job ends with exactly one of these.
const (
	OK          Status = "ok"
	Incorrect   Status = "incorrect"
	Crashed     Status = "crashed"
	Timeout     Status = "timeout"
	Unsupported Status = "unsupported"
	Lost        Status = "lost"
	Cancelled   Status = "cancelled"
)

// Fault blames the machine, not the code under test, for a missing result.
type Fault string

const (
	// FaultNoDevice means that the back end's device is absent.
	FaultNoDevice Fault = "no-device"
	// FaultTransient means that another try may succeed.
	FaultTransient Fault = "transient"
	// FaultDeviceBroken means that the machine needs a person's attention.
	FaultDeviceBroken Fault = "device-broken"
)

// Stop is why sampling ended.
type Stop string

// Sampling ends when the median is stable, when time is up, or after the three samples of a very slow case.
const (
	StopStable Stop = "stable"
	StopBudget Stop = "budget"
	StopSlow   Stop = "slow"
)

// Timing is the measured speed of one variant. Times are for one iteration.
type Timing struct {
	// Seconds is the median of Samples.
	Seconds *float64 `json:"seconds"`
	// Spread is the interquartile range of Samples over their median.
	Spread        *float64  `json:"spread,omitempty"`
	Timer         Timer     `json:"timer,omitempty"`
	Stop          Stop      `json:"stop,omitempty"`
	Batch         int       `json:"batch,omitempty"`
	Samples       []float64 `json:"samples,omitempty"`
	WallSeconds   *float64  `json:"wall_seconds,omitempty"`
	DeviceSeconds *float64  `json:"device_seconds,omitempty"`
	Cycles        *float64  `json:"cycles,omitempty"`
}

// TwinResult compares a job with its twin.
type TwinResult struct {
	Variant    string   `json:"variant"`
	MaxAbsDiff *float64 `json:"max_abs_diff"`
	// NotCompared says why the twin could not run here.
	NotCompared string `json:"not_compared,omitempty"`
	Timing
}

// Result is the outcome of one job on one machine. Only an OK result carries a time.
type Result struct {
	ID
	Machine string `json:"machine"`
	Status  Status `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Fault   Fault  `json:"fault,omitempty"`
	Cause   Cause  `json:"cause,omitempty"`
	// Reproduce is the command that repeats a wrong result.
	Reproduce string `json:"reproduce,omitempty"`
	// Regression says how a right answer misses one of its thresholds.
	Regression string `json:"regression,omitempty"`
	Timing
	TFLOPs            *float64 `json:"tflops"`
	GBps              *float64 `json:"gbps"`
	ElementsPerSecond *float64 `json:"elements_per_second,omitempty"`
	// MaxError is the largest relative L2 error of any output against the float64 reference.
	MaxError      *float64    `json:"max_error"`
	WorstRowError *float64    `json:"worst_row_error,omitempty"`
	Twin          *TwinResult `json:"twin,omitempty"`
	// BuildSeconds is the time spent compiling and loading the kernel.
	BuildSeconds float64            `json:"build_seconds,omitempty"`
	Metrics      map[string]float64 `json:"metrics,omitempty"`
	Units        map[string]Unit    `json:"metric_units,omitempty"`
	// Work is set for a command's result, which has no operation to count it, and has the bytes of a module that states none.
	Work Work `json:"work,omitzero"`
	// Stated are the rates that a command printed itself, unless a formula replaces them.
	Stated Rates `json:"stated_rates,omitzero"`
	// Parts are a command's results, on their way to Expand.
	Parts []Part `json:"parts,omitempty"`
	// Upload is set on a stub: it is the SHA-256 of the whole result, which the worker has sent over HTTP.
	Upload     string     `json:"upload,omitempty" hidden:"true"`
	Conditions Conditions `json:"conditions"`
	// Profile is from a pass apart from the timing. Of a command's results, only one has it.
	Profile *Profile `json:"profile,omitempty"`
	// Suspect marks a result from a span in which the machine's canary was slow or wrong.
	Suspect bool            `json:"suspect,omitempty"`
	Op      string          `json:"op"`
	Params  json.RawMessage `json:"params,omitempty"`
	Seed    int64           `json:"seed"`
	// Base is the other half of a round of a paired comparison, on its way to be judged.
	Base *Result `json:"base,omitempty" hidden:"true"`
}

// Conditions is the state of the machine while a result was measured.
type Conditions struct {
	Device string `json:"device,omitempty"`
	// Emulated results prove correctness only and never enter history.
	Emulated  bool     `json:"emulated,omitempty"`
	Path      string   `json:"path,omitempty"`
	Threads   int      `json:"threads,omitempty"`
	Load      *float64 `json:"load,omitempty"`
	Thermal   string   `json:"thermal,omitempty"`
	Celsius   float64  `json:"celsius,omitempty"`
	Power     string   `json:"power,omitempty"`
	LowPower  bool     `json:"low_power,omitempty"`
	ClockMHz  float64  `json:"clock_mhz,omitempty"`
	Throttled bool     `json:"throttled,omitempty"`
	OS        string   `json:"os,omitempty"`
	Driver    string   `json:"driver,omitempty"`
	// CPUQuota is how many CPUs' worth of time a control group allows, if one sets a limit.
	CPUQuota float64 `json:"cpu_quota,omitempty"`
	// Toolchain names the compilers that built a user's program.
	Toolchain string `json:"toolchain,omitempty"`
	// Version is that of the kfarm whose built-in kernel ran.
	Version string `json:"version,omitempty"`
	// Settings are those that affect speed and were not at their defaults, such as "cpu.path=avx2 threads=4".
	Settings string `json:"settings,omitempty"`
	// Reference is a digest of the files that define a user's operation.
	Reference string `json:"reference,omitempty"`
	Facts     Facts  `json:"facts,omitempty"`
	// Code is a digest of a kernel's machine code and launches.
	Code string `json:"code,omitempty"`
	// Defines are those that it ran with, tuned or not.
	Defines Defines `json:"defines,omitempty"`
	// Notes holds what only one back end knows, such as the route taken or a throttle reason.
	Notes map[string]string `json:"notes,omitempty"`
}

// DescribeHost fills in what the host knows of a measurement between two states. The worker adds the OS, which is slow to find.
func (c *Conditions) DescribeHost(before, after host.State) {
	c.Load = before.Load
	c.Thermal, c.Power, c.LowPower, c.CPUQuota = after.Thermal, after.Power, after.LowPower, after.CPUQuota
	c.ClockMHz, c.Celsius, c.Throttled = after.ClockMHz, after.Celsius, after.ThrottledSince(before)
	if pressure := cmp.Or(after.MemoryPressure, before.MemoryPressure); pressure != "" {
		c.Note(NoteMemoryPressure, pressure)
	}
}

// SeriesDefinition is the definition of the series that a job's result belongs to: other settings, or another reference, have their own.
func (c *Conditions) SeriesDefinition(definition string) string {
	if c.Settings+c.Reference == "" {
		return definition
	}
	sum := sha256.Sum256([]byte(c.Settings + c.Reference))
	return fmt.Sprintf("%s+%x", definition, sum[:6])
}

// NoteUnsettled is the note on a result that was timed although the machine was still "hot" or "busy".
const NoteUnsettled = "unsettled"

// NoteMemoryPressure is on a result that was timed while the machine was short of memory.
const NoteMemoryPressure = "memory_pressure"

// NoteNotPeak is on a ceiling that the device can pass, and says how. Such a result sets no peak.
const NoteNotPeak = "not_peak"

// Note records a fact under key.
func (c *Conditions) Note(key, value string) {
	if c.Notes == nil {
		c.Notes = map[string]string{}
	}
	c.Notes[key] = value
}

// NewResult starts a result for spec.
func NewResult(spec Spec, status Status) Result {
	return Result{ID: spec.ID, Status: status, Op: spec.Op, Params: spec.Params, Seed: spec.Seed}
}

// Failure is a result for a job that produced nothing.
func Failure(spec Spec, status Status, format string, args ...any) Result {
	r := NewResult(spec, status)
	r.Reason = CleanReason(fmt.Sprintf(format, args...))
	return r
}

// Vetted returns r sanitised, or a crash if r makes a claim that no honest runner would.
func (r Result) Vetted(spec Spec) Result {
	switch {
	case !slices.Contains([]Status{OK, Incorrect, Crashed, Timeout, Unsupported, Lost}, r.Status):
		return Failure(spec, Crashed, "the runner reported the unknown status %q", r.Status)
	case spec.Profile == ProfileNow:
	case r.Status == OK && spec.Command != nil && len(r.Parts) == 0:
		return Failure(spec, Crashed, "the runner reported success without results")
	case spec.Command != nil:
	case len(r.Parts) > 0:
		return Failure(spec, Crashed, "the runner reported several results for one kernel")
	case r.Status == OK && r.MaxError == nil:
		return Failure(spec, Crashed, "the runner reported success without checking the answer")
	case r.Status == OK && r.Seconds == nil && spec.Timer != TimerNone && !r.Conditions.Emulated:
		return Failure(spec, Crashed, "the runner reported success without a time")
	}
	r.Sanitize(spec)
	return r
}

// Sanitize makes r safe to send and store, whichever runner it came from: it
// belongs to spec, has a time only if it is right, takes its rates from the
// spec's formula, and holds nothing that JSON or Postgres would refuse.
func (r *Result) Sanitize(spec Spec) {
	r.ID, r.Op, r.Params, r.Seed = spec.ID, spec.Op, spec.Params, spec.Seed
	r.TFLOPs, r.GBps, r.ElementsPerSecond, r.Base, r.Upload = nil, nil, nil, nil, ""
	if r.Status != OK {
		r.Timing, r.Stated = Timing{}, Rates{}
		if r.Twin != nil {
			r.Twin.Timing = Timing{}
		}
	}
	work := r.Work
	if spec.Op != CommandOp {
		counted := work.Bytes
		work, r.Work, r.Stated = spec.Work, Work{}, Rates{}
		if spec.Operation != nil && spec.Operation.Module != "" && work.Bytes == 0 && counted > 0 {
			work.Bytes, r.Work.Bytes = counted, counted
		}
	}
	if r.Seconds != nil {
		r.TFLOPs = rate(work.FLOPs/1e12, *r.Seconds)
		r.GBps = rate(work.Bytes/1e9, *r.Seconds)
		r.ElementsPerSecond = rate(work.Elements, *r.Seconds)
	}
	r.TFLOPs, r.GBps = cmp.Or(r.Stated.TFLOPs, r.TFLOPs), cmp.Or(r.Stated.GBps, r.GBps)
	if r.Twin != nil {
		r.Twin.NotCompared = CleanReason(r.Twin.NotCompared)
	}
	r.Reason, r.Reproduce = CleanReason(r.Reason), ""
	if r.Status == OK || !slices.Contains(causes, r.Cause) {
		r.Cause = ""
	}
	r.Profile = r.Profile.Sanitized()
	metrics := r.Metrics
	r.Metrics = nil
	for name, value := range metrics {
		if Finite(value) == nil {
			continue
		}
		if r.Metrics == nil {
			r.Metrics = map[string]float64{}
		}
		r.Metrics[CleanReason(name)] = value
	}
	r.Regression = spec.Thresholds.breach(r)
	c := &r.Conditions
	c.Defines = spec.AllDefines()
	for _, text := range []*string{&c.Device, &c.Path, &c.Thermal, &c.Power, &c.OS, &c.Driver, &c.Toolchain, &c.Version, &c.Settings, &c.Reference, &c.Code} {
		*text = CleanReason(*text)
	}
	maps.DeleteFunc(c.Facts, func(name string, value float64) bool { return Finite(value) == nil || name != CleanText(name, 100) })
	notes := c.Notes
	c.Notes = nil
	for key, value := range notes {
		c.Note(CleanReason(key), CleanReason(value))
	}
}

func rate(amount, seconds float64) *float64 {
	if amount <= 0 {
		return nil
	}
	return Finite(amount / seconds)
}

// Finite returns &x, or nil for NaN and infinities, which JSON cannot hold.
func Finite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

// CleanReason keeps a text within a result far below Temporal's payload limit; the log holds the rest.
func CleanReason(s string) string { return CleanText(s, 2000) }

// CleanText cuts s to about limit bytes of valid UTF-8 without NUL, which Postgres refuses.
func CleanText(s string, limit int) string {
	if len(s) > limit {
		s = s[:limit] + "…"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
