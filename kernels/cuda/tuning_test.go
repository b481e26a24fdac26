package cuda

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

func TestSizesOfAJobReachItsKernelAndNoOther(t *testing.T) {
	d := newStandIn(t).open(nil)
	spec := newSpec(t, "attention-forward", backend.Tuned, "f16", `{"batch": 1, "heads": 1, "seq": 384, "head_dim": 64}`)
	usual := writeProgram(t, d, spec).steps[0].(launch).grid
	tuned := spec
	tuned.Defines = job.Defines{"forward_blocks": "1", "forward_warpgroups": "3"}
	grid := writeProgram(t, d, tuned).steps[0].(launch).grid
	assert.Equal(t, []int{2, 4 * warpgroup}, []int{grid.Blocks, grid.Threads})
	assert.NotEqual(t, usual, grid)
	assert.Equal(t, usual, writeProgram(t, d, spec).steps[0].(launch).grid)
}

func TestSizesThatDoNotFitFailTheJob(t *testing.T) {
	d := newStandIn(t).open(nil)
	attention := newSpec(t, "attention-forward", backend.Tuned, "f16", `{"batch": 1, "heads": 1, "seq": 384, "head_dim": 256}`)
	product := func(dtype string) job.Spec {
		return newSpec(t, "matmul", backend.Tuned, dtype, `{"m": 64, "n": 64, "k": 64}`)
	}
	for want, c := range map[string]struct {
		spec    job.Spec
		defines job.Defines
	}{
		"no built-in CUDA kernel has the size ahead_blocks":        {attention, job.Defines{"ahead_blocks": "1"}},
		"forward_blocks must be one of [1 2 3 4], not 9":           {attention, job.Defines{"forward_blocks": "9"}},
		"forward_blocks must be one of [1 2 3 4], not true":        {attention, job.Defines{"forward_blocks": "true"}},
		"forward_blocks=4 forward_stream_rows=192 does not fit":    {attention, job.Defines{"forward_blocks": "4", "forward_stream_rows": "192"}},
		"product_splits=8 does not fit":                            {product("f16"), job.Defines{"product_splits": "8"}},
		"tiled_runs=4 does not fit this case, this GPU and the ot": {product("f32"), job.Defines{"tiled_runs": "4", "tiled_rows": "128", "tiled_warps": "16", "tiled_blocks": "2"}},
	} {
		c.spec.Defines = c.defines
		_, err := d.Plan(newTask(t, c.spec))
		require.ErrorContains(t, err, want)
		status, _ := backend.Outcome(err)
		assert.Equal(t, job.Crashed, status)
	}
}

// Each space of backend.yaml must be the one that some job takes, mostly worth trying, and made of sizes that change its kernel.
func TestTunableSpacesMatchTheKernels(t *testing.T) {
	const heads, model = `{"batch": 4, "heads": 16, "causal": true, `, `{"layers": 1, "hidden": 2048, "intermediate": 4096, "heads": 16, "head_dim": 128}`
	cases := [][3]string{
		{"attention-forward", "f16", heads + `"seq": 1, "kv_seq": 4096, "head_dim": 64}`}, {"attention-forward", "f16", heads + `"seq": 2048, "head_dim": 64}`},
		{"attention-backward", "f16", heads + `"seq": 4096, "head_dim": 64}`}, {"attention-backward", "f16", heads + `"seq": 512, "head_dim": 64}`},
		{"attention-backward", "f16", heads + `"seq": 512, "head_dim": 192}`},
		{"matmul", "f32", `{"m": 4, "n": 4096, "k": 4096}`}, {"matmul", "f32", `{"m": 512, "n": 4096, "k": 4096}`}, {"matmul", "f16", `{"m": 512, "n": 4096, "k": 4096}`},
		{"decode-qkv", "f32", model}, {"decode-o-proj", "f32", model}, {"decode-ffn", "f32", model}, {"decode-token", "f32", model},
		{"decode-token", "f32", `{"layers": 1, "hidden": 2048, "intermediate": 4128, "heads": 16, "head_dim": 128}`},
	}
	description, rng := kernels.Describe(backend.CUDA), rand.New(rand.NewPCG(1, 2))
	unused := slices.Clone(description.Tunable)
	for _, chip := range []struct {
		name  string
		major int
	}{{"NVIDIA A100-SXM4-80GB", 8}, {"NVIDIA H100 80GB HBM3", 9}} {
		s := newStandIn(t)
		s.set("major", chip.major)
		d := s.open(nil)
		for _, c := range cases {
			spec := newSpec(t, c[0], backend.Tuned, c[1], c[2])
			operation, err := op.Parse(spec)
			require.NoError(t, err)
			values := op.Values(operation)
			space, err := description.TunableFor(spec.Op, spec.Variant, spec.DType, chip.name, values)
			require.NoError(t, err)
			require.NotNil(t, space, c)
			unused = slices.DeleteFunc(unused, func(other kernels.Tunable) bool { return assert.ObjectsAreEqual(*space, other) })
			where, err := formula.Parse(cmp.Or(space.Where, "true"))
			require.NoError(t, err)

			launches := func(defines job.Defines) string {
				task, p := newTask(t, spec), new(program)
				if task.Defines = defines; d.write(p, task) != nil {
					return ""
				}
				var text string
				for _, step := range p.steps {
					text += fmt.Sprint(step.(launch).source, step.(launch).grid)
				}
				return text
			}
			names := slices.Sorted(maps.Keys(space.Sizes))
			idle, tried, fitted := slices.Clone(names), 0, 0
			for tried < 100 {
				defines := job.Defines{}
				for _, name := range names {
					value := space.Sizes[name][rng.IntN(len(space.Sizes[name]))]
					values[name], defines[name] = value, job.LiteralOf(value)
				}
				holds, err := where.Holds(values)
				require.NoError(t, err)
				if !holds {
					continue
				}
				tried++
				before := launches(defines)
				if before == "" {
					continue
				}
				fitted++
				idle = slices.DeleteFunc(idle, func(name string) bool {
					return slices.ContainsFunc(space.Sizes[name], func(value int) bool {
						other := maps.Clone(defines)
						other[name] = job.LiteralOf(value)
						after := launches(other)
						return after != "" && after != before
					})
				})
			}
			assert.Empty(t, idle, "sizes without effect: %s on %s", c, chip.name)
			assert.Greater(t, fitted, tried/5, "%s on %s", c, chip.name)
		}
	}
	assert.Empty(t, unused)
}
