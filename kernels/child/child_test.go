package child_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/child"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func start(t *testing.T, script string, tensors ...*tensor.Tensor) *child.Process {
	t.Helper()
	p, err := child.Start(exec.Command("sh", "-c", "read -r command <&3; "+script), tensors)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

func TestAChildSharesTensorsAndReportsTimes(t *testing.T) {
	var set tensor.Set
	x := set.Output("x", tensor.F32, 4)
	require.NoError(t, set.Allocate(1, tensor.Shared))
	defer func() { require.NoError(t, set.Free()) }()
	p := start(t, `printf %s "$command" >&5; echo '{"wall": 2, "untimed": 1e-9, "details": {"threads": 3}}' >&4`, x)
	p.Known.Path = "c"

	elapsed, err := p.Run(7)
	require.NoError(t, err)
	require.Equal(t, backend.Elapsed{Wall: 2, Untimed: 1e-9}, elapsed)
	require.Equal(t, backend.Details{Path: "c", Threads: 3}, p.Details())
	region, _ := x.Fenced()
	require.Equal(t, "run 7", string(region[:5]))
}

func TestEveryEndingHasAReason(t *testing.T) {
	for script, want := range map[string]struct {
		status job.Status
		reason string
	}{
		`echo '{"error": "y is off", "kind": "incorrect"}' >&4`: {job.Incorrect, "y is off"},
		`echo '{"error": "no torch", "kind": "no_tool"}' >&4`:   {job.Unsupported, "no torch"},
		`echo '{"wall": -1}' >&4`:                               {job.Incorrect, "its timer ran backwards"},
		`echo '{"untimed": 1e6}' >&4`:                           {job.Incorrect, "more time between calls than has passed"},
		`echo hello >&4`:                                        {job.Crashed, "cannot be read"},
		`echo goodbye; exit 0`:                                  {job.Crashed, "exited with status 0 before it had finished; it last printed: goodbye"},
		`kill -SEGV $$`:                                         {job.Crashed, "SIGSEGV (segmentation fault)"},
		`cat <&3 & exit 3`:                                      {job.Crashed, "exited with status 3"},
	} {
		_, err := start(t, script).Run(1)
		require.ErrorContains(t, err, want.reason, script)
		status, _ := backend.Outcome(err)
		require.Equal(t, want.status, status, script)
	}
}
