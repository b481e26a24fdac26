package profiles

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/metal"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
	"github.com/kernelfarm/kernelfarm/report"
)

func benchOn(t *testing.T, h *farmtest.Host, backend, variant string, options map[string]string) (result job.Result, artifacts string) {
	artifacts = t.TempDir()
	suite := strings.NewReplacer("scalar", variant, "10s", "5m").Replace(builtin)
	args := []string{"bench", h.WriteFile("builtin.yaml", suite), "--backend", backend, "--profile", "--artifacts", artifacts}
	for name, value := range options {
		args = append(args, "--option", name+"="+value)
	}
	result = farmtest.JSON[report.Outcome](h, 0, args...).Results[0]
	require.Empty(t, result.Profile.Problem)
	return result, artifacts
}

func TestMetalLeavesATrace(t *testing.T) {
	t.Parallel()
	_, artifacts := benchOn(t, farmtest.NewHost(t), "metal", "tuned", map[string]string{metal.LibraryOption: metaltest.Library(t)})
	listed, err := exec.Command("tar", "tzf", find(t, artifacts, "kernel.gputrace.tar.gz")[0]).Output()
	require.NoError(t, err)
	require.Contains(t, string(listed), "kernel.gputrace/capture")
}

func TestPoplarReportsOnAGraphOfItsOwn(t *testing.T) {
	t.Parallel()
	result, artifacts := benchOn(t, farmtest.NewHost(t), "ipu", "vendor", iputest.Options(t))
	written, err := os.ReadFile(find(t, artifacts, "profile.pop")[0])
	require.NoError(t, err)
	require.Regexp(t, `^compiled\n(ran \d\n){2}$`, string(written), "it is compiled anew, prepared, and run once")
	require.Positive(t, result.Conditions.Facts[job.FactCodeBytes])
	require.EqualValues(t, 3*64*64*4, result.Conditions.Facts[job.FactTensorBytes])
}
