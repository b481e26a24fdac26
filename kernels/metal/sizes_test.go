package metal

import (
	"cmp"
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
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Each space of backend.yaml must be the one that some job takes, and made of sizes that change its launches. Samples of it must be right or refused.
func TestTunableSpacesMatchTheKernels(t *testing.T) {
	d, description := openDevice(t), kernels.Describe(backend.Metal)
	// The seed is fixed, so that the stand-in's cache has the kernels.
	rng, unused := rand.New(rand.NewPCG(1, 2)), slices.Clone(description.Tunable)
	for _, c := range []struct {
		name, dtype string
		changes     map[string]any
		samples     int
	}{
		{"one-query/forward", "f16", map[string]any{"seq": 3, "heads": 6}, 2}, {"late-queries/forward", "bf16", map[string]any{"head_dim": 76}, 3},
		{"late-queries/backward-dq", "f32", nil, 1}, {"late-queries/backward-dkv", "f16", nil, 2}, {"d40-one-kv-head/backward", "bf16", nil, 1},
		{"7x33x131/matmul", "bf16", nil, 1}, {"67x70x45/matmul", "f16", nil, 3},
		{"decode-small/qkv", "f32", nil, 0}, {"decode-small/o-proj", "f32", nil, 0}, {"decode-small/ffn", "f32", nil, 0},
		{"decode-d24-grouped/attend", "f32", nil, 1}, {"decode-small/token", "f32", map[string]any{"layers": 2, "context": 40}, 3},
	} {
		spec := conformanceJob(t, c.name, backend.Tuned)
		spec.DType = c.dtype
		spec = reshaped(t, spec, c.changes)
		operation, err := op.Parse(spec)
		require.NoError(t, err)
		values := op.Values(operation)
		space, err := description.TunableFor(spec.Op, spec.Variant, spec.DType, d.info.Chip, values)
		require.NoError(t, err)
		require.NotNil(t, space, c.name)
		unused = slices.DeleteFunc(unused, func(other kernels.Tunable) bool { return assert.ObjectsAreEqual(*space, other) })
		names := slices.Sorted(maps.Keys(space.Sizes))

		for _, name := range names {
			digests := map[string]bool{}
			for _, value := range space.Sizes[name] {
				task := taskOf(t, spec)
				task.Defines = job.Defines{name: job.LiteralOf(value)}
				if p, err := newProgram(task); err == nil {
					digests[d.digest(p)] = true
				}
			}
			assert.Greater(t, len(digests), 1, "%s has no effect on %s", name, c.name)
		}

		where, err := formula.Parse(cmp.Or(space.Where, "true"))
		require.NoError(t, err)
		for right := 0; right < c.samples && !testing.Short(); {
			spec.Defines = job.Defines{}
			for _, name := range names {
				value := space.Sizes[name][rng.IntN(len(space.Sizes[name]))]
				values[name], spec.Defines[name] = value, job.LiteralOf(value)
			}
			holds, err := where.Holds(values)
			require.NoError(t, err)
			if !holds {
				continue
			}
			if result := measure.Run(spec, d, measure.Options{Placement: tensor.FlushEnd}); result.Status == job.OK {
				right++
			} else {
				require.Contains(t, result.Reason, "bytes of threadgroup memory in this case", "%s with %v", c.name, spec.Defines)
			}
		}
	}
	assert.Empty(t, unused)
}

func TestSizesThatCannotRunAreRefusedInPlan(t *testing.T) {
	for reason, c := range map[string]struct {
		spec    job.Spec
		defines job.Defines
	}{
		"no built-in Metal kernel has the size warps":                  {conformanceJob(t, "1x1x1/matmul", backend.Tuned), job.Defines{"warps": "4"}},
		"thin_simd_groups must be one of [1 2 4 8], not 3":             {conformanceJob(t, "1x1x1/matmul", backend.Tuned), job.Defines{"thin_simd_groups": "3"}},
		"the sizes forward_* need 41600 bytes of threadgroup memory":   {conformanceJob(t, "d320/forward", backend.Tuned), job.Defines{"forward_tile_rows": "16"}},
		"the sizes tiled_* need 52224 bytes of threadgroup memory":     {conformanceJob(t, "67x70x45/matmul", backend.Tuned), job.Defines{"tiled_rows": "128", "tiled_depth": "64"}},
		"project_simd_groups=8 does not divide 272 outputs, at 4 each": {reshaped(t, conformanceJob(t, "decode-small/qkv", backend.Tuned), map[string]any{"heads": 32, "kv_heads": 1, "head_dim": 8}), job.Defines{"project_simd_groups": "8"}},
	} {
		task := taskOf(t, c.spec)
		task.Defines = c.defines
		_, err := newProgram(task)
		require.ErrorContains(t, err, reason)
	}
}
