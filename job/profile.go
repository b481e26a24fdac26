package job

import (
	"math"
	"slices"
)

// ProfileMode says whether a job is profiled.
type ProfileMode string

const (
	// ProfileAfter asks for a pass once the job has its outcome: a right answer, or in a comparison a slower one.
	ProfileAfter ProfileMode = "after"
	// ProfileNow is that pass. Nothing in it is checked or timed.
	ProfileNow ProfileMode = "now"
)

// The limits on a profile's summary.
const (
	MaxProfileFunctions = 30
	maxProfileCounters  = 30
	maxProfileName      = 200
)

// Profile is the summary of a profiler's pass. The raw files are artifacts.
type Profile struct {
	Tool string `json:"tool,omitempty"`
	// Problem says why there is no profile, or only a part of one.
	Problem string `json:"problem,omitempty"`
	// Event and Samples are set by a profiler that samples.
	Event   string `json:"event,omitempty"`
	Samples int    `json:"samples,omitempty"`
	// Functions has the largest shares first.
	Functions []Function `json:"functions,omitempty"`
	Counters  []Counter  `json:"counters,omitempty"`
	// Files are the names of the raw files.
	Files []string `json:"files,omitempty"`
}

// Function is a function on the host, or a kernel on a GPU.
type Function struct {
	Name string `json:"name"`
	// Share is its part of the profile, from 0 to 1, without the functions that it calls.
	Share float64 `json:"share"`
	// Seconds is that share of an iteration's measured time. A command has none.
	Seconds float64 `json:"seconds,omitempty"`
}

// Counter is a hardware counter's value in one iteration of a kernel, or in a command's first launches.
type Counter struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"`
}

// Apportion gives each function its share of an iteration's time, if that is known.
func (p *Profile) Apportion(seconds *float64) {
	for i := range p.Functions {
		if seconds != nil {
			p.Functions[i].Seconds = p.Functions[i].Share * *seconds
		}
	}
}

// Sanitized is a copy of p, which may be nil, that is small and safe to store.
func (p *Profile) Sanitized() *Profile {
	if p == nil {
		return nil
	}
	name := func(text string) string { return CleanText(text, maxProfileName) }
	clean := &Profile{Tool: name(p.Tool), Problem: CleanReason(p.Problem), Event: name(p.Event), Samples: min(max(0, p.Samples), math.MaxInt32)}
	for _, f := range p.Functions[:min(len(p.Functions), MaxProfileFunctions)] {
		if f.Share >= 0 && f.Share <= 1 && Finite(f.Seconds) != nil {
			clean.Functions = append(clean.Functions, Function{name(f.Name), f.Share, max(0, f.Seconds)})
		}
	}
	for _, c := range p.Counters[:min(len(p.Counters), maxProfileCounters)] {
		if Finite(c.Value) != nil {
			clean.Counters = append(clean.Counters, Counter{name(c.Name), c.Value, name(c.Unit)})
		}
	}
	clean.Files = slices.Clone(p.Files[:min(len(p.Files), maxProfileCounters)])
	for i, file := range clean.Files {
		clean.Files[i] = name(file)
	}
	return clean
}
