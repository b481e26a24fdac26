package changes_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

// fixture is a farm's database, in which commit n is named cn and is measured n minutes after start.
type fixture struct {
	DB    *db.Pool
	t     testing.TB
	url   string
	conn  *pgx.Conn
	start time.Time
}

func newFixture(t testing.TB, url string) *fixture {
	f := &fixture{t: t, url: url, start: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	var err error
	f.DB, err = db.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(f.DB.Close)
	f.conn, err = pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.conn.Close(context.Background()) })
	return f
}

func TestChanges(t *testing.T) {
	server := postgrestest.Start(t)
	for name, test := range map[string]func(*fixture){
		"an alert outlives shifts and withdrawal":      testIdentity,
		"a spike that goes away withdraws its alert":   testSpike,
		"absurd times do not break the views":          testAbsurdTimes,
		"a step that leaves stays acknowledged":        testSplit,
		"no note is lost or given another author":      testNotes,
		"steps agree with their alert":                 testStepsAgreeWithTheirAlert,
		"steps follow commit order":                    testCommitOrder,
		"branches are apart, and dirty trees are out":  testBranches,
		"self-tests and bisections raise no alert":     testProbes,
		"a long series is read in parts":               testLongSeries,
		"storing does not wait for detection":          testStoringDoesNotWait,
		"alerts can be filtered":                       testFilters,
		"the canary speaks for a lone machine":         testCanary,
		"every judged figure has its steps":            testFigures,
		"a figure can join a long series":              testLateFigure,
		"a sibling's rate is heard":                    testWitnessOfARate,
		"throttled and suspect results raise no alert": testUntrusted,
		"a toolchain or a quota is named as the cause": testStandingConditions,
		"the made-up lab's story is found":             testLab,
		"a message is retried and not repeated":        testRetries,
		"old history is not sent":                      testOldHistory,
		"many alerts make one message":                 testDigest,
		"users' text stays text":                       testEscaping,
		"errors do not give the URL away":              testSecretURL,
	} {
		t.Run(name, func(t *testing.T) { test(newFixture(t, server.NewDatabase(t))) })
	}
}

// levels is so many points at each time: count, seconds, count, seconds and so on.
func levels(pairs ...float64) (seconds []float64) {
	for pair := range slices.Chunk(pairs, 2) {
		seconds = append(seconds, slices.Repeat(pair[1:], int(pair[0]))...)
	}
	return seconds
}

// add imports a series' times at the commits from first on.
func (f *fixture) add(name, branch string, first int, seconds []float64) {
	request := api.Import{Project: "p", Suite: "s", Variant: "v", DType: "f32", Backend: "cpu"}
	for i := range seconds {
		request.Runs = append(request.Runs, api.ImportedRun{
			Machine: "m", Commit: fmt.Sprint("c", first+i), Branch: branch, Date: new(f.start.Add(time.Duration(first+i) * time.Minute)),
			Results: []job.Part{{Name: name, Status: job.OK, Seconds: seconds[i]}},
		})
	}
	_, err := imports.Store(f.t.Context(), f.DB, request)
	require.NoError(f.t, err)
}

func (f *fixture) catchUp() (err error) {
	for behind := true; behind && err == nil; {
		behind, err = changes.Detect(f.t.Context(), f.DB)
	}
	return err
}

func (f *fixture) texts(sql string, args ...any) []string {
	rows, _ := f.conn.Query(f.t.Context(), sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(f.t, err)
	return values
}

func (f *fixture) exec(sql string, args ...any) {
	_, err := f.conn.Exec(f.t.Context(), sql, args...)
	require.NoError(f.t, err)
}

// alerts describes every alert, once all results have been examined.
func (f *fixture) alerts() []string {
	require.NoError(f.t, f.catchUp())
	return f.texts(`SELECT concat_ws(' ', alert_id, state, branch, commit_sha, round(change_pct) || '%') FROM public.alerts ORDER BY alert_id`)
}

// setExcluded excludes the runs at the commits from first to last, or lets them back in.
func (f *fixture) setExcluded(first, last int, excluded bool) {
	for commit := first; commit <= last; commit++ {
		var runID int64
		err := f.conn.QueryRow(f.t.Context(), `SELECT id FROM kfarm.runs WHERE commit_sha = $1`, fmt.Sprint("c", commit)).Scan(&runID)
		require.NoError(f.t, err)
		if excluded {
			_, err = history.ExcludeRun(f.t.Context(), f.DB, runID, "a test")
		} else {
			_, err = history.IncludeRun(f.t.Context(), f.DB, runID)
		}
		require.NoError(f.t, err)
	}
}
