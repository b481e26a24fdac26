package dashboard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

const longHistory = "/history?project=long&suite=long&name=sums/rows"

// addLongHistory imports more commits, branches and machines than a chart shows unasked. Commit n is named cn.
func (l lab) addLongHistory(t *testing.T) {
	pool, err := db.Open(t.Context(), l.url)
	require.NoError(t, err)
	defer pool.Close()
	request := api.Import{Project: "long", Suite: "long", Variant: "default", DType: "none", Backend: "cpu"}
	add := func(machine, branch, commit string, hour int, results ...job.Part) {
		date := time.Date(2020, 1, 1, hour, 0, 0, 0, time.UTC)
		request.Runs = append(request.Runs, api.ImportedRun{Machine: machine, Branch: branch, Commit: commit, Date: &date, Results: results})
	}
	took := func(name string, seconds float64) job.Part {
		return job.Part{Name: name, Status: job.OK, Seconds: seconds}
	}
	for n := range 330 {
		level := 1 + 0.002*float64(n%3)
		if n >= 30 {
			level *= 1.5
		}
		results := []job.Part{took("sums/rows", level), took("sums/columns", level*level)}
		switch n {
		case 30, 31:
			// So its own first slow result is two commits after its alert's.
			results = results[1:]
		case 310:
			results[0] = job.Part{Name: "sums/rows", Status: job.Incorrect, Reason: "<b>off</b> by one"}
		case 320:
			results = []job.Part{{Name: "sums", Status: job.Crashed, Reason: "the build failed"}}
		}
		add("m01", "main", fmt.Sprint("c", n), 2*n, results...)
	}
	for n, status := range []job.Status{job.OK, job.Incorrect, job.OK} {
		checked := job.Part{Name: "checked", Status: status}
		if status != job.OK {
			checked.Reason = "a race"
		}
		add("m01", "main", fmt.Sprint("c", n), 2*n, checked)
	}
	add("m01", "ancient", "a0", 21, took("sums/rows", 0.9))
	for n := range 35 {
		add("m01", fmt.Sprint("topic-", n), fmt.Sprint("t", n), 501+2*n, took("sums/rows", 1.4))
	}
	for n := range 8 {
		add("m01", "twice-as-slow", fmt.Sprint("s", n), 601+2*n, took("sums/rows", 3+0.01*float64(n%2)))
	}
	for n := 2; n <= 11; n++ {
		add(fmt.Sprintf("m%02d", n), "main", "c329", 658, took("sums/rows", 1+0.1*float64(n)))
	}
	add("m12", "topic-0", "t0", 501, took("sums/rows", 1))
	_, err = imports.Store(t.Context(), pool, request)
	require.NoError(t, err)
	for behind := true; behind; {
		behind, err = changes.Detect(t.Context(), pool)
		require.NoError(t, err)
	}
}

// testLongHistory adds to the lab, and so comes last.
func (l lab) testLongHistory(t *testing.T) {
	l.addLongHistory(t)
	const oneMachine = longHistory + "&machine=m01"

	t.Run("a branch is a line of its own, and takes no part in the main line's band", func(t *testing.T) {
		b := l.at(t, oneMachine)
		require.Len(t, b.texts("#filter-branch option"), 2+37)
		b.choose("filter-branch", "twice-as-slow")
		require.Equal(t, []string{"m01 · main line", "m01 · twice-as-slow", "Wrong or failed"}, b.texts(".legend li"))
		require.Regexp(t, `(?s)twice-as-slow 3\.01 s.* s7`, b.tipAt(kb.End+kb.ArrowDown))
		b.picture()

		b.choose("filter-branch", "all")
		lines := b.rows("The latest result of each series")
		require.Len(t, lines, 1+8)
		require.Regexp(t, `^m01 · main line 1\.51 s c329 250 results`, lines[0])
		b.shows("These are the 8 latest branches")
		b.picture()

		b.choose("filter-branch", "ancient")
		require.Regexp(t, `^m01 · main line 1\.00 s c10 `, b.rows("The latest result of each series")[0], "the main line of its day stands beside it")
	})

	t.Run("wrong and missing results are marked", func(t *testing.T) {
		b := l.at(t, oneMachine)
		require.True(t, b.inked("bad"))
		require.Contains(t, b.tipAt(kb.End+kb.ArrowDown), "m01: crashed, the build failed")
		require.Contains(t, b.tipAt(kb.End+kb.ArrowDown+kb.ArrowLeft), "m01: incorrect, <b>off</b> by one")
		require.Equal(t, []string{"crashed m01 c320 Its whole command: the build failed", "incorrect m01 c310 <b>off</b> by one"},
			b.rows("Wrong and missing results"))

		b.visit(backwardHistory)
		require.True(t, b.inked("warning"))
		require.Regexp(t, `^lost mac-\d+ `+l.Last.SHA[:7], b.rows("Wrong and missing results")[0])
	})

	t.Run("a case that is only checked has a chart", func(t *testing.T) {
		b := l.at(t, "/history?project=long&suite=long")
		b.click("a", "checked")
		b.shows("Right answers over commits")
		require.True(t, b.inked("series-0") && b.inked("bad"))
		require.Regexp(t, `^m01 right c2 2 results`, b.rows("The latest result of each series")[0])
		require.Equal(t, []string{"incorrect m01 c1 a race"}, b.rows("Wrong and missing results"))
		b.picture()

		pool, err := db.Open(t.Context(), l.url)
		require.NoError(t, err)
		defer pool.Close()
		_, err = pool.Exec(t.Context(), `UPDATE kfarm.results SET max_error = 2e-7 WHERE status = 'ok' AND series_id IN (SELECT id FROM kfarm.series WHERE name = 'checked')`)
		require.NoError(t, err)
		b.visit(b.address())
		b.shows("Error over commits")
		require.Regexp(t, `^m01 2\.0e-7 c2 `, b.rows("The latest result of each series")[0])
	})

	t.Run("no ticked machine is left out silently", func(t *testing.T) {
		page := longHistory + "&machine=gpu-01"
		for n := 1; n <= 12; n++ {
			page += fmt.Sprintf("&machine=m%02d", n)
		}
		b := l.at(t, page)
		require.Len(t, b.rows("The latest result of each series"), 11)
		b.shows("There is no cpu result of gpu-01", "to draw here for m12")
		b.picture()
		b.visit(oneMachine + "&metric=nonsense")
		b.shows("No figures with these filters")
	})

	t.Run("an old step is in view on its alert's page, at its alert's commit", func(t *testing.T) {
		b := l.at(t, fmt.Sprint("/alerts/", column[int](t, l, `select alert_id from alerts where project = 'long'`)[0]))
		require.True(t, b.inked("bad"))
		require.Regexp(t, `A step: .* between c29 and c30 c30`, b.tipAt(kb.Home+strings.Repeat(kb.ArrowRight, 30)))
		require.Contains(t, b.rows("Steps")[1], "c29 to c32")
		b.picture()
		b.click("a", "sums/rows")
		require.Regexp(t, `^step \+\d+\.\d% m01 c30 c29 to c32 `, b.rows("Steps and updates")[0])
		b.click("a", "Go to the latest")
		b.shows("No step")
	})

	t.Run("a zoom outlasts newer results", func(t *testing.T) {
		at := func(n int) int64 { return time.Date(2020, 1, 1, 2*n, 0, 0, 0, time.UTC).UnixMicro() }
		b := l.at(t, fmt.Sprintf("%s&zoom=%d.0_%d.0", oneMachine, at(5), at(9)))
		require.Contains(t, b.tipAt(kb.Home), " c5 ")
		require.Contains(t, b.tipAt(kb.End), " c9 ")
	})
}
