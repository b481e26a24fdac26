CREATE OR REPLACE VIEW public.alerts AS
SELECT
    a.id AS alert_id, a.state, a.place AS commit_time, a.project, nullif(a.branch, '') AS branch, nullif(a.commit_sha, '') AS commit_sha,
    nullif(a.good_commit, '') AS good_commit, nullif(a.bad_commit, '') AS bad_commit, a.slower, a.faster,
    m.name AS machine, s.suite, s.name, s.variant, 100 * (c.ratio - 1) AS change_pct, c.series_id,
    a.cause, a.reason, nullif(a.bisect_command, '') AS bisect_command,
    a.created_at, a.acknowledged_at, a.acknowledged_by, nullif(a.note, '') AS note, a.withdrawn_at, a.notified_at,
    c.figure, c.unit, c.better, c.before_value, c.after_value
FROM kfarm.alerts a
JOIN kfarm.change_points c ON c.id = a.lead_id
JOIN kfarm.series s ON s.id = c.series_id
JOIN kfarm.machines m ON m.id = s.machine_id;

COMMENT ON VIEW public.alerts IS 'The steps at one commit of one branch, with their likelier cause.';
CALL kfarm.inherit_comments('public.alerts');
COMMENT ON COLUMN public.alerts.alert_id IS 'The alert''s number, as in "kfarm changes show".';
COMMENT ON COLUMN public.alerts.state IS 'open, acknowledged, or withdrawn once it has no steps left.';
COMMENT ON COLUMN public.alerts.commit_sha IS 'The likeliest first commit after the steps, if known.';
COMMENT ON COLUMN public.alerts.good_commit IS 'The last commit that is surely before the clearest of its steps.';
COMMENT ON COLUMN public.alerts.bad_commit IS 'The first commit that is surely after it.';
COMMENT ON COLUMN public.alerts.slower IS 'How many steps made a figure worse.';
COMMENT ON COLUMN public.alerts.faster IS 'How many made one better.';
COMMENT ON COLUMN public.alerts.machine IS 'The machine of the leading step: the largest slowdown, or else the largest speed-up.';
COMMENT ON COLUMN public.alerts.suite IS 'The leading step''s suite.';
COMMENT ON COLUMN public.alerts.name IS 'The leading step''s result name.';
COMMENT ON COLUMN public.alerts.variant IS 'The leading step''s variant.';
COMMENT ON COLUMN public.alerts.change_pct IS 'The leading step''s change in cost, in percent. Above 0 is worse.';
COMMENT ON COLUMN public.alerts.series_id IS 'The leading step''s series.';
COMMENT ON COLUMN public.alerts.cause IS 'The likelier cause: code or machine.';
COMMENT ON COLUMN public.alerts.reason IS 'The evidence for it, as a sentence.';
COMMENT ON COLUMN public.alerts.bisect_command IS 'A shell command that finds the commit within the range. Null if there is no range of commits.';
COMMENT ON COLUMN public.alerts.created_at IS 'When it was raised.';
COMMENT ON COLUMN public.alerts.acknowledged_at IS 'When it was acknowledged.';
COMMENT ON COLUMN public.alerts.acknowledged_by IS 'The name of the token that did so.';
COMMENT ON COLUMN public.alerts.note IS 'What was said then.';
COMMENT ON COLUMN public.alerts.withdrawn_at IS 'Since when it has had no steps.';
COMMENT ON COLUMN public.alerts.notified_at IS 'When the webhook took it.';
COMMENT ON COLUMN public.alerts.figure IS 'The leading step''s figure: seconds, cycles, tflops, gbps or the name of a metric.';
COMMENT ON COLUMN public.alerts.before_value IS 'The figure''s typical value before the step.';
COMMENT ON COLUMN public.alerts.after_value IS 'Its typical value after the step.';
