package dashboard

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
)

// meanwhile changes the lab until the test ends.
func (l lab) meanwhile(t *testing.T, change, undo string) {
	f := dbtest.Connect(t, l.url)
	f.Exec(change)
	t.Cleanup(func() {
		_, err := f.Conn.Exec(l.tab.ctx, undo)
		require.NoError(t, err)
	})
}

func filtered(path, words string) string { return path + "?search=" + url.QueryEscape(words) }

func (l lab) testFilters(t *testing.T) {
	wrong := column[string](t, l, `select '#' || run_id from runs where branch = 'main' and verdict = 'incorrect' order by created_at desc`)
	b := l.at(t, filtered("/runs", "INCORRECT  main"))
	require.Equal(t, wrong, b.texts("tbody td:first-child"))
	b.visit(filtered("/runs", l.First.SHA[:7]+" training"))
	require.Len(t, b.rows("Runs"), 1, "the oldest run is far beyond the first page")

	lesser := strings.Fields(column[string](t, l, `select concat_ws(' ', alert_id, c.name, c.machine) from change_points c JOIN alerts a USING (alert_id)
		where c.name <> a.name and a.name not like c.name || '%%' and a.state = 'open' order by 1`)[0])
	b.visit(filtered("/alerts", lesser[2]+" "+lesser[1]))
	b.shows("Alert "+lesser[0], "Found among its steps: "+lesser[1])
	b.visit(filtered("/alerts", lesser[1]) + "&state=withdrawn")
	b.click("a", "in other states")
	b.shows("Alert " + lesser[0])

	b.visit(filtered("/alerts", "template typename") + "&state=all")
	b.shows("1 alert", "Template the backward pass")

	b.visit(filtered("/machines", "drained metal"))
	require.Equal(t, []string{samplefarm.DrainedMac}, b.texts("tbody td:first-child"))
	b.visit(filtered("/history", "backward training"))
	b.shows("gpt-25m/backward")

	run := column[int](t, l, `select run_id from runs where suite = 'training' and commit_sha = '%s'`, l.Last.SHA)[0]
	b.visit(filtered(fmt.Sprint("/runs/", run), "ipu crashed"))
	b.awaitStatuses("crashed")
	require.Len(t, b.texts("summary"), 1)
	require.Contains(t, b.text("summary"), "gpt-25m/backward")

	slow := column[int](t, l, `select min(result_id) from all_results where run_id = %d and status = 'ok'`, run)[0]
	l.meanwhile(t, fmt.Sprint(`UPDATE kfarm.results SET regression = 'over its threshold' WHERE id = `, slow), `UPDATE kfarm.results SET regression = NULL WHERE regression = 'over its threshold'`)
	b.visit(filtered(fmt.Sprint("/runs/", run), "regressed"))
	b.awaitStatuses("regressed")
	b.click(".job", "")
	require.Equal(t, "regressed", b.text("h1 .badge.bad"))

	l.meanwhile(t, fmt.Sprint(`UPDATE kfarm.runs SET dirty = true, base_commit = commit_sha WHERE id = `, l.ComparisonRun),
		fmt.Sprintf(`UPDATE kfarm.runs SET dirty = false, base_commit = '%s' WHERE id = %d`, l.Last.SHA, l.ComparisonRun))
	b.visit(fmt.Sprint("/runs/", l.ComparisonRun))
	b.shows("Uncommitted changes against " + l.PullRequest.SHA[:7])
}

func (l lab) testOverview(t *testing.T) {
	newest := column[int](t, l, `select max(run_id) from runs`)[0]
	verdict := column[string](t, l, `select verdict from runs where run_id = 1`)[0]
	// The first run is still going, and the last one stored is old, as an import's is.
	l.meanwhile(t,
		fmt.Sprint(`UPDATE kfarm.runs SET state = 'running', verdict = NULL, finished_at = NULL WHERE id = 1;
			UPDATE kfarm.runs SET created_at = created_at - interval '1000 days' WHERE id = `, newest),
		fmt.Sprintf(`UPDATE kfarm.runs SET state = 'finished', verdict = '%s', finished_at = created_at WHERE id = 1;
			UPDATE kfarm.runs SET created_at = created_at + interval '1000 days' WHERE id = %d`, verdict, newest))
	b := l.at(t, "/")
	b.shows("In progress 1 1 running")
	listed := b.texts("[aria-label=Runs] tbody td:first-child")
	require.Equal(t, "#1", listed[0])
	require.NotContains(t, listed, fmt.Sprint("#", newest))
}

func (l lab) testMachineDies(t *testing.T) {
	b := l.at(t, "/machines/mac-02")
	require.Equal(t, "online", b.text("h1 .badge"))
	l.meanwhile(t, `UPDATE kfarm.machines SET presence = 'offline' WHERE name = 'mac-02'`, `UPDATE kfarm.machines SET presence = 'online' WHERE name = 'mac-02'`)
	b.await(`document.title === "mac-02 offline · kernelfarm"`)
	b.awaitText("online → offline")
}

// doubleClick lets the page answer the first click, and puts the second on the button that has taken the first one's place.
func (b *tab) doubleClick(button, answered string) {
	b.t.Helper()
	for clicks := 1; clicks <= 2; clicks++ {
		at := eval[[]float64](b, `{ const box = [...document.querySelectorAll("button")].find((e) => e.textContent === %s).getBoundingClientRect();
			[box.x + box.width / 2, box.y + box.height / 2] }`, button)
		b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(clicks)))
		b.await(answered)
		b.awaitPage()
	}
}

func (l lab) testPlaces(t *testing.T) {
	b := l.at(t, "/")
	b.open("/runs/?search=main")
	require.Equal(t, "/runs?search=main", b.address())
	b.run(`scrollTo(0, 700)`)
	b.click("tbody tr:nth-child(30) a", "#")
	require.Zero(t, eval[float64](b, `scrollY`))
	b.run(`history.back()`)
	b.await(`document.title === "Runs · kernelfarm" && scrollY === 700`)

	b.do(chromedp.EmulateViewport(360, 700))
	t.Cleanup(func() { b.do(chromedp.EmulateViewport(1280, 900)) })
	require.Regexp(t, `Branch:.main.*Started:.\w+.\d+,.2025`, eval[string](b, `getComputedStyle(document.querySelector("tbody tr"), "::after").content`))
}
