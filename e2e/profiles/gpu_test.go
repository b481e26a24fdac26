package profiles

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/explain"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

var (
	program = flag.String("kfarm", "", "a built kfarm, for a machine without Go")
	keep    = flag.String("keep", "", "a folder for the GPU's raw profiles")
)

// It needs no farm: bench measures and profiles, and the code of compare explains.
func TestASpillAndAnUncoalescedLoadShowInTheReport(t *testing.T) {
	if _, err := exec.LookPath("ncu"); err != nil || exec.Command("nvidia-smi").Run() != nil {
		t.Skip("needs an NVIDIA GPU and Nsight Compute")
	}
	if *program == "" {
		*program = farmtest.Program(t, "./cmd/kfarm")
	}
	if *keep == "" {
		*keep = t.TempDir()
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/gpu")))
	cmd := exec.Command(*program, "bench", filepath.Join(dir, "kfarm.yaml"), "--backend", "cuda", "--profile", "--artifacts", *keep, "--json")
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	require.NoError(t, err, string(printed))
	var outcome report.Outcome
	require.NoError(t, json.Unmarshal(printed, &outcome))
	t.Log(outcome, report.Facts(outcome.Results))
	results := map[string]job.Result{}
	for _, r := range outcome.Results {
		results[r.Variant] = r
		assert.Empty(t, r.Profile.Problem, r.Variant)
		assert.Len(t, r.Profile.Functions, 1, "%s: only the kernel's own launch is profiled", r.Variant)
	}

	against := func(variant string) string {
		head, base := results[variant], results["plain"]
		head.Base = &base
		comparisons := []api.Comparison{{ID: head.ID, Change: api.Slower, Rounds: 1, BaseSeconds: base.Seconds, HeadSeconds: head.Seconds}}
		var facts explain.Facts
		facts.Add(head)
		facts.Explain(comparisons)
		explain.Profiles(job.Spec{}, base.Profile, head.Profile, nil, comparisons)
		text := report.Comparisons(comparisons)
		t.Log(text)
		assert.Greater(t, *head.Seconds, *base.Seconds)
		return text
	}
	assert.Regexp(t, `(?s)registers \d+ to 32, spills 0 to \d+ bytes.*local-memory traffic 0 to \d+ bytes`, against("spilling"))
	strided := against("strided")
	assert.Contains(t, strided, "sectors per global load 4 to 32")
	assert.False(t, strings.Contains(strided, "spills") || strings.Contains(strided, "local-memory"))

	triton := results["triton"].Conditions
	assert.Positive(t, triton.Facts[job.FactRegisters])
	assert.Positive(t, triton.Facts[job.FactCodeBytes])
	assert.NotEmpty(t, triton.Code)
}
