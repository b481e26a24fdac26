CREATE OR REPLACE VIEW public.change_points AS
SELECT
    r.measured_at, s.project, nullif(c.branch, '') AS branch, nullif(a.commit_sha, '') AS commit_sha,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    CASE WHEN (c.figure, c.unit) = ('seconds', 's') THEN c.before_value END AS before_seconds,
    CASE WHEN (c.figure, c.unit) = ('seconds', 's') THEN c.after_value END AS after_seconds,
    100 * (c.ratio - 1) AS change_pct, nullif(c.good_commit, '') AS good_commit, nullif(c.bad_commit, '') AS bad_commit,
    a.cause, a.state, c.detected_at, c.alert_id, r.run_id, c.series_id, c.result_id, c.id AS change_point_id,
    c.figure, c.unit, c.better, c.before_value, c.after_value, r.conditions->>'settings' AS settings,
    a.place AS commit_time, nullif(c.commit_sha, '') AS own_commit, c.good_result_id, c.bad_result_id
FROM kfarm.change_points c
JOIN kfarm.alerts a ON a.id = c.alert_id
JOIN kfarm.results r ON r.id = c.result_id
JOIN kfarm.series s ON s.id = c.series_id
JOIN kfarm.machines m ON m.id = s.machine_id
WHERE NOT c.withdrawn;

COMMENT ON VIEW public.change_points IS 'Every lasting step in a figure of a series, branch by branch.';
CALL kfarm.inherit_comments('public.change_points');
COMMENT ON COLUMN public.change_points.measured_at IS 'When the first result after the step was measured.';
COMMENT ON COLUMN public.change_points.commit_sha IS 'The commit of its alert, if known: the one in its range that most steps agree on.';
COMMENT ON COLUMN public.change_points.before_seconds IS 'before_value, if the figure is seconds.';
COMMENT ON COLUMN public.change_points.after_seconds IS 'after_value, if the figure is seconds.';
COMMENT ON COLUMN public.change_points.change_pct IS 'The change in cost, in percent. Above 0 is worse: twice the time and half the rate are both 100.';
COMMENT ON COLUMN public.change_points.good_commit IS 'The last commit that is surely before the step.';
COMMENT ON COLUMN public.change_points.bad_commit IS 'The first commit that is surely after it.';
COMMENT ON COLUMN public.change_points.cause IS 'The likelier cause of its alert: code or machine.';
COMMENT ON COLUMN public.change_points.state IS 'The state of its alert: open or acknowledged.';
COMMENT ON COLUMN public.change_points.detected_at IS 'When the step was first found.';
COMMENT ON COLUMN public.change_points.alert_id IS 'Its alert.';
COMMENT ON COLUMN public.change_points.run_id IS 'The run of the first result after the step.';
COMMENT ON COLUMN public.change_points.result_id IS 'The first result after the step.';
COMMENT ON COLUMN public.change_points.change_point_id IS 'Stays the same when more results shift the step.';
COMMENT ON COLUMN public.change_points.figure IS 'What stepped: seconds, cycles, tflops, gbps or the name of a metric.';
COMMENT ON COLUMN public.change_points.before_value IS 'The figure''s typical value before the step.';
COMMENT ON COLUMN public.change_points.after_value IS 'Its typical value after the step.';
COMMENT ON COLUMN public.change_points.commit_time IS 'Where the commit of its alert lies in commit order.';
COMMENT ON COLUMN public.change_points.own_commit IS 'The likeliest first commit after the step by this series alone, which is that of result_id.';
COMMENT ON COLUMN public.change_points.good_result_id IS 'The last result that is surely before the step.';
COMMENT ON COLUMN public.change_points.bad_result_id IS 'The first result that is surely after it.';
