package cpu

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite"
)

func untimedSpec(t require.TestingT, operation, variant, dtype string, params any) job.Spec {
	spec := cputest.Spec(t, operation, variant, params, 1)
	spec.DType = dtype
	require.NoError(t, op.Define(&spec))
	return spec
}

func requireRight(t require.TestingT, device backend.Device, spec job.Spec, options measure.Options) {
	result := measure.Run(spec, device, options)
	require.Equal(t, job.OK, result.Status, "%s %s, seed %d: %s", spec.ID, spec.Params, spec.Seed, result.Reason)
}

func builtinJobs(t *testing.T, name string, seed int64) []job.Spec {
	parsed, err := suite.Builtin(name)
	require.NoError(t, err)
	selection, err := parsed.Select(suite.Filter{Backends: []string{backend.CPU}, Variants: []string{backend.Tuned}})
	require.NoError(t, err)
	return selection.Jobs(nil, suite.Settings{Seed: seed})
}

// attentionKernel is one of the ways into the CPU's attention.
type attentionKernel struct {
	op, variant string
	stage       op.Stage
}

var (
	flashKernels = []attentionKernel{
		{"attention-forward", backend.Tuned, ""},
		{"attention-backward", backend.Tuned, op.StageAll},
		{"attention-backward", backend.Tuned, op.StageDQ},
		{"attention-backward", backend.Tuned, op.StageDKV},
		{"attention-row-sums", backend.Tuned, ""},
	}
	allAttentionKernels = append([]attentionKernel{
		{"attention-forward", backend.Vanilla, ""},
		{"attention-backward", backend.Vanilla, op.StageAll},
	}, flashKernels...)
)

func (k attentionKernel) String() string {
	return strings.TrimSpace(fmt.Sprint(k.op, " ", k.variant, " ", k.stage))
}

func (k attentionKernel) spec(t require.TestingT, dtype string, shape op.AttentionShape) job.Spec {
	return untimedSpec(t, k.op, k.variant, dtype, struct {
		op.AttentionShape
		Stage op.Stage `json:"stage,omitempty"`
	}{shape, k.stage})
}

// drawShape favours the edges of tiles and blocks, and spends at most about the given multiply-adds on one product.
func drawShape(t *rapid.T, budget int) op.AttentionShape {
	between := func(least, most int, name string) int { return rapid.IntRange(least, most).Draw(t, name) }
	s := op.AttentionShape{
		Batch: between(1, 3, "batch"), KVHeads: between(1, 3, "kv heads"),
		HeadDim: rapid.OneOf(rapid.IntRange(2, op.MaxHeadDim), rapid.SampledFrom([]int{2, 16, 24, 64, 128, op.MaxHeadDim})).Draw(t, "head dim"),
		Causal:  rapid.Bool().Draw(t, "causal"),
		Layout:  rapid.SampledFrom([]op.Layout{op.LayoutBHTD, op.LayoutBTHD, op.LayoutPacked}).Draw(t, "layout"),
	}
	if s.Heads = s.KVHeads; s.Layout != op.LayoutPacked {
		s.Heads *= between(1, 3, "group")
	}
	longest := max(1, int(math.Sqrt(float64(budget/(s.Batch*s.Heads*max(16, s.HeadDim))))))
	s.Seq = rapid.OneOf(rapid.IntRange(1, longest), rapid.IntRange((longest+1)/2, longest)).Draw(t, "seq")
	if s.Layout != op.LayoutPacked && rapid.Bool().Draw(t, "fewer queries") {
		s.KVSeq, s.Seq = s.Seq, between(1, s.Seq, "queries")
	}
	chunksOf := func(length int, name string) int {
		divisors := []int{1, 1, 1}
		for n := 2; n <= length; n++ {
			if length%n == 0 {
				divisors = append(divisors, n)
			}
		}
		return rapid.SampledFrom(divisors).Draw(t, name)
	}
	s.QChunks, s.KVChunks = chunksOf(s.Seq, "q chunks"), chunksOf(s.Keys(), "kv chunks")
	s.Scale = rapid.SampledFrom([]float64{1, 1, 0.001, 3}).Draw(t, "deviation of the logits") / math.Sqrt(float64(s.HeadDim))
	return s
}

func TestAttentionIsRightAtAnyShape(t *testing.T) {
	testenv.Slow(t)
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		devices, budget := []backend.Device{openPath(t, path, 1), openPath(t, path, 2), openPath(t, path, 5)}, 1<<21
		if path == isa.Portable {
			budget >>= 2
		}
		if testing.Short() {
			budget >>= 6
		}
		seeded.Check(t, func(t *rapid.T) {
			shape, dtype := drawShape(t, budget), rapid.SampledFrom([]string{"f32", "f16", "bf16"}).Draw(t, "dtype")
			device := devices[rapid.IntRange(0, len(devices)-1).Draw(t, "device")]
			placement := cputest.Placement(t)
			seed := rapid.Int64Range(1, suite.MaxSeed).Draw(t, "seed")
			for _, kernel := range allAttentionKernels {
				spec := kernel.spec(t, dtype, shape)
				spec.Seed, spec.Defines = seed, drawSizes(t, spec)
				requireRight(t, device, spec, measure.Options{Placement: placement})
			}
		})
	})
}

func TestAttentionIsRightAtShapesThatChangeItsSchedule(t *testing.T) {
	shapes := map[string]op.AttentionShape{
		"whole heads dealt to a thread":  {Batch: 7, Heads: 8, KVHeads: 4, Seq: 20, HeadDim: 8, Layout: op.LayoutBTHD, QChunks: 2, Causal: true},
		"several tasks of keys a head":   {Batch: 1, Heads: 2, KVHeads: 1, Seq: 1030, HeadDim: 3, Causal: true},
		"several windows of split heads": {Batch: 7, Heads: 2, KVHeads: 1, Seq: 40, KVSeq: 550, HeadDim: 3, Causal: true},
		"few queries, split keys":        {Batch: 1, Heads: 14, KVHeads: 2, Seq: 11, KVSeq: 530, HeadDim: 40, Causal: true, Layout: op.LayoutBTHD},
		"a split that is partly unseen":  {Batch: 1, Heads: 1, Seq: 12, KVSeq: 70, KVChunks: 35, HeadDim: 8, Causal: true},
		"logits far past exp's range":    {Batch: 1, Heads: 2, Seq: 140, HeadDim: 16, Scale: 10},
	}
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		device := openPath(t, path, 2)
		for name, shape := range shapes {
			t.Run(name, func(t *testing.T) {
				if testing.Short() && shape.Keys() > 500 {
					t.Skip("slow")
				}
				for _, kernel := range flashKernels {
					for _, dtype := range []string{"f32", "f16"} {
						requireRight(t, device, kernel.spec(t, dtype, shape), measure.Options{Placement: tensor.FlushEnd})
					}
				}
			})
		}
	})
}

// With this many threads, each has room for only one block of keys.
func TestAttentionIsRightWhenAHeadsKeysDoNotFitAThreadsCache(t *testing.T) {
	device := openPath(t, isa.Available()[0], 300)
	shape := op.AttentionShape{Batch: 1, Heads: 2, Seq: 150, HeadDim: 64, Causal: true, Layout: op.LayoutBTHD}
	for _, kernel := range flashKernels {
		requireRight(t, device, kernel.spec(t, "f32", shape), measure.Options{Placement: tensor.FlushEnd})
	}
}

func TestChunkedSuiteAgreesWithVanillaAtItsBounds(t *testing.T) {
	specs := builtinJobs(t, "chunked", seeded.Seed(t))
	require.Len(t, specs, 30)
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		device, mostFLOPs := openPath(t, path, 0), math.Inf(1)
		if testing.Short() {
			mostFLOPs = 1e6
		} else if path == isa.Portable {
			mostFLOPs = 1e9
		}
		for _, spec := range specs {
			if spec.Timer = job.TimerNone; spec.Work.FLOPs < mostFLOPs {
				t.Run(spec.Name, func(t *testing.T) { requireRight(t, device, spec, measure.Options{}) })
			}
		}
	})
}

func TestARunDependsOnItsInputsAloneAndRepeatsToTheBit(t *testing.T) {
	// One KV head in f16 is where a thread could be tempted to keep its copy of the keys.
	shape := op.AttentionShape{Batch: 1, Heads: 3, KVHeads: 1, Seq: 70, HeadDim: 8, Causal: true}
	plan, set := planSpec(t, openPath(t, isa.Available()[0], 3), flashKernels[0].spec(t, "f16", shape))
	require.NoError(t, set.Allocate(1, tensor.Guarded))
	defer func() { require.NoError(t, set.Free()) }()
	kernel, err := plan.Build()
	require.NoError(t, err)
	values, out := set.All()[2].F16(), set.All()[3].F16()
	var outputs [][]uint16
	for range 3 {
		_, err := kernel.Run(1)
		require.NoError(t, err)
		outputs = append(outputs, slices.Clone(out))
		for i := range values {
			values[i] ^= f16SignBit
		}
	}
	require.Equal(t, outputs[0], outputs[2])
	for i, x := range outputs[0] {
		require.Equal(t, x^f16SignBit, outputs[1][i], "element %d", i)
	}
}

func TestThreadsThatShareAHeadRepeatToTheBit(t *testing.T) {
	device := openPath(t, isa.Available()[0], 5)
	shape := op.AttentionShape{Batch: 1, Heads: 1, Seq: 10, KVSeq: 1500, HeadDim: 4, Causal: true}
	for _, kernel := range flashKernels[:2] {
		plan, set := planSpec(t, device, kernel.spec(t, "f32", shape))
		require.NoError(t, set.Allocate(1, tensor.Guarded))
		built, err := plan.Build()
		require.NoError(t, err)
		results := map[string]bool{}
		for range 10 {
			set.Poison()
			_, err := built.Run(1)
			require.NoError(t, err)
			require.NoError(t, set.CheckWrites())
			var all []byte
			for _, x := range set.All() {
				all = append(all, x.Bytes()...)
			}
			results[string(all)] = true
		}
		require.Equal(t, 1, len(results), "%s", kernel)
		require.NoError(t, set.Free())
	}
}

const f16SignBit = 0x8000

func TestVanillaAttentionRefusesAStage(t *testing.T) {
	spec := attentionKernel{"attention-backward", backend.Vanilla, op.StageDQ}.spec(t, "f32", op.AttentionShape{Batch: 1, Heads: 1, Seq: 4, HeadDim: 4})
	result := measure.Run(spec, openPath(t, isa.Portable, 1), measure.Options{})
	require.Equal(t, job.Unsupported, result.Status)
	require.Contains(t, result.Reason, "no separate dq stage")
}
