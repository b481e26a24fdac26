package db_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

func TestMigrating(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"a newer database is refused": testNewerDatabase,
	})
}

func TestProcessesCanStartAtOnce(t *testing.T) {
	url := postgrestest.Start(t).NewDatabase(t)
	var starts errgroup.Group
	farmIDs := make([]string, 4)
	for i := range farmIDs {
		starts.Go(func() error {
			s, err := db.Open(t.Context(), url)
			if err != nil {
				return err
			}
			defer s.Close()
			farmIDs[i] = s.FarmID
			_, err = s.CreateReader(t.Context(), time.Second, db.DefaultTempMiB)
			return err
		})
	}
	require.NoError(t, starts.Wait())
	require.Equal(t, []string{farmIDs[0], farmIDs[0], farmIDs[0], farmIDs[0]}, farmIDs)
}

func testNewerDatabase(f *dbtest.Farm) {
	f.Texts(`INSERT INTO kfarm.migrations (version_id, is_applied) VALUES (99999, true) RETURNING ''`)
	_, err := db.Open(f.T.Context(), f.URL)
	require.ErrorContains(f.T, err, "the database is newer than this kfarm: its schema is at version 99999")
}
