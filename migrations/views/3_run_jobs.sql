CREATE OR REPLACE VIEW public.run_jobs AS
SELECT
    l.run_id,
    j.id AS job_id,
    m.name AS machine,
    j.spec->>'name' AS name,
    j.spec->>'variant' AS variant,
    j.spec->>'dtype' AS dtype,
    j.spec->>'backend' AS backend,
    CASE
        WHEN r.result_ids IS NOT NULL THEN 'done'
        WHEN l.waiting_for IS NOT NULL THEN 'waiting'
        WHEN j.machine_id = l.machine_id THEN 'running'
        ELSE 'queued'
    END AS state,
    CASE WHEN r.result_ids IS NULL THEN l.waiting_for END AS waiting_for,
    j.started_at,
    coalesce(r.result_ids, '{}') AS result_ids,
    j.log
FROM kfarm.lanes l
JOIN kfarm.jobs j ON j.lane_id = l.id
CROSS JOIN LATERAL (SELECT array_agg(id ORDER BY part) AS result_ids FROM kfarm.results WHERE job_id = j.id) r
-- A lane can move to another machine of its pool, and takes only its unfinished jobs along.
JOIN kfarm.machines m ON m.id = coalesce(CASE WHEN r.result_ids IS NOT NULL THEN j.machine_id END, l.machine_id);

COMMENT ON VIEW public.run_jobs IS 'Every job of every run, finished or not, with its log.';
COMMENT ON COLUMN public.run_jobs.run_id IS 'The run.';
COMMENT ON COLUMN public.run_jobs.job_id IS 'The job''s number, which is also its order on its machine.';
COMMENT ON COLUMN public.run_jobs.machine IS 'The machine that ran it, or is to run it.';
COMMENT ON COLUMN public.run_jobs.name IS 'The case, or the name of a user''s command.';
COMMENT ON COLUMN public.run_jobs.variant IS 'The implementation.';
COMMENT ON COLUMN public.run_jobs.dtype IS 'The data type.';
COMMENT ON COLUMN public.run_jobs.backend IS 'The back end.';
COMMENT ON COLUMN public.run_jobs.state IS 'queued, waiting (no machine can take it now), running or done.';
COMMENT ON COLUMN public.run_jobs.waiting_for IS 'Why it is waiting.';
COMMENT ON COLUMN public.run_jobs.started_at IS 'When it was last handed to a machine.';
COMMENT ON COLUMN public.run_jobs.result_ids IS 'Its results in all_results. A command gives any number.';
COMMENT ON COLUMN public.run_jobs.log IS 'What it printed, capped.';
