package changes_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
	"github.com/kernelfarm/kernelfarm/report"
)

// addSides imports a series that is before at 15 commits, and then after at 15 more.
func (f *fixture) addSides(machine, name string, before, after job.Part) {
	request := api.Import{Project: "p", Suite: "s", Variant: "v", DType: "f32", Backend: "cpu"}
	for i := range 30 {
		part := []job.Part{before, after}[i/15]
		part.Name, part.Status = name, job.OK
		request.Runs = append(request.Runs, api.ImportedRun{
			Machine: machine, Commit: fmt.Sprint("c", i), Branch: "main", Date: new(f.start.Add(time.Duration(i) * time.Minute)), Results: []job.Part{part},
		})
	}
	_, err := imports.Store(f.t.Context(), f.DB, request)
	require.NoError(f.t, err)
}

func rate(seconds, tflops float64) job.Part {
	return job.Part{Seconds: seconds, Stated: job.Rates{TFLOPs: &tflops}}
}

func metric(value float64, unit job.Unit) job.Part {
	return job.Part{Metrics: map[string]float64{"x": value}, Units: map[string]job.Unit{"x": unit}}
}

func testFigures(f *fixture) {
	lower := func(unit string) job.Unit { return job.Unit{Unit: unit, Better: job.Lower} }
	tokens, side := job.Unit{Unit: "tokens/s", Better: job.Higher}, job.Unit{Unit: "s", Better: job.Lower, Side: true}
	for name, sides := range map[string][2]job.Part{
		"cycles":     {{Cycles: 100}, {Cycles: 300}},
		"clocked":    {{Cycles: 100, ClockMHz: 1}, {Cycles: 200, ClockMHz: 1}},
		"rate":       {rate(0, 300), rate(0, 150)},
		"tokens":     {metric(40, tokens), metric(50, tokens)},
		"restated":   {rate(1, 300), rate(2, 150)},
		"less work":  {rate(1, 300), rate(1, 150)},
		"more work":  {rate(1, 300), rate(2, 300)},
		"both":       {rate(1, 300), rate(2, 100)},
		"from zero":  {metric(0, lower("B")), metric(16, lower("B"))},
		"new unit":   {metric(2000, lower("ms")), metric(2, lower("s"))},
		"converted":  {metric(2000, lower("ms")), metric(3, lower("s"))},
		"other kind": {metric(2, lower("B")), metric(9, lower("s"))},
		"side":       {metric(1, side), metric(9, side)},
		"undirected": {metric(1, job.Unit{}), metric(9, job.Unit{})},
	} {
		f.addSides("m", name, sides[0], sides[1])
	}
	require.Equal(f.t, []string{"1 open main c15 200%"}, f.alerts())
	require.ElementsMatch(f.t, []string{
		"cycles: cycles 100 300 cycles 200%", "clocked: cycles 100 200 cycles 100%", "rate: tflops 300 150 TFLOP/s 100%", "tokens: x 40 50 tokens/s -20%",
		"restated: seconds 1 2 s 100% 1 2", "less work: tflops 300 150 TFLOP/s 100%", "more work: seconds 1 2 s 100% 1 2",
		"both: seconds 1 2 s 100% 1 2", "both: tflops 300 100 TFLOP/s 200%", "from zero: x 0 16 B 100%", "converted: x 2 3 s 50%",
	}, f.texts(`SELECT concat_ws(' ', name || ':', figure, before_value, after_value, unit, round(change_pct) || '%', before_seconds, after_seconds) FROM public.change_points`))

	alerts, err := changes.Alerts(f.t.Context(), f.DB, api.AlertFilter{State: "open", Limit: 1, Steps: 20, StepFilter: api.StepFilter{Figures: []string{"x", "tflops"}}})
	require.NoError(f.t, err)
	require.Equal(f.t, []int{10, 1, 6}, []int{alerts[0].Slower, alerts[0].Faster, len(alerts[0].Steps)})
	require.Regexp(f.t, `rate .* tflops +300 TFLOP/s +150 TFLOP/s +-50.0% worse`, report.Alerts(alerts))
	require.Regexp(f.t, `from zero .* x +0 B +16 B +worse`, report.Alert(alerts[0]))
	require.Contains(f.t, report.SlackAlerts(alerts, 1), "+25.0% better  40 tokens/s to 50 tokens/s  m: tokens v f32 cpu x\n")
}

func testLateFigure(f *fixture) {
	f.add("a", "main", -450, levels(450, 1))
	require.Empty(f.t, f.alerts())
	f.addSides("m", "a", rate(1, 300), rate(1, 150))
	require.Equal(f.t, []string{"1 open main c15 100%"}, f.alerts())
}

func testWitnessOfARate(f *fixture) {
	f.addSides("m", "a", rate(0, 300), rate(0, 150))
	f.addSides("sibling", "a", rate(0, 300), rate(0, 300))
	f.exec(`UPDATE kfarm.results SET conditions = '{"device": "H100"}'`)
	require.Len(f.t, f.alerts(), 1)
	require.Equal(f.t, []string{"tflops 300 150 machine: it moved on m; it did not move on sibling, with the same chip"},
		f.texts(`SELECT concat_ws(' ', figure, before_value, after_value, cause || ':', reason) FROM public.alerts`))
}

func testUntrusted(f *fixture) {
	f.add("hot", "main", 0, levels(20, 1, 15, 3))
	f.exec(`UPDATE kfarm.results SET conditions = '{"throttled": true}' WHERE seconds = 3`)
	f.add("a", "main", 0, levels(20, 1, 15, 2))
	require.Equal(f.t, []string{"1 open main c20 100%"}, f.alerts())
	f.exec(`UPDATE kfarm.results SET suspect = true WHERE seconds = 2`)
	require.Equal(f.t, []string{"1 withdrawn main c20 100%"}, f.alerts())
}

func testStandingConditions(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 20, 2))
	f.exec(`UPDATE kfarm.results SET conditions = CASE seconds WHEN 1 THEN '{"os": "x", "toolchain": "gcc 12"}'::jsonb ELSE '{"os": "x", "toolchain": "gcc 14", "cpu_quota": 1.5}' END`)
	require.Len(f.t, f.alerts(), 1)
	require.Equal(f.t, []string{"machine: on m the toolchain went from gcc 12 to gcc 14 and the CPU quota went from none to 1.5 CPUs"},
		f.texts(`SELECT cause || ': ' || reason FROM public.alerts`))
}
