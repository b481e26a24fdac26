package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/httpapi"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// lab is the sample lab behind the API alone. A whole orchestrator would change it, by finding its machines silent.
type lab struct {
	samplefarm.Story
	reader db.Reader
	url    string
	// tab serves all the tests, since a new one costs seconds.
	tab *tab
}

func testLab(chromium context.Context, t *testing.T) {
	url := postgrestest.Start(t).NewDatabase(t)
	story, err := samplefarm.Fill(t.Context(), url, samplefarm.Options{})
	require.NoError(t, err)
	s, err := db.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	for behind := true; behind; {
		behind, err = changes.Detect(t.Context(), s)
		require.NoError(t, err)
	}
	reader, err := s.CreateReader(t.Context(), farmtest.MaxWait, db.DefaultTempMiB)
	require.NoError(t, err)
	token, err := access.CreateToken(t.Context(), s, api.TokenRequest{Role: api.RoleCI, Name: "ada"})
	require.NoError(t, err)
	server := httptest.NewServer((&httpapi.Server{
		DB: s, Watcher: new(runs.Watcher), Reader: reader, Guard: &access.Guard{DB: s}, Metrics: http.NotFoundHandler(), Log: slog.Default(),
	}).Handler())
	t.Cleanup(server.Close)

	l := lab{story, reader, url, signedIn(chromium, t, server.URL, token.Secret)}
	t.Run("history", l.testHistory)
	t.Run("a chart answers the keyboard and the mouse", l.testChart)
	t.Run("figures without a time", l.testFigures)
	t.Run("the noise band", l.testNoiseBand)
	t.Run("runs", l.testRuns)
	t.Run("leaderboard and roofline", l.testRankings)
	t.Run("decode, chunking and crossover", l.testStudies)
	t.Run("diff", l.testDiff)
	t.Run("rankings name their project and commit", l.testProjects)
	t.Run("a machine", l.testMachine)
	t.Run("alerts", l.testAlerts)
	t.Run("filters find what there is", l.testFilters)
	t.Run("the overview goes by date, and misses no open run", l.testOverview)
	t.Run("a machine's page follows it", l.testMachineDies)
	t.Run("Back keeps the place, and a phone the branch and date", l.testPlaces)
	t.Run("shared links", func(t *testing.T) { l.testShares(chromium, t) })
	t.Run("pictures", l.takePictures)
	t.Run("keyboard and themes", l.testFrame)
	t.Run("every page fits a narrow screen", l.testNarrow)
	t.Run("tables with commits fit a desktop", l.testWide)
	t.Run("a long history", l.testLongHistory)
}

func (l lab) at(t *testing.T, path string) *tab {
	b := &tab{ctx: l.tab.ctx, t: t, site: l.tab.site}
	b.visit(path)
	return b
}

// column is the first column of a query's rows.
func column[T any](t *testing.T, l lab, format string, args ...any) []T {
	t.Helper()
	result, err := l.reader.Query(t.Context(), fmt.Sprintf(format, args...))
	require.NoError(t, err)
	require.NotEmpty(t, result.Rows, format)
	values := make([]T, len(result.Rows))
	for i, row := range result.Rows {
		require.NoError(t, json.Unmarshal(row[0], &values[i]))
	}
	return values
}

// requireFigure holds the first word of a text to three digits of a figure.
func requireFigure(t *testing.T, want float64, text string) {
	t.Helper()
	shown, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimRight(strings.Fields(text)[0], "%"), ",", ""), 64)
	require.NoError(t, err)
	require.InEpsilon(t, want, shown, 0.005)
}

func (l lab) testRuns(t *testing.T) {
	id := column[int](t, l, `select run_id from runs where suite = 'training' and commit_sha = '%s'`, l.Last.SHA)[0]
	b := l.at(t, fmt.Sprint("/runs/", id))
	require.Len(t, b.texts(".job"), column[int](t, l, `select count(*) from all_results where run_id = %d`, id)[0])
	causes := b.rows("Failed jobs")
	require.Len(t, causes, 2)
	require.Contains(t, causes[0], "crashed gpt-25m/backward tuned f16 ipu ipu-01 the runner was killed by SIGSEGV")
	require.Contains(t, causes[1], samplefarm.DrainedMac+" went offline")
	b.run(`document.getElementById("filter-search").focus()`)
	b.press("CRASHED" + kb.Enter)
	b.awaitStatuses("crashed")

	b.visit(fmt.Sprint("/runs/", l.ExcludedRun))
	b.shows("Excluded from history: ")

	b.visit(fmt.Sprint("/runs/", l.ComparisonRun))
	b.shows(l.PullRequest.SHA[:7] + " against " + l.Last.SHA[:7])
	best := column[float64](t, l, `select 100 * (1 - min(ratio)) from comparisons where change = 'faster'`)[0]
	require.Contains(t, b.rows("Comparisons")[0], fmt.Sprintf("faster −%.1f%%", best))
	edges := eval[[]float64](b, `[[".range", "left"], [".estimate", "right"], [".range", "right"], [".zero", "left"]]
		.map(([part, side]) => document.querySelector(".interval " + part).getBoundingClientRect()[side])`)
	require.IsIncreasing(t, edges, "the whole interval of a speed-up lies left of no change")

	b.visit("/runs")
	newest := b.rows("Runs")
	b.click("a", "Older")
	require.Len(t, newest, 50)
	require.True(t, strings.HasPrefix(b.rows("Runs")[0], fmt.Sprintf("#%d ", column[int](t, l, `select run_id from runs order by 1 desc offset 50`)[0])))
}

func (l lab) testRankings(t *testing.T) {
	const ranked = `from leaderboard where suite = 'training' and name = 'gpt-25m/forward' and dtype = 'f16' order by rank`
	b := l.at(t, "/leaderboard?suite=training&search=gpt-25m/forward+f16")
	require.Equal(t, column[string](t, l, `select chip || ' ' || backend `+ranked), b.texts("tbody td:nth-child(2)"))
	requireFigure(t, column[float64](t, l, `select tflops `+ranked)[0], b.text("tbody td:nth-child(4)"))
	requireFigure(t, column[float64](t, l, `select pct_of_peak `+ranked)[0], b.text("tbody td:nth-child(5)"))

	b.visit("/roofline")
	b.choose("filter-data-type", "f16")
	b.choose("filter-device", "NVIDIA H100 80GB HBM3 (cuda)")
	require.Len(t, b.rows("Roofs"), 1)
	const ceiling = ` from ceilings where machine = 'gpu-01' and backend = 'cuda'`
	requireFigure(t, column[float64](t, l, `select f16_tflops`+ceiling)[0], b.text("tbody td:nth-child(2)"))
	requireFigure(t, column[float64](t, l, `select 1000 * f16_tflops / read_gbps`+ceiling)[0], b.text("tbody td:nth-child(4)"))
	b.run(`document.querySelector(".plot").focus()`)
	b.press(kb.End)
	require.Contains(t, b.text(".tip"), "of the compute roof")
}

func (l lab) testStudies(t *testing.T) {
	const device = ` from mainline_results where machine = 'mac-02' and backend = 'metal' and variant = 'tuned' and `
	b := l.at(t, "/decode")
	b.click("a", "mac-02 metal")
	figures := b.texts(".tiles strong")
	requireFigure(t, column[float64](t, l, `select 1 / seconds`+device+`name = 'token'`)[0], figures[0])
	const summed = `suite = 'decode' and name not in ('token', 'attend-1024', 'dispatch-overhead')`
	requireFigure(t, column[float64](t, l, `select 1000 * sum(seconds)`+device+summed)[0], figures[2])

	b.visit("/chunking?machine=mac-02")
	require.Equal(t, []string{
		"8×2048×128 forward", "8×2048×128 backward", "8×256×128 forward", "8×256×128 backward", "4×6×2 forward", "4×6×2 backward",
	}, b.texts("h2"))
	b.click(".best", "fastest")
	b.shows(column[string](t, l, `select name`+device+`name ~ '^8x2048.*forward' order by seconds`)[0], "mac-02")

	b.visit("/crossover?machine=mac-02")
	crossover := column[float64](t, l, `select (metrics->'crossover_flops')::float8 / 1e6 from mainline_results where machine = 'mac-02' and name = 'calibrate'`)
	requireFigure(t, crossover[0], b.text(".notice strong"))
	b.shows(" MFLOP, so auto", "cpu tuned", "metal tuned", "layer-batched")
	require.Len(t, b.rows("Products"), 8)
}

func (l lab) testMachine(t *testing.T) {
	b := l.at(t, "/")
	b.click("a", samplefarm.AilingGPU)
	b.shows("NVIDIA A100", "Thermal state", "online → quarantined the cuda canary is 30% slower", "quarantined → online")
	b.run(`document.querySelector(".plot").focus()`)
	b.press(kb.End)
	require.Contains(t, b.text(".tip"), "good")

	b.visit("/machines")
	require.Contains(t, b.rows("Machines")[0], samplefarm.DrainedMac+" drained")
	b.click("a", samplefarm.DrainedMac)
	b.shows("kfarm machines resume " + samplefarm.DrainedMac)
}

func (l lab) testAlerts(t *testing.T) {
	open := column[int](t, l, `select alert_id from alerts where state = 'open' order by commit_time desc, alert_id desc`)

	b := l.at(t, "/")
	require.Equal(t, fmt.Sprint(len(open)), b.texts(".tiles strong")[0])
	b.doubleClick("Acknowledge", script(`document.querySelector(".tiles strong").textContent === %s`, fmt.Sprint(len(open)-1)))
	require.Equal(t, []string{"ada"}, column[string](t, l, `select acknowledged_by from alerts where alert_id = %d`, open[0]))

	b.visit("/alerts?state=acknowledged")
	b.click("a", fmt.Sprint("Alert ", open[0]))
	require.Len(t, b.rows("Steps"), column[int](t, l, `select slower + faster from alerts where alert_id = %d`, open[0])[0])
	b.click("button", "Reopen")
	b.awaitText("ada reopened")
	b.run(`document.getElementById("note").focus()`)
	b.press("<i>known</i>" + kb.Enter)
	b.awaitText("Add note")
	b.run(`document.getElementById("note").focus()`)
	b.press("a driver" + kb.Enter)
	b.awaitText("ada noted")
	require.Equal(t, []string{
		"ada acknowledged just now", "ada reopened just now", "ada acknowledged just now <i>known</i>", "ada noted just now a driver",
	}, b.texts(".notes li"))
	require.Equal(t, open[:1], column[int](t, l, `select distinct alert_id from alert_notes`), "the double-click left the next alert alone")

	const withRange = ` from alerts where bisect_command is not null order by alert_id`
	b.visit(fmt.Sprint("/alerts/", column[int](t, l, `select alert_id`+withRange)[0]))
	require.Equal(t, column[string](t, l, `select bisect_command`+withRange)[0], b.copied("Copy"))
}

func (l lab) testFrame(t *testing.T) {
	b := l.at(t, "/")
	b.open("/leaderboard")
	b.press(kb.Tab)
	require.Equal(t, "Skip to the content", b.text(":focus"))
	b.press(kb.Tab + kb.Tab + kb.Tab + kb.Enter)
	b.await(`document.title === "Runs · kernelfarm" && document.activeElement.id === "main"`)
	b.run(`history.back()`)
	b.await(`document.title === "Leaderboard · kernelfarm"`)

	const light, dark = "rgb(245, 246, 248)", "rgb(15, 18, 23)"
	awaitBackground := func(color string) { b.await(`getComputedStyle(document.body).backgroundColor === %s`, color) }
	b.prefer("light")
	awaitBackground(light)
	b.prefer("dark")
	awaitBackground(dark)
	b.choose("theme", "Theme: light")
	b.open("/")
	awaitBackground(light)
}

// cutTables names those that scroll sideways.
func (b *tab) cutTables() []string {
	return eval[[]string](b, `[...document.querySelectorAll(".scroll")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.ariaLabel)`)
}

func (l lab) testWide(t *testing.T) {
	b := l.at(t, "/")
	for _, path := range []string{"/", "/runs", backwardHistory + "&backend=*&metric=max_error&branch=" + samplefarm.PullRequestBranch} {
		b.visit(path)
		require.Empty(t, b.cutTables(), path)
		b.picture()
	}
}

func (l lab) testNarrow(t *testing.T) {
	b := l.at(t, "/")
	b.do(chromedp.EmulateViewport(360, 700))
	t.Cleanup(func() { b.do(chromedp.EmulateViewport(1280, 900)) })
	b.prefer("dark")
	paths := append(eval[[]string](b, `[...document.querySelectorAll("nav a")].map((a) => a.pathname)`),
		backwardHistory, fmt.Sprint("/runs/", l.ComparisonRun), "/results/1", "/machines/"+samplefarm.AilingGPU,
		fmt.Sprint("/alerts/", column[int](t, l, `select min(alert_id) from alerts`)[0]))
	require.Len(t, paths, 17)
	for _, path := range paths {
		b.visit(path)
		require.Empty(t, b.texts("[role=alert]"), path)
		require.NotRegexp(t, `undefined|NaN|null|\[object`, b.text("main"), path)
		require.LessOrEqual(t, eval[int](b, `document.documentElement.scrollWidth`), 360, path)
		require.Empty(t, eval[[]string](b, `[...document.querySelectorAll("a, button, input, select")]
			.filter((e) => !(e.labels?.length || e.ariaLabel || e.textContent.trim())).map((e) => e.outerHTML)`), "controls without a name on "+path)
	}
}
