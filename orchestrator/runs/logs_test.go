package runs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestLogs(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){"each attempt's output is there once": testAttempts})
}

func testAttempts(f *dbtest.Farm) {
	ctx, machine := f.T.Context(), f.AddMachine("a")
	runID, tasks := f.StartRun("smoke", machine)
	_, err := runs.Claim(ctx, f.DB, tasks[0].JobID, machine)
	require.NoError(f.T, err)
	for _, step := range []struct {
		attempt    string
		sequence   int32
		sent, want string
	}{
		{"a", 1, "é", "é"}, {"a", 3, "é1", "é1"}, {"a", 3, "é1", "é1"}, {"a", 2, "late", "é1"},
		{"b", 1, "round", "é1round"}, {"b", 2, "", "é1"},
		{"c", 1, "2345678", "é12345678"}, {"c", 2, "23456789ab", "23456789ab"},
	} {
		require.NoError(f.T, runs.PutLog(ctx, f.DB, tasks[0].JobID, machine, api.LogUpload{Attempt: step.attempt, Sequence: step.sequence, Log: step.sent}, 10))
		log, err := runs.Log(ctx, f.DB, runID, tasks[0].JobID)
		require.NoError(f.T, err)
		require.Equal(f.T, step.want, log.Log)
	}
}
