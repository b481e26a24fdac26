package scale

import (
	"context"
	"math"
	"math/rand/v2"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// BenchmarkTuning tunes a built-in product with the default budget on one simulated GPU, and then on four, whose
// kernels are up to 30% slower than the first one's. Each measurement takes half a second.
func BenchmarkTuning(b *testing.B) {
	l := startEmbeddedLab(b)
	l.startFleetOf(4, backend.CUDA, func(f *fleet, machine int, task api.Task) job.Result {
		measure := func(spec job.Spec) job.Result {
			time.Sleep(500 * time.Millisecond)
			result := f.answer(spec)
			*result.Seconds *= costOf(spec.Defines) * (1 + 0.1*float64(machine)) * (1 + 0.01*rand.Float64())
			return result
		}
		result := measure(task.Spec)
		if task.Spec.Base != nil {
			result.Base = new(measure(*task.Spec.Base))
		}
		return result
	})
	tune := func(selector string) (seconds, shareOfOptimum float64) {
		request := requestFor(1)
		request.Seed, request.Select, request.Tune = 1, selector, &api.Tune{Budget: api.DefaultTries, Fresh: true}
		id := l.submit(request)
		var tuning api.Tuning
		farmtest.Await(b, "the tuning to end", func() bool {
			var err error
			tuning, err = l.admin.Tuning(context.Background(), id)
			return err == nil && !tuning.State.Open()
		})
		require.Equal(b, []any{job.VerdictPass, api.DefaultTries}, []any{tuning.Verdict, tuning.Tasks[0].Tries})
		return tuning.FinishedAt.Sub(tuning.CreatedAt).Seconds(), 1 / costOf(tuning.Winners[0].Defines)
	}
	for b.Loop() {
		one, _ := tune("name=m0")
		four, share := tune("")
		b.ReportMetric(one, "s-on-one")
		b.ReportMetric(four, "s-on-four")
		b.ReportMetric(one/four, "speed-up")
		b.ReportMetric(share, "of-optimum")
	}
}

func TestATuningYieldsToARun(t *testing.T) {
	l := startEmbeddedLab(t)
	var mutex sync.Mutex
	var order string
	l.startFleetOf(1, backend.CUDA, func(f *fleet, _ int, task api.Task) job.Result {
		mutex.Lock()
		defer mutex.Unlock()
		order += map[bool]string{false: "r", true: "t"}[task.Round != nil]
		return f.answer(task.Spec)
	})
	await := func(pattern string) {
		farmtest.Await(t, pattern, func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			return regexp.MustCompile(pattern).MatchString(order)
		})
	}
	request := requestFor(20)
	request.Tune = &api.Tune{Budget: api.MaxTries}
	id := l.submit(request)
	await("tt")
	l.follow(l.submit(requestFor(5)), job.VerdictPass, 5)
	await("^t+rrrrrt")

	tuning, err := l.admin.CancelTuning(t.Context(), id)
	farmtest.Await(t, "the tuning to end", func() bool {
		require.NoError(t, err)
		tuning, err = l.admin.Tuning(t.Context(), id)
		return tuning.State == api.RunCancelled
	})
	require.Equal(t, job.VerdictIncomplete, tuning.Verdict)
	require.Empty(t, tuning.Tasks[0].Failed)
}

// costOf is 1 at the optimum, and 2 for the kernel's own choice.
func costOf(defines job.Defines) float64 {
	if len(defines) == 0 {
		return 2
	}
	cost := 1.0
	for name, best := range map[string]float64{"tiled_rows": 64, "tiled_columns": 32, "tiled_warps": 8, "tiled_runs": 2, "tiled_blocks": 1} {
		cost += 0.06 * math.Abs(math.Log2(float64(defines[name].Value().(int))/best))
	}
	return cost
}
