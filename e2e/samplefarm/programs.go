package samplefarm

import (
	"encoding/json"
	"math"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// ProgramSuite is users' programs that print no time. It runs at every commit.
const ProgramSuite = "programs"

// The benchmarks of ProgramSuite.
const (
	// RateOnly prints TFLOP/s on CUDA, for the variants ours and cublas.
	RateOnly = "gemm"
	// TokensOnly prints tokens a second and its memory, on CUDA.
	TokensOnly = "generate"
	// CyclesOnly prints cycles on the IPU.
	CyclesOnly = "softmax"
)

// ProgramFactor is what Story.SpeedUp multiplies the cost of the variant ours by.
const ProgramFactor = 0.9

func (l *lab) addPrograms() {
	programs := map[string][]job.ID{
		backend.CUDA: {{Name: RateOnly, Variant: "ours"}, {Name: RateOnly, Variant: "cublas"}, {Name: TokensOnly, Variant: "ours"}},
		backend.IPU:  {{Name: CyclesOnly, Variant: "ours"}},
	}
	for _, m := range l.machines {
		for _, d := range m.devices {
			for _, id := range programs[d.backend] {
				id.DType, id.Backend = "f16", d.backend
				spec := job.Spec{ID: id, Op: job.CommandOp, Params: json.RawMessage("{}"), Timer: job.TimerHarness, Definition: job.CommandDefinition}
				l.series = append(l.series, &series{id: int64(len(l.series) + 1), suite: ProgramSuite, machine: m, device: d, spec: spec, seconds: 1})
			}
		}
	}
}

// print draws what a program prints, at a cost relative to its first.
func (l *lab) print(s *series, r *run, cost float64, result *job.Result) {
	cost *= math.Exp(usualNoise * rand.New(rand.NewPCG(l.Seed+uint64(r.id), uint64(s.id))).NormFloat64())
	switch s.spec.Name {
	case RateOnly:
		result.Stated.TFLOPs = new(map[string]float64{"ours": 0.6, "cublas": 0.7}[s.spec.Variant] * s.device.f16TFLOPs / cost)
	case TokensOnly:
		result.Metrics = map[string]float64{"generation": s.device.gbps / 10 / cost, "memory": 8e9}
		result.Units = map[string]job.Unit{"generation": {Unit: "tokens/s", Better: job.Higher}, "memory": {Unit: "B", Better: job.Lower}}
	case CyclesOnly:
		result.Cycles = new(math.Round(48_000 * cost))
	}
}
