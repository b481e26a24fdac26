package command

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestSamplesAreThinnedToTheirLimits(t *testing.T) {
	parts := []job.Part{{Name: "long", Seconds: 1, Samples: make([]float64, 1e6)}, {Name: "short", Samples: []float64{1, 2}}}
	thinned, err := fit(parts)
	require.NoError(t, err)
	require.True(t, thinned)
	require.Len(t, parts[0].Samples, maxSamplesAPart)
	require.Len(t, parts[1].Samples, 2)

	parts = slices.Repeat([]job.Part{{Samples: make([]float64, maxSamplesAPart)}}, 200)
	_, err = fit(parts)
	require.NoError(t, err)
	require.Equal(t, maxSamplesAJob, countSamples(parts, maxSamplesAPart))
}

func TestOutputPastALimitIsMissingNotWrong(t *testing.T) {
	testenv.Slow(t)
	_, err := fit(slices.Repeat([]job.Part{{Reason: strings.Repeat("x", 1<<20)}}, 65))
	require.ErrorIs(t, err, errPastLimit)

	results := run(t.TempDir(), job.Command{Run: `echo name,ms; seq -f 'row%.0f,1' 250001`})
	require.Len(t, results, 1)
	require.Equal(t, job.Lost, results[0].Status)
	require.Contains(t, results[0].Reason, "more than 250000 results")
}

func TestEndlessOutputIsRefusedInLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	results := run(t.TempDir(), job.Command{Run: "cat /dev/zero"})
	runtime.ReadMemStats(&after)
	require.Equal(t, job.Lost, results[0].Status)
	require.Contains(t, results[0].Reason, "it printed more than 256 MiB")
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
}

func TestAFailedCheckQuotesItsLastLines(t *testing.T) {
	results := run(t.TempDir(), job.Command{Check: "seq 1000; echo; echo 'c[3] is 7, not 8' >&2; exit 1", Run: oneRow})
	require.Equal(t, "the check failed (exit status 1), so nothing was timed: 999 | 1000 | c[3] is 7, not 8", results[0].Reason)
}
