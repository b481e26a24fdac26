package artifacts_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/artifacts"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestArtifacts(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){"from upload to pruning": testArtifacts})
}

func testArtifacts(f *dbtest.Farm) {
	t, ctx := f.T, f.T.Context()
	store, err := content.Open(ctx, f.DB, nil, false)
	require.NoError(t, err)
	machine, other := f.AddMachine("a"), f.AddMachine("b")
	runID, tasks := f.StartRun("smoke", machine)
	// A file's content is its name.
	upload := func(batch, side, file string) artifacts.Upload {
		a := job.Artifact{Side: side, File: file, Size: int64(len(file)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(file)))}
		return artifacts.Upload{JobID: tasks[0].JobID, MachineID: machine, Batch: batch, Artifact: a}
	}
	put := func(u artifacts.Upload) error { return artifacts.Put(ctx, f.DB, store, u, strings.NewReader(u.File)) }
	listed := func() (names []string) {
		all, err := artifacts.List(ctx, f.DB, runID, 0, 100)
		require.NoError(t, err)
		for _, a := range all {
			names = append(names, a.Side+" "+a.File)
		}
		return names
	}

	require.ErrorIs(t, put(upload("1", "head", "a")), db.ErrNotFound, "it has not been handed the job")
	_, err = runs.Claim(ctx, f.DB, tasks[0].JobID, machine)
	require.NoError(t, err)
	for _, u := range [][3]string{{"1", "head", "a"}, {"1", "head", "b"}, {"1", "base", "a"}, {"2", "head", "c"}, {"2", "head", "c"}, {"3", "head", "profile/p"}} {
		require.NoError(t, put(upload(u[0], u[1], u[2])))
	}
	whole := []string{"base a", "head c", "head profile/p"}
	require.Equal(t, whole, listed())

	strangers, large, borrowed := upload("4", "head", "d"), upload("2", "head", "d"), upload("4", "head", "d")
	strangers.MachineID, large.Size, borrowed.SHA256 = other, job.MaxArtifactBytes, upload("", "", "a").SHA256
	require.ErrorIs(t, put(strangers), db.ErrNotFound)
	require.ErrorIs(t, put(large), db.ErrInvalid)
	require.ErrorContains(t, put(borrowed), "does not match")
	require.ErrorIs(t, put(upload("4", "head", "../d")), db.ErrInvalid)
	f.Store(runID, tasks[0], machine, dbtest.Timed(1))
	require.ErrorIs(t, put(upload("4", "head", "d")), db.ErrNotFound)

	blobs := func() int { return len(f.Texts(`SELECT digest FROM kfarm.blobs`)) }
	f.Exec(`UPDATE kfarm.packs SET used_at = now() - interval '10 days'; UPDATE kfarm.artifacts SET created_at = now() - interval '10 days'`)
	require.NoError(t, store.Prune(ctx, time.Hour))
	require.NoError(t, content.DropOldArtifacts(ctx, f.DB, time.Hour))
	require.Equal(t, whole, listed(), "the run is open")
	require.Equal(t, 3, blobs(), "only the replaced file has gone")
	require.NoError(t, runs.Finish(ctx, f.DB, runID, job.Cancelled, "enough"))
	require.NoError(t, content.DropOldArtifacts(ctx, f.DB, 11*24*time.Hour))
	require.Equal(t, whole, listed())
	require.NoError(t, content.DropOldArtifacts(ctx, f.DB, time.Hour))
	require.Empty(t, listed())
	require.Zero(t, blobs())
}
