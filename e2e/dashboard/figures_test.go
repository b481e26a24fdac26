package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
)

func (l lab) testFigures(t *testing.T) {
	b := l.at(t, "/history?suite="+samplefarm.ProgramSuite)
	requireWhole := func() { require.NotRegexp(t, `undefined|NaN|null|Infinity`, b.text("main"), b.address()) }
	steps := func() string { return strings.Join(b.rows("Steps and updates"), "\n") }

	b.click("a", samplefarm.CyclesOnly)
	b.shows("Cycles over commits", "Cycles: lower is better")
	require.Regexp(t, `step −\d+\.\d% ipu-01 `+l.SpeedUp.SHA[:7]+` .* to \w{7} 4\d,\d+ cycles to 4\d,\d+ cycles: Cycles −\d+\.\d%, better`, steps())
	require.True(t, b.inked("series-0") && b.inked("good"))
	requireWhole()

	b.visit("/history?suite=programs&variant=ours&name=" + samplefarm.RateOnly)
	b.shows("TFLOP/s over commits", "higher is better")
	require.Regexp(t, `step \+1\d\.\d% gpu-01`, steps())
	requireWhole()

	b.visit("/history?suite=programs&machine=gpu-01&name=" + samplefarm.TokensOnly)
	b.shows("generation over commits", "tokens/s")
	b.choose("filter-show", "memory")
	b.shows("memory over commits", "memory: lower is better", "8 GB")
	require.Contains(t, steps(), "step generation +1")
	require.Equal(t, []float64{8e9}, column[float64](t, l, `select distinct value from (%s) copied`, b.copied("Copy as SQL")))
	requireWhole()

	const latest = ` from latest_results where machine = 'gpu-01' and name = '` + samplefarm.TokensOnly + `'`
	b.visit(fmt.Sprint("/runs/", column[int](t, l, `select run_id`+latest)[0]))
	b.shows(" TFLOP/s", " cycles")
	b.click("a.job", "tokens/s")
	requireFigure(t, column[float64](t, l, `select value`+latest)[0], b.text(".tiles strong"))
	b.shows("higher is better", "Toolchain gcc")
	requireWhole()

	b.visit(fmt.Sprint("/alerts/", column[int](t, l, `select alert_id from change_points where figure = 'cycles'`)[0]))
	require.Regexp(t, `softmax Cycles −\d+\.\d% 4\d,\d+ cycles`, strings.Join(b.rows("Steps"), "\n"))
	requireWhole()

	b.visit("/leaderboard?suite=programs")
	b.shows(" cycles", " tokens/s", "cublas")
	requireWhole()

	conn, err := pgx.Connect(t.Context(), l.url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err = conn.Exec(t.Context(), `
		INSERT INTO kfarm.comparisons (run_id, machine_id, variant, dtype, backend, rounds, min_effect, name, change, reason, figure, unit, better, base_value, head_value, ratio)
		SELECT $1, id, 'default', 'none', 'cuda', 9, 0.03, added.* FROM kfarm.machines, (VALUES
			('mine/rate', 'slower', NULL, 'tflops', 'TFLOP/s', 'higher', 300, 150, 2),
			('mine/heap', 'slower', NULL, 'allocated', 'B', 'lower', 0, 16, NULL),
			('mine/gone', 'incomplete', 'the head did not print it', NULL, NULL, NULL, NULL, NULL, NULL)) added
		WHERE machines.name = 'gpu-01'`, l.ComparisonRun)
	require.NoError(t, err)
	b.visit(fmt.Sprint("/runs/", l.ComparisonRun, "?search=mine/"))
	compared := strings.Join(b.rows("Comparisons"), "\n")
	for _, row := range []string{"mine/rate TFLOP/s slower −50.0% 300 TFLOP/s 150 TFLOP/s", "mine/heap allocated slower 0 B 16 B", "mine/gone the head did not print it incomplete"} {
		require.Contains(t, compared, row)
	}
	requireWhole()
	_, err = conn.Exec(t.Context(), `DELETE FROM kfarm.comparisons WHERE name LIKE 'mine/%'`)
	require.NoError(t, err)
}
