package metal

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite"
)

func allBuiltinJobs(t *testing.T) (specs []job.Spec) {
	for _, name := range suite.BuiltinNames() {
		specs = append(specs, builtinJobs(t, name)...)
	}
	return slices.DeleteFunc(specs, func(spec job.Spec) bool { return spec.Kernel != nil })
}

// plannedDispatches is one iteration of spec, with no memory and no pipelines.
func plannedDispatches(t *testing.T, spec job.Spec) (iteration []dispatch) {
	p, err := newProgram(taskOf(t, spec))
	require.NoError(t, err, spec.ID)
	for _, l := range p.iteration {
		if l.declared != nil {
			iteration = append(iteration, dispatch{launch: l})
		} else {
			iteration = append(iteration, l.cut(watchdogSeconds)...)
		}
	}
	return iteration
}

func TestEveryBuiltinJobIsPlannedInShortCommandBuffers(t *testing.T) {
	const iterations = 1000
	for _, spec := range allBuiltinJobs(t) {
		if spec.Variant == backend.Vendor || strings.HasPrefix(spec.Op, "dispatch-") {
			continue
		}
		iteration, dispatches := plannedDispatches(t, spec), 0
		for b := range batches(iteration, iterations, watchdogSeconds) {
			seconds := 0.0
			for _, d := range b.dispatches {
				seconds += d.seconds * float64(b.repeats)
			}
			require.LessOrEqual(t, seconds, watchdogSeconds, spec.ID)
			dispatches += b.repeats * len(b.dispatches)
		}
		require.Equal(t, iterations*len(iteration), dispatches, spec.ID)
	}
}

func TestScalarAttentionOfTheLargestModelIsCutUp(t *testing.T) {
	spec := builtinJobs(t, "training", "gpt-25m/forward")[0]
	require.Equal(t, backend.Scalar, spec.Variant)
	iteration, next := plannedDispatches(t, spec), 0
	require.Greater(t, len(iteration), 10)
	for _, d := range iteration {
		require.EqualValues(t, next, d.firstGroup)
		next += d.groups
	}
	require.Equal(t, 64*8*1024/attentionThreads, next)
}

func TestAllLayersOfEachDecodeJobShareOneCommandBuffer(t *testing.T) {
	for _, spec := range builtinJobs(t, "decode") {
		require.Len(t, slices.Collect(batches(plannedDispatches(t, spec), 1, watchdogSeconds)), 1, spec.ID)
	}
}

func buildKernel(t *testing.T, d *device, spec job.Spec) backend.Kernel {
	task := taskOf(t, spec)
	plan, err := d.Plan(task)
	require.NoError(t, err)
	require.NoError(t, task.Tensors.Allocate(1, tensor.Guarded))
	k, err := plan.Build()
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, k.Close())
		require.NoError(t, task.Tensors.Free())
	})
	return k
}

func TestWhatARunSubmits(t *testing.T) {
	for name, c := range map[string]struct {
		job        string
		timer      job.Timer
		iterations int
		// longest is in iterations, if not the default.
		longest float64
		// Command buffers, encoders and dispatches.
		want [3]int
	}{
		"queued iterations share a command buffer": {"1x1x1/matmul", job.TimerDevice, 50, 0, [3]int{1, 1, 50}},
		"synchronous iterations do not":            {"1x1x1/matmul", job.TimerWall, 50, 0, [3]int{50, 50, 50}},
		"more than the queue holds":                {"1x1x1/matmul", job.TimerDevice, 301, 3.5, [3]int{101, 101, 301}},
		"the token":                                {"decode-small/token", job.TimerDevice, 1, 0, [3]int{1, 1, 3 * 6}},
		"seven encoders a layer":                   {"decode-small/dispatch-overhead", job.TimerDevice, 2, 0, [3]int{1, 2 * 3 * 7, 2 * 3 * 7}},
	} {
		t.Run(name, func(t *testing.T) {
			d, standIn := openStandIn(t)
			if c.longest > 0 {
				d.longestCommands = c.longest * launchSeconds
			}
			spec := conformanceJob(t, c.job, backend.Tuned)
			spec.Timer = c.timer
			_, err := buildKernel(t, d, spec).Run(c.iterations)
			require.NoError(t, err)
			require.Equal(t, c.want, [3]int{standIn.Get("command-buffers"), standIn.Get("encoders"), standIn.Get("dispatches")})
		})
	}
}

func TestFailedCommandBufferStopsARun(t *testing.T) {
	d, standIn := openStandIn(t)
	d.longestCommands = 1.5 * launchSeconds
	k := buildKernel(t, d, conformanceJob(t, "1x1x1/matmul", backend.Tuned))
	standIn.Set("timed-out-commands", 1)
	_, err := k.Run(100)
	require.ErrorContains(t, err, "Timeout")
	require.Equal(t, mostInFlight, standIn.Get("command-buffers"))
}

func TestBusyTimeCountsNeitherGapsNorOverlapsTwice(t *testing.T) {
	var busy busyTime
	for _, span := range []mtl.Interval{{Start: 10, End: 12}, {Start: 11, End: 15}, {Start: 13, End: 14}, {Start: 20, End: 21}} {
		busy.add(span)
	}
	require.Equal(t, 6.0, busy.total)
}
