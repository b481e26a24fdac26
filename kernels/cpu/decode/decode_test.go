package decode

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// stepsDevice runs decode problems with whatever steps it is given.
type stepsDevice func(shape op.DecodeShape, scratch int) gpu.DecodeSteps

func (stepsDevice) Info() protocol.Info { return protocol.Info{} }
func (stepsDevice) Close() error        { return nil }

func (d stepsDevice) Plan(task backend.Task) (backend.Plan, error) {
	var scratch gpu.Scratch
	program, _ := gpu.NewDecode(task.Problem, &scratch)
	return backend.Plan{Build: func() (backend.Kernel, error) {
		return stepsKernel{program: program, steps: d(program.Shape, scratch.Size())}, nil
	}}, nil
}

type stepsKernel struct {
	backend.SharedMemory
	program gpu.Decode
	steps   gpu.DecodeSteps
}

func (stepsKernel) Details() backend.Details { return backend.Details{} }
func (stepsKernel) Close() error             { return nil }

func (k stepsKernel) Run(int) (backend.Elapsed, error) {
	// The second pass finds the scratch as the first left it.
	k.program.Emit(k.steps)
	k.program.Emit(k.steps)
	return backend.Elapsed{}, nil
}

func newPool(t *testing.T, threads int) *pool.Pool {
	p := pool.New(threads)
	t.Cleanup(p.Close)
	return p
}

func drawShape(t *rapid.T) op.DecodeShape {
	s := op.DecodeShape{
		Layers: rapid.IntRange(1, 2).Draw(t, "layers"), Hidden: 256 * rapid.IntRange(1, 2).Draw(t, "hidden"),
		Intermediate: 32 * rapid.IntRange(1, 19).Draw(t, "intermediate"),
		HeadDim:      rapid.SampledFrom([]int{8, 24, 40, 64, 96, 256, 320}).Draw(t, "head_dim"),
		Context:      max(0, chunkLen*rapid.IntRange(0, 2).Draw(t, "chunks")+rapid.IntRange(-3, 9).Draw(t, "context")),
	}
	for s.Heads = 1; s.QWidth()%256 != 0; {
		s.Heads *= 2
	}
	s.KVHeads = max(1, s.Heads>>rapid.IntRange(0, 3).Draw(t, "grouping"))
	return s
}

func TestEveryPartOfOddShapes(t *testing.T) {
	parts := slices.DeleteFunc(op.Names(), func(name string) bool { return !strings.HasPrefix(name, "decode-") })
	pools := []*pool.Pool{newPool(t, 1), newPool(t, 3)}
	withAssembly(t, func(t *rapid.T, r *routines) {
		threads := pools[rapid.IntRange(0, 1).Draw(t, "pool")]
		device := stepsDevice(func(s op.DecodeShape, scratch int) gpu.DecodeSteps {
			return newTuned(r, threads, UsualSizes, s, scratch)
		})
		spec := cputest.Spec(t, rapid.SampledFrom(parts).Draw(t, "part"), backend.Tuned, drawShape(t), rapid.Int64().Draw(t, "seed"))
		result := measure.Run(spec, device, measure.Options{Placement: cputest.Placement(t)})
		require.Equal(t, job.OK, result.Status, "%s: %s", spec.Params, result.Reason)
	})
}

// skipping leaves out one step of a token, but still writes that step's output, so that only its value can give it away.
type skipping struct {
	*Tuned
	step  string
	layer int
	calls map[string]int
}

func (s skipping) skips(step string) bool {
	s.calls[step]++
	return (step == s.step || s.step == "layer" && (step == "o-proj" || step == "ffn")) && (s.calls[step]-1)%s.Layers == s.layer
}

func (s skipping) RMSNorm(y, x, weights gpu.Address) {
	if s.Tuned.RMSNorm(y, x, weights); s.skips("rms-norm") {
		copy(s.floats(y, s.Hidden), s.floats(x, s.Hidden))
	}
}

func (s skipping) Project(y, x, weights gpu.Address, outputs, inputs int) {
	// The last layer's results are still in y.
	if !s.skips(map[bool]string{true: "qkv", false: "o-proj"}[outputs == s.QKVWidth()]) {
		s.Tuned.Project(y, x, weights, outputs, inputs)
	} else if s.step == "layer" {
		clear(s.floats(y, outputs))
	}
}

func (s skipping) Attend(y, keys, values, qkv gpu.Address) {
	if s.skips("attend") {
		s.appendToCache(s.DecodeShape, keys, values, qkv)
	} else {
		s.Tuned.Attend(y, keys, values, qkv)
	}
}

func (s skipping) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	if s.skips("residual-norm-q8") {
		s.Tuned.ResidualAdd(sum, x, branch)
	} else {
		s.Tuned.ResidualNormQ8(sum, quantized, x, branch, weights)
	}
}

func (s skipping) FFN(y, quantized, gate, up, down gpu.Address) {
	if s.Tuned.FFN(y, quantized, gate, up, down); s.skips("ffn") {
		clear(s.floats(y, s.Hidden))
	}
}

func (s skipping) ResidualAdd(sum, x, branch gpu.Address) {
	if s.Tuned.ResidualAdd(sum, x, branch); s.skips("residual-add") {
		copy(s.floats(sum, s.Hidden), s.floats(x, s.Hidden))
	}
}

// deepModel has the suite's depth and context. Errors relative to the residual do not depend on the width.
var deepModel = op.DecodeShape{Layers: 34, Hidden: 256, Intermediate: 512, Heads: 4, KVHeads: 2, HeadDim: 64, Context: 5}

func runToken(t *testing.T, threads *pool.Pool, seed int64, skippedStep string, layer int) job.Result {
	device := stepsDevice(func(s op.DecodeShape, scratch int) gpu.DecodeSteps {
		return skipping{NewTuned(isa.Available()[0], threads, UsualSizes, s, scratch), skippedStep, layer, map[string]int{}}
	})
	return measure.Run(cputest.Spec(t, "decode-token", backend.Tuned, deepModel, seed), device, measure.Options{})
}

func TestQuantizedActivationsStayWellInsideTheToleranceOver34Layers(t *testing.T) {
	threads := newPool(t, 1)
	for i := range int64(3) {
		result := runToken(t, threads, seeded.Seed(t)+i, "", 0)
		require.Equal(t, job.OK, result.Status, result.Reason)
		require.Less(t, *result.MaxError, 0.7*op.ToleranceQuantized)
	}
}

func TestATokenThatSkipsAnyStepFails(t *testing.T) {
	if testing.Short() {
		t.Skip("this tests the reference, not a code path")
	}
	threads, layers := newPool(t, 1), []int{0, 17, deepModel.Layers - 1}
	for _, step := range []string{"layer", "rms-norm", "qkv", "attend", "o-proj", "residual-norm-q8", "ffn", "residual-add"} {
		for _, layer := range layers {
			result := runToken(t, threads, seeded.Seed(t), step, layer)
			require.Equal(t, job.Incorrect, result.Status, "without %s in layer %d", step, layer)
			require.Contains(t, result.Reason, fmt.Sprintf("layer %d of y has a relative error", layer), step)
		}
	}
}

// Logits hundreds apart, in different chunks, overflow exp unless every step subtracts the right maximum.
func TestAttendToExtremeLogits(t *testing.T) {
	threads := newPool(t, 2)
	withAssembly(t, func(t *rapid.T, r *routines) {
		shape := op.DecodeShape{Layers: 1, Hidden: 256, Intermediate: 32, Heads: 1, KVHeads: 1, HeadDim: 256, Context: 2*chunkLen + 3}
		operation, err := op.Parse(cputest.Spec(t, "decode-attend", backend.Tuned, shape, 0))
		require.NoError(t, err)
		var set tensor.Set
		p := operation.Declare(&set, tensor.F32).(*op.DecodeAttend)
		cputest.Allocate(t, &set)
		winner := shape.CacheAt(0, 0, rapid.IntRange(0, shape.Context-1).Draw(t, "winner"))
		for i, key := range p.Keys.F32()[winner:][:shape.HeadDim] {
			p.QKV.F32()[i] = 50 * key
		}
		newTuned(r, threads, UsualSizes, shape, 0).Attend(gpu.Start(p.Y), gpu.Start(p.Keys), gpu.Start(p.Values), gpu.Start(p.QKV))
		cputest.RequireClose(t, p.Values.F32()[winner:][:shape.HeadDim], p.Y.F32(), 0.1)
	})
}

func TestOtherThreadsFinishTheShareOfAStalledOne(t *testing.T) {
	const items = 100
	var done atomic.Int64
	var times [items]atomic.Int64
	var byStalled int
	newShares(newPool(t, 3)).each(items, func(thread, item int) {
		if thread == 1 {
			for byStalled++; done.Load() < items-1; {
				runtime.Gosched()
			}
		}
		times[item].Add(1)
		done.Add(1)
	})
	require.LessOrEqual(t, byStalled, 1)
	for item := range times {
		require.EqualValues(t, 1, times[item].Load(), item)
	}
}

func (stepsDevice) Load(backend.Task) (backend.Plan, error) {
	return backend.Plan{}, backend.Unsupported("it loads no source")
}
