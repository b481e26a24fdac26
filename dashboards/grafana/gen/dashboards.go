package main

import "strings"

func overview() *page {
	return newDashboard("overview", "Overview").Refresh("1m").
		WithPanel(list("Open alerts", full, `
			SELECT alert_id, commit_time, project, branch, left(commit_sha, 12) AS commit, cause, slower, faster, name, machine,
				figure, before_value, after_value, unit, change_pct, bisect_command
			FROM alerts WHERE state = 'open' ORDER BY commit_time DESC LIMIT 100`)).
		WithPanel(list("Runs", full, `
			SELECT run_id, created_at, project, suite, branch, left(commit_sha, 12) AS commit, state, verdict, finished_jobs, planned_jobs, excluded_reason
			FROM runs WHERE $__timeFilter(created_at) ORDER BY run_id DESC LIMIT 100`)).
		WithPanel(list("Broken on the main line", half, `
			SELECT project, suite, machine, name, variant, dtype, backend, status, reason, left(commit_sha, 12) AS commit, commit_time
			FROM mainline_results WHERE status <> 'ok' AND mainline AND current ORDER BY project, suite, name, machine LIMIT 500`)).
		WithPanel(list("Fleet", half, `
			SELECT machine, backend, state, coalesce(reason, ailment) AS reason, canary_ratio, failed_7d, lost_7d
			FROM machine_health ORDER BY state = 'online', machine, backend`)).
		WithPanel(list("Comparisons that found a change", full, `
			SELECT run_id, project, suite, branch, machine, name, variant, dtype, backend, figure, base_value, head_value, unit, change, ratio, ratio_low, ratio_high
			FROM comparisons WHERE $__timeFilter(created_at) AND change IN ('slower', 'faster') AND gate <> 'self-test'
			ORDER BY run_id DESC, ratio DESC LIMIT 500`))
}

const (
	ofSuite = `project = @project AND suite = @suite`
	ofCase  = ofSuite + ` AND name = @name`
)

func withSuite(builder *page) *page {
	return builder.
		WithVariable(choice("project", `SELECT DISTINCT project FROM series ORDER BY 1`)).
		WithVariable(choice("suite", `SELECT DISTINCT suite FROM series WHERE project = @project ORDER BY 1`))
}

func history() *page {
	const (
		ofSeries = ofCase + ` AND variant = @variant AND dtype = @dtype AND machine IN (@machine) AND coalesce(branch, '(none)') = @branch`
		shown    = ofSeries + ` AND NOT dirty AND $__timeFilter(commit_time)`
	)
	// A commit that was measured several times is one point.
	overCommits := func(value, view string, labels ...string) string {
		return `SELECT commit_time AS time, concat_ws(' ', ` + strings.Join(append([]string{"machine", "backend"}, labels...), ", ") + `) AS metric,
			percentile_cont(0.5) WITHIN GROUP (ORDER BY ` + value + `) AS value FROM ` + view + ` WHERE ` + shown + ` GROUP BY 1, 2 ORDER BY 1`
	}
	return withSuite(newDashboard("history", "History")).
		WithVariable(choice("name", `SELECT DISTINCT name FROM series WHERE `+ofSuite+` ORDER BY 1`)).
		WithVariable(choice("variant", `SELECT variant FROM series WHERE `+ofCase+` GROUP BY 1 ORDER BY variant <> 'tuned', 1`)).
		WithVariable(choice("dtype", `SELECT DISTINCT dtype FROM series WHERE `+ofCase+` ORDER BY 1`)).
		WithVariable(choices("machine", `SELECT DISTINCT machine FROM series WHERE `+ofCase+` ORDER BY 1`)).
		WithVariable(choice("branch", `
			SELECT coalesce(branch, '(none)') FROM runs WHERE `+ofSuite+` GROUP BY 1 ORDER BY bool_or(mainline) DESC, max(run_id) DESC`)).
		WithVariable(choice("figure", `
			SELECT figure FROM (SELECT series_id FROM series WHERE `+ofCase+`) s, LATERAL (
				SELECT figure, judged FROM figure_history h WHERE h.series_id = s.series_id ORDER BY commit_time DESC LIMIT 200) recent
			GROUP BY 1 ORDER BY bool_or(judged) DESC, array_position('{seconds,cycles,tflops,gbps}', figure), 1`)).
		Annotation(marks("Steps", "red", `
			SELECT a.commit_time AS time, format('Alert %s at %s: likely the %s', a.alert_id, left(a.commit_sha, 12), a.cause) AS text
			FROM alerts a WHERE $__timeFilter(a.commit_time) AND a.alert_id IN (SELECT alert_id FROM change_points WHERE `+ofSeries+`)`)).
		Annotation(marks("Updates", "blue", `
			SELECT DISTINCT commit_time AS time, format('%s: %s', machine, system) AS text FROM (
				SELECT commit_time, machine, concat_ws(', ', os, driver, toolchain, version) AS system,
					lag(concat_ws(', ', os, driver, toolchain, version)) OVER (PARTITION BY series_id ORDER BY measured_at) AS before
				FROM figure_history WHERE figure = @figure AND `+shown+`) points
			WHERE system <> before`)).
		WithPanel(chart("The chosen figure", "short", full, overCommits("value", "(SELECT * FROM figure_history WHERE figure = @figure) h",
			"settings", "'(' || concat_ws(', ', nullif(unit, ''), better || ' is better') || ')'"))).
		WithPanel(chart("TFLOPs", "none", full, overCommits("tflops", "tflops_history", "settings"))).
		WithPanel(chart("Time of one iteration", "s", half, overCommits("seconds", "tflops_history", "settings"))).
		WithPanel(chart("Percent of peak", "percent", half, overCommits("pct_of_peak", "tflops_history", "settings"))).
		WithPanel(chart("Error against the reference", "sci", half, overCommits("max_error", "(SELECT * FROM correctness_history JOIN (SELECT series_id, settings FROM series) s USING (series_id)) h", "settings"))).
		WithPanel(list("Steps", half, `
			SELECT left(commit_sha, 12) AS commit, left(good_commit, 12) || '..' || left(bad_commit, 12) AS range,
				machine, backend, figure, before_value, after_value, unit, change_pct, cause, state FROM change_points
			WHERE `+ofSeries+` ORDER BY measured_at DESC LIMIT 500`))
}

func leaderboard() *page {
	return withSuite(newDashboard("leaderboard", "Leaderboard")).
		WithPanel(list("Fastest on each chip", full, `
			SELECT name, dtype, rank, chip, backend, settings, variant, machine, tflops, gbps, pct_of_peak, value, unit,
				left(commit_sha, 12) AS commit, branch, commit_time FROM leaderboard
			WHERE `+ofSuite+` ORDER BY name, dtype, rank`).Height(16)).
		WithPanel(list("Variants against each other", half, `
			SELECT name, dtype, machine, backend, settings, variant, baseline, figure, speedup, left(commit_sha, 12) AS commit, commit_time FROM variant_speedups
			WHERE `+ofSuite+` AND (variant = 'tuned' OR baseline <> 'tuned' AND speedup >= 1) ORDER BY name, dtype, machine`)).
		WithPanel(list("Against other programs", half, `
			SELECT name, dtype, machine, backend, settings, variant, baseline, figure, ratio, left(commit_sha, 12) AS commit, commit_time,
				baseline_project, baseline_measured_at FROM baseline_ratios WHERE `+ofSuite+` ORDER BY name, dtype, machine`)).
		WithPanel(list("Ceilings", full, `SELECT * FROM ceilings ORDER BY machine, backend`))
}

func machine() *page {
	return newDashboard("machine", "Machine").
		WithVariable(choice("machine", `SELECT machine FROM machines ORDER BY state = 'retired', 1`)).
		WithPanel(list("Now", full, `SELECT * FROM machine_health WHERE machine = @machine ORDER BY backend`).Height(5)).
		WithPanel(chart("Canary, against its usual time", "percentunit", full, `
			SELECT measured_at AS time, backend AS metric, seconds / usual_seconds AS value FROM canary_history
			WHERE machine = @machine AND $__timeFilter(measured_at) ORDER BY 1`)).
		WithPanel(list("Changes of state", half, `
			SELECT changed_at, old_state, new_state, reason FROM machine_events
			WHERE machine = @machine AND $__timeFilter(changed_at) ORDER BY event_id DESC LIMIT 500`)).
		WithPanel(list("Incidents", half, `
			SELECT backend, reason, began_at, ended_at FROM incidents WHERE machine = @machine ORDER BY began_at DESC LIMIT 500`))
}
