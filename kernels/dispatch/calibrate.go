package dispatch

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// calibration is how one CPU and one GPU compare on products of rising size.
type calibration struct {
	Probes []probe `json:"probes"`
}

// probe is one product on both devices, with its weights already on each.
type probe struct {
	FLOPs      float64 `json:"flops"`
	CPUSeconds float64 `json:"cpu_seconds"`
	GPUSeconds float64 `json:"gpu_seconds"`
	// Difference is the largest between an element of the two results.
	Difference float64 `json:"difference"`
}

func (p probe) gpuLead() float64 { return p.CPUSeconds - p.GPUSeconds }

// lastWins counts the probes at the end that the GPU won. An earlier, lone win is noise.
func (c calibration) lastWins() (wins int) {
	for wins < len(c.Probes) && c.Probes[len(c.Probes)-1-wins].gpuLead() > 0 {
		wins++
	}
	return wins
}

// crossover is the FLOPs above which the GPU is faster, or +Inf if it lost the largest probe.
func (c calibration) crossover() float64 {
	wins := c.lastWins()
	switch wins {
	case 0:
		return math.Inf(1)
	case len(c.Probes):
		return 0
	}
	// Between two probes, each device's time is close to a fixed cost plus a cost per FLOP.
	lost, won := c.Probes[len(c.Probes)-wins-1], c.Probes[len(c.Probes)-wins]
	return lost.FLOPs + (won.FLOPs-lost.FLOPs)*lost.gpuLead()/(lost.gpuLead()-won.gpuLead())
}

func (c calibration) largestDifference() (largest float64) {
	for _, p := range c.Probes {
		largest = max(largest, p.Difference)
	}
	return largest
}

// ladder quadruples the FLOPs at each rung: first the weights grow under a few
// tokens, as in decoding, and then the tokens do. Changing it means a new storeVersion.
var ladder = []op.MatMulShape{
	{M: 6, N: 16, K: 16}, {M: 6, N: 32, K: 32}, {M: 6, N: 64, K: 64}, {M: 6, N: 128, K: 128},
	{M: 6, N: 256, K: 256}, {M: 6, N: 512, K: 512}, {M: 6, N: 1024, K: 1024}, {M: 6, N: 2048, K: 2048},
	{M: 6, N: 4096, K: 4096}, {M: 24, N: 4096, K: 4096}, {M: 96, N: 4096, K: 4096}, {M: 384, N: 4096, K: 4096},
}

const (
	// ladderScratch covers the top rung's tensors and one device's copy of its weights.
	ladderScratch = 160 << 20
	// emulatedRungs keeps an emulator's calibration to a few thousand multiply-adds.
	emulatedRungs = 2
	// decisiveWins in a row end the climb.
	decisiveWins = 3
	// A GPU's clock rises from idle, so the warm-up goes on in steps while each is quicker than the last.
	warmUpStep, mostWarmUpSteps, warmUpGain = 10 * time.Millisecond, 50, 0.03
	probeSamples                            = 5
	// Each of two right results may be ToleranceF32 from the truth.
	agreementTolerance = 2 * op.ToleranceF32
)

// calibrator climbs the ladder on two devices.
type calibrator struct {
	cpu, gpu backend.Multiplier
	emulated bool
	now      clock
}

func (c calibrator) calibrate() (result calibration, err error) {
	rungs := ladder
	if c.emulated {
		rungs = ladder[:emulatedRungs]
	}
	for _, shape := range rungs {
		p, err := c.probe(shape)
		if err != nil {
			return calibration{}, fmt.Errorf("calibrating at %d×%d×%d: %w", shape.M, shape.N, shape.K, err)
		}
		if result.Probes = append(result.Probes, p); result.lastWins() == decisiveWins {
			break
		}
	}
	return result, nil
}

func (c calibrator) probe(shape op.MatMulShape) (p probe, err error) {
	var set tensor.Set
	problem := shape.Declare(&set, tensor.F32).(*op.MatMul)
	if err := set.Allocate(int64(shape.N), tensor.Guarded); err != nil {
		return p, backend.Transient("%w", err)
	}
	defer func() { err = errors.Join(err, set.Free()) }()

	p.FLOPs = shape.Work(tensor.F32).FLOPs
	if p.CPUSeconds, err = c.time(c.cpu, problem); err != nil {
		return p, err
	}
	fromCPU := slices.Clone(problem.C.F32())
	set.Poison()
	if p.GPUSeconds, err = c.time(c.gpu, problem); err != nil {
		return p, err
	}
	p.Difference, err = compare(fromCPU, problem.C.F32())
	return p, err
}

// time is the median seconds of one synchronous product on device.
func (c calibrator) time(device backend.Multiplier, p *op.MatMul) (seconds float64, err error) {
	weights, err := device.Upload(p.B.F32(), p.N, p.K)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, weights.Close()) }()
	submission := []backend.Product{{M: p.M, A: p.A.F32(), C: p.C.F32(), Weights: weights}}
	// repeat multiplies at least once, and until the given time has passed.
	repeat := func(atLeast time.Duration) (secondsEach float64, err error) {
		for start, calls := c.now(), 1.0; ; calls++ {
			if err := device.Multiply(submission); err != nil {
				return 0, err
			}
			if spent := c.now().Sub(start); spent >= atLeast {
				return spent.Seconds() / calls, nil
			}
		}
	}
	if c.emulated {
		return repeat(0)
	}
	for step, last, start := 0, math.Inf(1), c.now(); step < mostWarmUpSteps; step++ {
		each, err := repeat(warmUpStep)
		if err != nil {
			return 0, err
		}
		// One product may outlast two steps, and is then warm-up enough.
		if each > (1-warmUpGain)*last || step == 0 && c.now().Sub(start) >= 2*warmUpStep {
			break
		}
		last = each
	}
	samples := make([]float64, probeSamples)
	for i := range samples {
		if samples[i], err = repeat(time.Millisecond); err != nil {
			return 0, err
		}
	}
	return stats.Median(samples), nil
}

// compare returns the largest difference between two results, or an error if they cannot both be right.
func compare(fromCPU, fromGPU []float32) (largest float64, err error) {
	var differenceSquares float64
	for i, x := range fromCPU {
		difference := math.Abs(float64(x) - float64(fromGPU[i]))
		largest, differenceSquares = max(largest, difference), differenceSquares+difference*difference
	}
	// Elements have a deviation of 1, so this is a relative error. It is negated so that NaN fails.
	if relative := math.Sqrt(differenceSquares / float64(len(fromCPU))); !(relative <= agreementTolerance) {
		return 0, backend.Incorrect("the CPU and the GPU differ by %.2g, above the limit of %.2g", relative, agreementTolerance)
	}
	return largest, nil
}
