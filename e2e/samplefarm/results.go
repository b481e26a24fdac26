package samplefarm

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

const (
	samplesAResult = 15
	ipuClockMHz    = 1330
	// The relative noise between runs, which is also that between samples.
	usualNoise, highNoise = 0.005, 0.03
)

// measure draws the result of a series in a run.
func (l *lab) measure(s *series, r *run) job.Result {
	f := l.story.fateOf(s, r)
	result := job.Result{Status: f.status, Reason: f.reason, Suspect: f.suspect}
	if f.status == job.Lost {
		return result
	}
	result.Conditions = job.Conditions{
		Device: s.device.chip, Path: s.device.path, OS: s.machine.os, Driver: s.device.driver, Power: "ac", Thermal: "nominal",
	}
	if s.suite == ProgramSuite {
		result.Conditions.Toolchain = "gcc 13.2.0"
		l.print(s, r, f.seconds, &result)
		return result
	}
	result.Conditions.Load, result.Conditions.Celsius = new(math.Round(50*l.random.Float64())/100), float64(48+l.random.IntN(12))
	if f.updated {
		result.Conditions.OS = NewMacOS
	}
	if checked := f.status == job.OK || f.status == job.Incorrect; checked && s.suite != PeerSuite {
		result.MaxError = new(f.error * l.jitter(0.03))
		result.WorstRowError = new(2.5 * *result.MaxError)
	}
	if f.status != job.OK {
		return result
	}
	result.Metrics = s.metrics()
	if s.suite == PeerSuite {
		result.Work, result.Units = s.spec.Work, map[string]job.Unit{"peak_memory": {Unit: "MB", Better: "lower"}}
	}
	if s.spec.Timer != job.TimerNone {
		l.time(s, f.seconds, &result)
	}
	if twin := s.spec.Twin; twin != nil {
		result.Twin = &job.TwinResult{Variant: twin.Variant, MaxAbsDiff: new(twin.MaxAbs / 20)}
		if result.Seconds != nil {
			result.Twin.Seconds = new(1.8 * s.seconds)
		}
	}
	return result
}

func (l *lab) time(s *series, seconds float64, result *job.Result) {
	noise := usualNoise
	if s.machine.name == NoisyMac {
		if noise = highNoise; l.random.IntN(20) == 0 {
			seconds, result.Conditions.Throttled, result.Conditions.Thermal = 1.15*seconds, true, "serious"
		}
	}
	seconds *= l.jitter(noise)
	samples := make([]float64, samplesAResult)
	for i := range samples {
		samples[i] = seconds * l.jitter(noise)
	}
	sorted := slices.Sorted(slices.Values(samples))
	median := sorted[samplesAResult/2]
	result.Timing = job.Timing{
		Seconds: &median, Spread: new((sorted[samplesAResult*3/4] - sorted[samplesAResult/4]) / median),
		Timer: s.spec.Timer, Stop: job.StopStable, Batch: int(max(1, 0.01/median)), Samples: samples,
	}
	switch {
	case s.device.backend == backend.CPU:
		result.Timer = job.TimerWall
	case s.device.backend == backend.IPU && s.spec.Timer == job.TimerDevice:
		result.Timer, result.Cycles, result.Conditions.ClockMHz = job.TimerCycles, new(math.Round(median*ipuClockMHz*1e6)), ipuClockMHz
	}
}

func (l *lab) jitter(deviation float64) float64 { return math.Exp(deviation * l.random.NormFloat64()) }
