package command

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/artifact"
)

func keptBy(dir string, keeping protocol.Keeping, c job.Command) map[string]string {
	keeper, kept := artifact.New(keeping), map[string]string{}
	KeepArtifacts(&c, dir, keeper)(Run(job.Spec{Op: job.CommandOp, Command: &c}, dir, io.Discard))
	keeper.End(func(p protocol.Piece) { kept[p.Name] += string(p.Data) + p.LeftOut })
	return kept
}

func TestACommandKeepsOnlyWhatItWrote(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	for _, path := range []string{dir + "/stale.txt", dir + "/again.txt", outside + "/private.txt"} {
		require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	}
	kept := keptBy(dir, protocol.KeepAll, job.Command{
		Env: map[string]string{"OUTSIDE": outside}, Artifacts: []string{"*.txt", "out/", "away/*", "again.*", "named"},
		Run: `printf newer > again.txt; mkdir -p out/deep; printf x > out/deep/a; : > out/empty; mkfifo out/pipe; truncate -s 300M out/large
			ln -s again.txt inside.txt; ln -s "$OUTSIDE/private.txt" link.txt; ln -s "$OUTSIDE" away; ln -s "$OUTSIDE/private.txt" named; exit 1`,
	})
	require.Equal(t, map[string]string{
		"again.txt": "newer", "inside.txt": "newer", "out/deep/a": "x", "out/empty": "",
		"out/pipe": "it is not a plain file", "out/large": "a job keeps at most 256 MiB",
		"link.txt": "it cannot be read: path escapes from parent", "away/*": "the job wrote no such file",
		"named": "it cannot be read: path escapes from parent",
	}, kept)
}

func TestALaterRoundKeepsOnlyAFailuresFiles(t *testing.T) {
	c := job.Command{Run: oneRow + "touch a", Artifacts: []string{"a"}}
	require.Empty(t, keptBy(t.TempDir(), protocol.KeepUnusual, c))
	c.Run += "; false"
	require.Len(t, keptBy(t.TempDir(), protocol.KeepUnusual, c), 1)
}

func TestFilesPastTheCountAreListed(t *testing.T) {
	kept := keptBy(t.TempDir(), protocol.KeepAll, job.Command{Run: "touch $(seq 1000 1299)", Artifacts: []string{"*"}})
	require.Len(t, kept, job.MaxArtifacts+job.MaxLeftOut)
	require.Equal(t, "a job keeps at most 200 files; 80 more files are left out", kept["1219"])
}

func TestTheLogHasBothStreamsInOrder(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has pipes that keep writes apart")
	}
	var log bytes.Buffer
	var want strings.Builder
	for i := 1; i <= 500; i++ {
		fmt.Fprintf(&want, "t%d 1\nerr %[1]d\nmore\nout\n", i)
	}
	c := job.Command{
		Run:     `for i in $(seq 500); do echo "t$i 1"; echo "err $i" >&2; echo more > /dev/stderr; echo out; done`,
		Pattern: job.Patterns{{Match: `(?P<name>t\d+) (?P<seconds>\d+)`}},
	}
	result := Run(job.Spec{Op: job.CommandOp, Command: &c}, t.TempDir(), &log)
	require.Len(t, result.Parts, 500, result.Reason)
	require.Equal(t, want.String(), log.String())
}

func TestAFailureQuotesItsLastLines(t *testing.T) {
	dir := t.TempDir()
	require.Equal(t, "the command failed (exit status 1): no device", run(dir, job.Command{Run: "echo no device >&2; echo bye; false"})[0].Reason)
	require.Equal(t, "the command failed (exit status 1)", run(dir, job.Command{Run: "false"})[0].Reason)
	built := Build(job.Spec{Workspace: &job.Workspace{Build: "seq 5; false"}}, dir, io.Discard)
	require.Equal(t, "the build failed (exit status 1): 3 | 4 | 5", built.Reason)
}
