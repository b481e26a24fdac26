-- Look a result up by its id. One of its suite's latest commit costs a few steps into an index, and only an older one more.
CREATE OR REPLACE VIEW kfarm.current_results AS
SELECT r.id AS result_id,
    CASE
        WHEN tip.commit_time IS NULL THEN true
        WHEN r.commit_time < tip.commit_time - interval '30 days' THEN false
        WHEN r.mainline THEN true
        -- A run that names no branch and sends no files, and the workers' own kernels, are no branch's work.
        ELSE (SELECT CASE WHEN run.request ? 'bundle' THEN NOT (SELECT spec ? 'workspace' FROM kfarm.jobs WHERE id = r.job_id)
            ELSE run.branch IS NULL AND NOT run.dirty END FROM kfarm.runs run WHERE run.id = r.run_id)
    END AND NOT coalesce((
        -- The last later run that would have measured it, had its suite still had it.
        SELECT NOT EXISTS (
            SELECT FROM kfarm.series same, LATERAL (
                SELECT FROM kfarm.results
                WHERE series_id = same.id AND measured_at >= later.created_at AND commit_time >= later.commit_time AND mainline = r.mainline
                    AND status <> 'unsupported' AND cause IS DISTINCT FROM 'omitted'
                    -- A command that is lost as a whole has an outcome only under its job's name.
                    AND (status <> 'ok' OR (same.name, same.variant, same.dtype) = (s.name, s.variant, s.dtype))
                LIMIT 1) outcome
            WHERE (same.project, same.suite, same.backend) = (s.project, s.suite, s.backend) AND same.machine_id = ANY (later.pool)
                AND same.name = ANY (ARRAY[s.name, coalesce(job.name, s.name)])
                AND (same.name, same.variant, same.dtype) IN ((s.name, s.variant, s.dtype), (job.name, job.variant, job.dtype))
                AND split_part(same.definition, '+', 1) = split_part(s.definition, '+', 1))
        FROM (
            SELECT run.created_at, run.commit_time, reach.pool
            FROM (
                SELECT * FROM kfarm.runs
                WHERE (project, suite, mainline) = (s.project, s.suite, r.mainline) AND commit_time > r.commit_time
                    AND NOT tuning AND excluded_at IS NULL
                ORDER BY commit_time DESC LIMIT 50) run,
            LATERAL (
                SELECT pool FROM kfarm.lanes WHERE run_id = run.id AND r.job_id IS NOT NULL
                UNION ALL
                -- An import is of one machine. Without a main line, nothing says that two files are of one set of benchmarks.
                SELECT ARRAY[machine_id] FROM kfarm.series
                WHERE r.job_id IS NULL AND r.mainline AND run.import_key IS NOT NULL
                    AND id = (SELECT series_id FROM kfarm.results WHERE run_id = run.id ORDER BY arrival LIMIT 1) AND backend = s.backend) reach
            WHERE s.machine_id = ANY (reach.pool) AND run.state = 'finished'
                AND (r.mainline OR run.branch IS NOT DISTINCT FROM (SELECT branch FROM kfarm.runs WHERE id = r.run_id))
                AND run.request #> '{filter,cases}' IS NULL AND run.request #> '{compare,base_variant}' IS NULL
                AND coalesce(run.request #> '{filter,variants}' ? s.variant, true) AND coalesce(run.request #> '{filter,dtypes}' ? s.dtype, true)
                AND coalesce(run.request #> '{filter,backends}' ? s.backend, true)
            ORDER BY run.commit_time DESC LIMIT 1) later
        LEFT JOIN LATERAL (
            SELECT spec->>'name' AS name, spec->>'variant' AS variant, spec->>'dtype' AS dtype FROM kfarm.jobs WHERE id = r.job_id OFFSET 0) job ON true
    ), false) AS current
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
LEFT JOIN LATERAL (
    SELECT commit_time FROM kfarm.runs run
    WHERE (project, suite) = (s.project, s.suite) AND mainline AND NOT tuning AND excluded_at IS NULL AND result_count > 0
        -- The count includes the results of deleted series.
        AND (SELECT true FROM kfarm.results WHERE run_id = run.id ORDER BY arrival LIMIT 1)
    ORDER BY commit_time DESC LIMIT 1) tip ON true;

COMMENT ON VIEW kfarm.current_results IS 'Whether a result, if it is the last of its series, still speaks for its suite.';
COMMENT ON COLUMN kfarm.current_results.result_id IS 'The result.';
COMMENT ON COLUMN kfarm.current_results.current IS 'As in mainline_results.';
