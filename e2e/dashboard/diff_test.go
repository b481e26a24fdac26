package dashboard

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
)

func (l lab) testDiff(t *testing.T) {
	base, head := l.Commits[l.Regression.Index-1].SHA, l.Regression.SHA
	b := l.at(t, "/diff?suite=training")
	b.shows("Name two sides")
	b.run(`document.getElementById("diff-base").focus()`)
	b.press(base[:7] + kb.Tab + head[:7] + kb.Enter)
	b.awaitText("weak evidence")
	require.Contains(t, b.address(), fmt.Sprintf("base=%.7s&head=%.7s", base, head))
	b.picture()
	var slower []string
	for _, row := range b.rows("Changes") {
		if strings.Contains(row, " slower ") {
			require.Regexp(t, `backward.* tuned .* metal$`, row, "only what the commit slowed")
			slower = append(slower, row)
		}
	}
	require.GreaterOrEqual(t, len(slower), 36, "18 results on each quiet Mac")
	require.Equal(t, slower[0], b.rows("Changes")[0])
	require.Equal(t, fmt.Sprintf("kfarm compare training --base %.12s --head %.12s --project %s", base, head, samplefarm.Project), b.text(".command code"))
	b.click("button", "Swap")
	b.await(`location.search.includes(%s)`, "base="+head[:7])
	require.NotContains(t, b.text("h2"), "slower")

	b.visit("/diff?base=" + l.First.SHA + "&head=main")
	require.Regexp(t, `killed by SIGSEGV .*crashed .* ipu-01`, b.rows("Changes")[0])
	b.picture()
	b.click("h2 a", "faster")
	require.Contains(t, b.address(), "outcome=faster")
	require.Contains(t, b.rows("Changes")[0], " faster ")
	b.do(chromedp.EmulateViewport(360, 700))
	require.LessOrEqual(t, eval[int](b, `document.documentElement.scrollWidth`), 360)
	b.do(chromedp.EmulateViewport(1280, 900))

	b.visit("/diff?suite=training&base=gpu-01&head=gpu-02&search=gpt-25m/forward")
	b.shows("Machine gpu-02 against machine gpu-01", "two machines cannot be measured in turns", "Chip: NVIDIA H100")
	b.picture()
	const time = `select seconds from mainline_results where suite = 'training' and name = 'gpt-25m/forward' and variant = 'tuned' and dtype = 'f16' and machine = '%s'`
	ratio := column[float64](t, l, time, "gpu-02")[0] / column[float64](t, l, time, "gpu-01")[0]
	require.Regexp(t, fmt.Sprintf(`gpt-25m/forward tuned f16 slower \+%.1f%%`, 100*(ratio-1)), strings.Join(b.rows("Changes"), "\n"))
	require.NotRegexp(t, `undefined|NaN|null|\[object`, b.text("main"))
}

// testProjects gives a second project a matrix product of the same name as one of the lab's.
func (l lab) testProjects(t *testing.T) {
	b := l.at(t, "/crossover?machine=mac-02")
	before := b.rows("Products")
	l.meanwhile(t, `
		WITH copied AS (
			INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes)
			SELECT 'rival', suite, name, variant, dtype, backend, machine_id, timer, 'other', op, '{"m": 7, "n": 7, "k": 7}', 686, 588 FROM kfarm.series
			WHERE op = 'matmul' AND variant = 'tuned' AND dtype = 'f32' AND machine_id = (SELECT id FROM kfarm.machines WHERE name = 'mac-02')
			ORDER BY id LIMIT 1 RETURNING id, suite),
		run AS (
			INSERT INTO kfarm.runs (project, suite, commit_sha, branch, dirty, priority, attended, request, import_key, result_count)
			SELECT 'rival', suite, 'v7', 'main', false, 3, false, '{}', 'rival', 1 FROM copied RETURNING id, commit_time)
		INSERT INTO kfarm.results (run_id, import_key, external, arrival, series_id, status, seconds, commit_time, mainline)
		SELECT run.id, 'rival', true, 1, copied.id, 'ok', 7, commit_time, true FROM run, copied`,
		`DELETE FROM kfarm.results WHERE import_key = 'rival'; DELETE FROM kfarm.runs WHERE project = 'rival'; DELETE FROM kfarm.series WHERE project = 'rival'`)
	b.visit("/crossover?machine=mac-02")
	require.Equal(t, before, b.rows("Products"))
	b.picture()
	b.choose("filter-project", "rival")
	require.Regexp(t, `^\S+ 7×7×7 686 FLOP 7.00 s$`, strings.Join(b.rows("Products"), "\n"))
	b.shows("Results of v7")

	b.visit("/chunking?machine=mac-02")
	b.shows(samplefarm.Project + " / chunked. Results of " + l.Last.SHA[:7])
	b.picture()

	b.visit("/leaderboard?suite=training&search=gpt-25m/forward+f16")
	b.picture()
	rows := strings.Join(b.rows("Leaderboard"), "\n")
	require.Regexp(t, `gpu-01 `+l.Last.SHA[:7]+` \w+ \d+, \d+\n`, rows)
	require.NotContains(t, rows, l.PullRequest.SHA[:7])

	b.visit("/roofline?suite=serving")
	b.picture()
	answer, err := l.reader.Query(t.Context(), b.copied("Copy as SQL"))
	require.NoError(t, err)
	require.Len(t, answer.Rows, column[int](t, l, `select count(*) from leaderboard where suite = 'serving'`)[0])
	require.Equal(t, json.RawMessage(`"serving"`), answer.Rows[0][1])
}
