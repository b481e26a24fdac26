package job

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCauseOfExit(t *testing.T) {
	for script, want := range map[string]Cause{
		"exit 1":        CauseCode,
		"kill -SEGV $$": CauseCode,
		"exit 139":      CauseCode,
		"kill -KILL $$": CauseKilled,
		"kill -TERM $$": CauseKilled,
		"exit 137":      CauseKilled,
	} {
		require.Equal(t, want, CauseOfExit(exec.Command("sh", "-c", script).Run()), script)
	}
}

func TestAStatedCauseOutranksTheReason(t *testing.T) {
	quoting := Failure(Spec{}, Crashed, "reading the command's output: no number in %q", "SIGTERM")
	require.True(t, quoting.Killed(), "a result of the release has only its words")
	require.False(t, new(quoting.Because(CauseCode)).Killed())
	require.True(t, new(Failure(Spec{}, Crashed, "the build failed (exit status 2)")).Unbuilt())
	require.True(t, new(Failure(Spec{}, Crashed, "no such compiler").Because(CauseBuild)).Unbuilt())
}
