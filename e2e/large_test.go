package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestLargeResults(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("m")
	f.WorkDir = t.TempDir()
	const suite = `
suite: large
benchmarks:
  - {name: many, command: "echo name,ms; seq -f 'row%.0f,1.5' 100000"}
  - {name: some, command: "echo name,ms; seq -f 'row%.0f,2.5' 1000"}
  - {name: endless, command: cat /dev/zero}
`
	repo := testenv.NewRepo(t, f.WorkDir)
	base := repo.Commit(map[string]string{"kfarm.yaml": suite})

	outcome := farmtest.JSON[farmtest.Outcome](f.Host, 0, "run", "kfarm.yaml", "--case", "many")
	require.Len(t, outcome.Results, 100_000)
	require.Equal(t, "many/row100000", outcome.Results[99_999].Name)
	require.Equal(t, 100_000, f.Count("tflops_history"))
	f.Run("runs", "show", "1").Expect(0, "many/row100000", "pass: 100000 ok")

	outcome = farmtest.JSON[farmtest.Outcome](f.Host, 4, "run", "kfarm.yaml", "--case", "endless")
	require.Equal(t, job.Lost, outcome.Results[0].Status)
	require.Contains(t, outcome.Results[0].Reason, "it printed more than 256 MiB")

	// Both sides of each round are uploaded.
	repo.Commit(map[string]string{"notes": "the same code"})
	compared := farmtest.JSON[struct{ Comparisons []api.Comparison }](f.Host, 0, "compare", "kfarm.yaml", "--case", "some", "--base", base)
	require.Len(t, compared.Comparisons, 1000)
}
