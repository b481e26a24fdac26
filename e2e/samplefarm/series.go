package samplefarm

import (
	"encoding/json"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Project is the one that every run is filed under.
const Project = suite.BuiltinProject

// PeerSuite is a user's program, the variant pytorch, that times the training suite's tuned forward cases on CUDA.
const PeerSuite = "peers"

const trainingSuite, ceilingsSuite = "training", "ceilings"

var suiteNames = []string{ceilingsSuite, trainingSuite, PeerSuite, "serving", "chunked", "decode", "dispatch"}

type series struct {
	id      int64
	suite   string
	machine *machine
	device  device
	spec    job.Spec
	// seconds is the time before anything in the story has happened, without noise.
	seconds float64
}

func (l *lab) addSeries() error {
	for _, name := range suiteNames {
		parsed, err := suite.Builtin(strings.Replace(name, PeerSuite, trainingSuite, 1))
		if err != nil {
			return err
		}
		for _, m := range l.machines {
			for _, d := range m.devices {
				for _, spec := range parsed.All().Jobs([]string{d.backend}, suite.Settings{Seed: 1}) {
					s := &series{id: int64(len(l.series) + 1), suite: name, machine: m, device: d, spec: spec}
					if !s.exists() {
						continue
					}
					if name == PeerSuite {
						s.spec.Variant, s.spec.Op, s.spec.Params = "pytorch", job.CommandOp, json.RawMessage("{}")
						s.spec.Timer, s.spec.Definition = job.TimerHarness, job.CommandDefinition
					}
					s.seconds, l.series = s.model(), append(l.series, s)
				}
			}
		}
	}
	l.addPrograms()
	return nil
}

func (s *series) exists() bool {
	switch {
	case s.suite == PeerSuite:
		return s.device.backend == backend.CUDA && s.is("attention-forward", "tuned")
	case s.device.backend == backend.IPU:
		return strings.HasPrefix(s.spec.Op, "attention-") && s.spec.Variant == "tuned" && !strings.Contains(s.spec.Name, "backward-d")
	}
	return true
}

func (s *series) is(op, variant string) bool { return s.spec.Op == op && s.spec.Variant == variant }

func (s *series) unsupported() bool {
	return s.spec.Variant == "vendor" && s.device.path == "avx512"
}

func (s *series) model() float64 {
	seconds := s.timeOn(s.device)
	if s.spec.Variant == "auto" {
		seconds = min(seconds, s.timeOn(s.machine.accelerator()))
	}
	return seconds
}

// timeOn is a roofline, scaled by how good such a kernel tends to be.
func (s *series) timeOn(d device) float64 {
	tflops := d.f32TFLOPs
	if s.spec.DType == "f16" && d.f16TFLOPs > 0 {
		tflops = d.f16TFLOPs
	}
	ideal := max(s.spec.Work.FLOPs/tflops/1e12, s.spec.Work.Bytes/d.gbps/1e9)
	if s.suite == ceilingsSuite {
		return ideal
	}
	efficiency := 0.55
	switch s.spec.Variant {
	case "scalar":
		efficiency = 0.03
	case "vendor":
		efficiency = 0.7
	case "pytorch":
		efficiency = 0.45
	}
	// Siblings share this, since it depends on the chip alone.
	efficiency *= 1 - 0.2*float64(crc32.ChecksumIEEE([]byte(s.spec.Name+d.chip+d.backend)))/math.MaxUint32
	if s.spec.Timer == job.TimerWall {
		return ideal/efficiency + d.overhead
	}
	return ideal/efficiency + d.overhead/10
}

// metrics are those that the real operations report, and one of the peer's own.
func (s *series) metrics() map[string]float64 {
	switch gpu := s.machine.accelerator(); {
	case s.suite == PeerSuite:
		return map[string]float64{"peak_memory": math.Round(3 * s.spec.Work.Bytes / 1e6)}
	case s.spec.Variant == "auto" && gpu.backend != backend.CPU:
		// The crossover is where the GPU's speed has paid for its overhead.
		return map[string]float64{"crossover_flops": math.Round(gpu.overhead * s.device.gbps * 2e9), "max_cpu_gpu_difference": 3e-5}
	case s.spec.Name == "cache-cold":
		return map[string]float64{"cache_hits": 0, "cache_misses": 1, "submissions": 1}
	case slices.Contains([]string{"cache-warm", "cache-hot"}, s.spec.Name):
		return map[string]float64{"cache_hits": 1, "cache_misses": 0, "submissions": 1}
	}
	return nil
}
