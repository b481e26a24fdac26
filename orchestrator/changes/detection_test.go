package changes_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
)

func testIdentity(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 3, 1.5))
	require.Empty(f.t, f.alerts())
	f.add("a", "main", 23, levels(7, 1.5))
	require.Equal(f.t, []string{"1 open main c20 50%"}, f.alerts())
	_, err := changes.AcknowledgeAlert(f.t.Context(), f.DB, 1, "ann", "known")
	require.NoError(f.t, err)

	f.setExcluded(20, 21, true)
	require.Equal(f.t, []string{"1 acknowledged main c22 50%"}, f.alerts())
	f.setExcluded(22, 29, true)
	require.Equal(f.t, []string{"1 withdrawn main c22 50%"}, f.alerts())
	require.Empty(f.t, f.texts(`SELECT name FROM public.change_points`))
	f.setExcluded(20, 29, false)
	require.Equal(f.t, []string{"1 acknowledged main c20 50%"}, f.alerts())

	f.add("b", "main", 0, levels(20, 1, 10, 3))
	require.Equal(f.t, []string{"1 acknowledged main c20 200%"}, f.alerts())
	require.Equal(f.t, []string{"1 a c19 c20", "2 b c19 c20"},
		f.texts(`SELECT concat_ws(' ', change_point_id, name, good_commit, bad_commit) FROM public.change_points ORDER BY 1`))
	alert, err := changes.Alert(f.t.Context(), f.DB, 1)
	require.NoError(f.t, err)
	require.Equal(f.t, []any{"ann", "known", 2}, []any{alert.AcknowledgedBy, alert.Note, alert.Slower})
	require.Contains(f.t, alert.Bisect, "kfarm bisect kfarm.yaml --good c19 --bad c20 --case b ")
}

func testSplit(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 20, 2))
	f.add("b", "main", 0, levels(20, 1, 20, 3))
	f.add("c", "main", 0, levels(20, 1, 20, 4))
	require.Equal(f.t, []string{"1 open main c20 300%"}, f.alerts())
	_, err := changes.AcknowledgeAlert(f.t.Context(), f.DB, 1, "ann", "")
	require.NoError(f.t, err)
	// This stands in for later results that shift one step alone.
	f.exec(`UPDATE kfarm.results r SET seconds = 1 FROM kfarm.runs run WHERE run.id = r.run_id AND seconds = 4 AND commit_sha IN ('c20', 'c21')`)
	f.add("c", "main", 40, levels(1, 4))
	require.Equal(f.t, []string{"1 acknowledged main c20 200%", "2 acknowledged main c22 300%"}, f.alerts())
	require.Equal(f.t, []string{"1 ann", "2 ann"}, f.texts(`SELECT alert_id || ' ' || author FROM public.alert_notes ORDER BY 1`))
	require.Contains(f.t, f.texts(`SELECT reason FROM public.alerts WHERE alert_id = 1`)[0], "2 of 3 benchmarks")
}

func testSpike(f *fixture) {
	f.add("a", "main", 0, levels(30, 1, 8, 2))
	require.Equal(f.t, []string{"1 open main c30 100%"}, f.alerts())
	f.add("a", "main", 38, levels(10, 1))
	require.Equal(f.t, []string{"1 withdrawn main c30 100%"}, f.alerts())
}

func testAbsurdTimes(f *fixture) {
	f.add("a", "main", 0, levels(10, 1e-300, 10, 1e300))
	f.add("b", "main", 0, levels(10, 1, 10, 2))
	require.Equal(f.t, []string{"1 open main c10 100%"}, f.alerts())
}

func testCommitOrder(f *fixture) {
	// As measured, the times alternate. In commit order the odd commits all come after the even ones.
	for i := range 15 {
		f.add("a", "main", 2*i, []float64{1, 2})
	}
	require.Empty(f.t, f.alerts())
	f.exec(`UPDATE kfarm.commits SET commit_time = commit_time + interval '1 day' WHERE substr(sha, 2)::int % 2 = 1`)
	require.Equal(f.t, []string{"1 open main c1 100%"}, f.alerts())
	require.Equal(f.t, []string{"c28"}, f.texts(`SELECT good_commit FROM public.alerts`))
}

func testBranches(f *fixture) {
	f.add("a", "main", 0, levels(20, 1))
	f.add("a", "topic", 20, levels(20, 2))
	f.add("a", "main", 40, levels(20, 3))
	f.exec(`UPDATE kfarm.runs SET dirty = true WHERE substr(commit_sha, 2)::int >= 40`)
	require.Empty(f.t, f.alerts())
	f.add("a", "topic", 60, levels(10, 1))
	f.add("a", "", 100, levels(10, 1, 10, 4))
	require.NoError(f.t, f.catchUp())
	require.Equal(f.t, []string{"c110", "topic c60"}, f.texts(`SELECT concat_ws(' ', branch, commit_sha) FROM public.alerts ORDER BY 1`))
}

func testProbes(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 12, 2))
	f.exec(`UPDATE kfarm.runs SET gate = 'self-test', base_commit = commit_sha WHERE id > 20`)
	f.add("a", "", 100, levels(10, 1, 10, 2))
	bisection, err := bisections.Create(f.t.Context(), f.DB, f.texts(`SELECT id::text FROM kfarm.machines`)[0], "p", "s",
		api.BisectionRequest{Case: "a", History: "h", Commits: make([]api.Revision, 2)})
	require.NoError(f.t, err)
	f.exec(`INSERT INTO kfarm.bisection_steps SELECT $1, id, 'halve', 0, 1, id, '{}' FROM kfarm.runs WHERE branch IS NULL`, bisection.ID)
	require.Empty(f.t, f.alerts())

	f.add("a", "", 200, levels(10, 1, 10, 3))
	require.Equal(f.t, []string{"1 open c210 200%"}, f.alerts())
}

func testLongSeries(f *fixture) {
	f.add("a", "main", 0, levels(100, 1, 1800, 2, 95, 3, 305, 4))
	behind, err := changes.Detect(f.t.Context(), f.DB)
	require.NoError(f.t, err)
	require.True(f.t, behind)
	want := []string{"1 open main c100 100%", "2 open main c1900 50%", "3 open main c1995 33%"}
	require.Equal(f.t, want, f.alerts())

	// Were the old points read again, this would withdraw the first alert.
	f.exec(`UPDATE kfarm.results SET seconds = 2 WHERE seconds = 1`)
	f.add("a", "main", 2300, levels(10, 8))
	require.Equal(f.t, append(want, "4 open main c2300 100%"), f.alerts())
}

func testStoringDoesNotWait(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 10, 2))
	require.Len(f.t, f.alerts(), 1)
	f.add("a", "main", 30, levels(5, 2))
	// This stops a round of detection near its end, with all its other locks held.
	f.exec(`BEGIN; LOCK kfarm.alerts IN EXCLUSIVE MODE`)
	var detection errgroup.Group
	detection.Go(f.catchUp)
	farmtest.Await(f.t, "detection to wait", func() bool {
		return len(f.texts(`SELECT '' FROM pg_locks WHERE relation = 'kfarm.alerts'::regclass AND NOT granted`)) > 0
	})
	f.add("a", "main", 35, levels(5, 2, 10, 3))
	f.exec(`COMMIT`)
	require.NoError(f.t, detection.Wait())
	require.Equal(f.t, []string{"1 open main c20 100%", "2 open main c40 50%"}, f.alerts())
}

func testFilters(f *fixture) {
	f.add("x/1%", "main", 0, levels(20, 1, 20, 2, 20, 1.9))
	f.add("x/12", "main", 0, levels(20, 1, 40, 1.1))
	require.Len(f.t, f.alerts(), 2)
	_, err := changes.AcknowledgeAlert(f.t.Context(), f.DB, 2, "ann", "")
	require.NoError(f.t, err)
	const both = "2 x/1% 1 x/1% 1 x/12 "
	steps := func(filter api.StepFilter) *api.AlertFilter { return &api.AlertFilter{StepFilter: filter} }
	for filter, want := range map[*api.AlertFilter]string{
		{}:                                     both,
		{Project: "p", Branch: "main"}:         both,
		{State: "acknowledged"}:                "2 x/1% ",
		{Since: f.start.Add(30 * time.Minute)}: "2 x/1% ",
		{Offset: 1}:                            "1 x/1% 1 x/12 ",
		{Branch: "other"}:                      "",
		{Cause: "machine"}:                     "",

		steps(api.StepFilter{Suite: "s", Machine: "m", Variants: []string{"u", "v"}}): both,
		steps(api.StepFilter{Cases: []string{"y", "x/*"}}):                            both,
		steps(api.StepFilter{Cases: []string{"x/1%"}}):                                "2 x/1% 1 x/1% ",
		steps(api.StepFilter{Cases: []string{"x/?2"}}):                                "1 x/12 ",
		steps(api.StepFilter{Slower: true}):                                           "1 x/1% 1 x/12 ",
		steps(api.StepFilter{LeastPct: 20}):                                           "1 x/1% ",
		steps(api.StepFilter{Machine: "other"}):                                       "",
		steps(api.StepFilter{Backends: []string{"cuda"}}):                             "",
		steps(api.StepFilter{DTypes: []string{"f16"}}):                                "",
	} {
		if filter.Limit, filter.Steps = 10, 10; filter.State == "" {
			filter.State = "current"
		}
		alerts, err := changes.Alerts(f.t.Context(), f.DB, *filter)
		require.NoError(f.t, err)
		var got string
		for _, alert := range alerts {
			require.NotEmpty(f.t, alert.Steps)
			for _, step := range alert.Steps {
				got += fmt.Sprint(alert.ID, " ", step.Name, " ")
			}
		}
		require.Equal(f.t, want, got, "%+v", filter)
	}
}

func testCanary(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 20, 1.3, 20, 1.69))
	f.exec(`INSERT INTO kfarm.canaries (machine_id, backend, attempt, class, seconds, grade, measured_at)
		SELECT id, 'cpu', n, 'class', CASE WHEN n < 20 THEN 1 ELSE 1.25 END, 'good', $1::timestamptz + n * interval '1 minute'
		FROM kfarm.machines, generate_series(0, 59) n`, f.start)
	require.Len(f.t, f.alerts(), 2)
	require.Equal(f.t, []string{"machine: on m the canary's time changed by +25%", "code: 1 of 1 benchmarks moved on m; its canary did not"},
		f.texts(`SELECT cause || ': ' || reason FROM public.alerts ORDER BY alert_id`))
}

// The lab is examined by several orchestrators at once.
func testLab(f *fixture) {
	story, err := samplefarm.Fill(f.t.Context(), f.url, samplefarm.Options{})
	require.NoError(f.t, err)
	var orchestrators errgroup.Group
	for range 3 {
		orchestrators.Go(newFixture(f.t, f.url).catchUp)
	}
	require.NoError(f.t, orchestrators.Wait())
	require.Equal(f.t, []string{story.SpeedUp.SHA + " open code", story.OSUpdate.SHA + " open machine", story.Regression.SHA + " open code"},
		f.texts(`SELECT concat_ws(' ', commit_sha, state, cause) FROM public.alerts ORDER BY alert_id`))
	require.Contains(f.t, f.texts(`SELECT reason FROM public.alerts WHERE cause = 'machine'`)[0], "on "+samplefarm.UpdatedMac+" the OS went from")
	require.Empty(f.t, f.texts(`SELECT name FROM public.change_points GROUP BY series_id, name, alert_id HAVING count(*) > 1`))
	require.Equal(f.t, []string{"cycles", "generation", "tflops"}, f.texts(`
		SELECT DISTINCT figure FROM public.change_points WHERE suite = $1 AND commit_sha = $2 AND change_pct < 0 ORDER BY 1`, samplefarm.ProgramSuite, story.SpeedUp.SHA))
}
