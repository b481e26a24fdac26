package native_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

type files = map[string]string

// cacheDir is shared, so that the harness is compiled once.
var cacheDir string

func TestMain(m *testing.M) {
	var err error
	if cacheDir, err = os.MkdirTemp("", "native"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(cacheDir)
	m.Run()
}

func run(t testing.TB, all files) []job.Result {
	t.Helper()
	testenv.Tool(t, "cc", "gcc", "clang")
	return kerneltest.Run(t, cpu.Backend, protocol.Config{CacheDir: cacheDir, Threads: 2}, all)
}

func requireOK(t testing.TB, results ...job.Result) {
	t.Helper()
	for _, r := range results {
		require.Equal(t, job.OK, r.Status, r.Reason)
		require.Positive(t, *r.Seconds)
	}
}

func TestTheExamplesAreRightAndTimed(t *testing.T) {
	for _, name := range []string{"softmax", "matmul"} {
		results := run(t, kerneltest.Example(t, name))
		requireOK(t, results...)
		last := results[len(results)-1].Conditions
		require.Equal(t, "c", last.Path)
		require.Equal(t, 2, last.Threads)
		require.NotEmpty(t, last.Toolchain)
	}
}
