CREATE OR REPLACE VIEW public.tuning_trials AS
SELECT
    t.finished_at AS measured_at, task.run_id AS tuning_id, run.project, run.suite, run.request->>'commit' AS commit_sha,
    t.trial->>'machine' AS machine, task.summary->>'chip' AS chip, task.summary->>'backend' AS backend,
    task.summary->>'name' AS name, task.variant, task.summary->>'dtype' AS dtype,
    t.number AS trial, coalesce(t.trial->'defines', '{}') AS defines, t.trial->>'status' AS status, t.trial->>'reason' AS reason,
    CASE WHEN t.trial->>'figure' = 'seconds' THEN (t.trial->>'value')::float8 END AS seconds,
    t.trial->>'figure' AS figure, (t.trial->>'value')::float8 AS value, t.trial->>'unit' AS unit, t.trial->>'better' AS better,
    t.trial @> '{"dropped": true}' AS dropped,
    coalesce(t.trial->'defines' = task.summary->'winner'->'entry', false) AS winner, t.log
FROM kfarm.trials t
JOIN kfarm.tuning_tasks task ON task.id = t.task_id
JOIN kfarm.runs run ON run.id = task.run_id
WHERE t.trial->>'kind' = 'try' AND t.trial->>'status' <> 'lost';

COMMENT ON VIEW public.tuning_trials IS 'Every configuration that a tuning tried, right or not. Finals and machines'' faults are left out.';
CALL kfarm.inherit_comments('public.tuning_trials');
COMMENT ON COLUMN public.tuning_trials.tuning_id IS 'The tuning, as in "kfarm tune show".';
COMMENT ON COLUMN public.tuning_trials.machine IS 'The machine''s name at the time.';
COMMENT ON COLUMN public.tuning_trials.trial IS 'Its order among the trials of its tuning, case and chip.';
COMMENT ON COLUMN public.tuning_trials.defines IS 'The values that were tried.';
COMMENT ON COLUMN public.tuning_trials.status IS 'ok, incorrect, crashed, timeout or unsupported.';
COMMENT ON COLUMN public.tuning_trials.value IS 'The figure''s value; for a command, its geometric mean over the rows.';
COMMENT ON COLUMN public.tuning_trials.dropped IS 'Whether it was clearly slow after a few samples.';
COMMENT ON COLUMN public.tuning_trials.winner IS 'Whether its tuning chose it for the tuned file.';
COMMENT ON COLUMN public.tuning_trials.log IS 'The end of what it printed, if it failed.';
