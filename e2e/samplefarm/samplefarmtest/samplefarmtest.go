// Package samplefarmtest gives a test the made-up lab, as a user's SQL sees it.
package samplefarmtest

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/report"
)

// Lab is a filled database whose last run has just ended, and whose steps have been detected.
type Lab struct {
	samplefarm.Story
	DB     *db.Pool
	reader db.Reader
}

// Start fills a database on a Postgres that lasts as long as the test.
func Start(t testing.TB) Lab {
	t.Helper()
	ctx, url := t.Context(), postgrestest.Start(t).NewDatabase(t)
	story, err := samplefarm.Fill(ctx, url, samplefarm.Options{End: time.Now().Truncate(time.Second)})
	require.NoError(t, err)
	farm, err := db.Open(ctx, url)
	require.NoError(t, err)
	t.Cleanup(farm.Close)
	for behind := true; behind; {
		behind, err = changes.Detect(ctx, farm)
		require.NoError(t, err)
	}
	reader, err := farm.CreateReader(ctx, 3*time.Minute, db.DefaultTempMiB)
	require.NoError(t, err)
	return Lab{story, farm, reader}
}

// Row is one row of an answer, by column.
type Row map[string]any

// Number is a column that must hold a number.
func (r Row) Number(column string) float64 { return r[column].(float64) }

// Query runs SQL as the read-only login.
func (l Lab) Query(t testing.TB, sql string) []Row {
	t.Helper()
	result, err := l.reader.Query(t.Context(), sql)
	require.NoError(t, err, sql)
	rows := make([]Row, len(result.Rows))
	for i, object := range report.QueryObjects(result) {
		require.NoError(t, json.Unmarshal(object, &rows[i]))
	}
	return rows
}
