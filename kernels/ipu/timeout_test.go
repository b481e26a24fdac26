package ipu_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// TestMain lets a supervisor start this binary as its runner.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"runner"}) {
		runner.Main([]backend.Backend{ipu.Backend})
	}
	os.Exit(m.Run())
}

func TestAHangMeetsItsOwnTimeOutAndFreesTheIPU(t *testing.T) {
	testenv.Slow(t)
	_, err := ipu.RunnerOf(openDouble(t, nil))
	require.NoError(t, err)
	for point, c := range map[string]struct {
		budget job.Budget
		reason string
	}{
		"compile": {job.Budget{BuildTimeout: 2, Timeout: 600}, "still building after 2s"},
		"run1":    {job.Budget{BuildTimeout: 600, Timeout: 2}, "still running after 2s"},
	} {
		t.Run(point, func(t *testing.T) {
			scenario := iputest.NewScenario(t)
			scenario.Fail(point, "hang")
			scenario.Package(point)
			spec := tinyJob(t)
			spec.Budget = c.budget
			supervisor := supervise.Supervisor{Config: iputest.Config(t), LockFile: filepath.Join(t.TempDir(), "lock")}
			result, _, err := supervisor.Run(t.Context(), spec)
			require.NoError(t, err)
			assert.Equal(t, job.Timeout, result.Status)
			assert.Equal(t, c.reason, result.Reason)
			assert.Eventually(t, func() bool {
				_, held := scenario.TryHold(0)
				return held
			}, time.Minute, 10*time.Millisecond)
		})
	}
}
