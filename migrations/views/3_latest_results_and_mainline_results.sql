-- The two views differ in which result of a series they take, and in the last column.
DO $$
DECLARE
    definition constant text := $view$
        CREATE OR REPLACE VIEW public.%1$I AS
        SELECT
            s.project, s.suite, s.name, s.variant, s.dtype, s.backend, m.name AS machine, r.conditions->>'device' AS chip,
            r.status, r.reason, r.seconds::float8 AS seconds,
            coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12) AS tflops,
            coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9) AS gbps,
            kfarm.pct_of_peak(r.tflops, r.gbps, coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), r.seconds,
                kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops), c.bytes_per_second) AS pct_of_peak,
            r.spread::float8 AS spread, r.max_error::float8 AS max_error,
            r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
            r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
            coalesce(r.flops, s.flops)::float8 AS flops, coalesce(r.bytes, s.bytes)::float8 AS bytes,
            s.op, s.params, r.metrics, r.twin, r.conditions,
            run.branch, run.commit_sha, run.dirty, r.mainline, r.commit_time, r.measured_at, r.run_id, s.id AS series_id, r.id AS result_id,
            -- A command that fails as a whole leaves one result under its job's name, and none under those of its rows,
            -- which may have variants and data types of their own.
            s.op = 'command' AND EXISTS (
                SELECT FROM kfarm.jobs j, kfarm.series whole, LATERAL (
                    SELECT * FROM kfarm.results WHERE series_id = whole.id AND counts ORDER BY %2$s LIMIT 1) other
                WHERE j.id = r.job_id AND (whole.project, whole.suite, whole.name, whole.variant, whole.dtype, whole.backend, whole.machine_id) =
                        (s.project, s.suite, j.spec->>'name', j.spec->>'variant', j.spec->>'dtype', s.backend, s.machine_id)
                    AND other.status <> 'ok' AND %3$s
            ) AS failed_since,
            r.trusted, r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings,
            r.cycles::float8 AS cycles,
            (SELECT figure FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id),
            (SELECT value FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id),
            (SELECT unit FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id),
            (SELECT better FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id)%4$s
        FROM kfarm.series s
        JOIN kfarm.machines m ON m.id = s.machine_id
        LEFT JOIN kfarm.ceilings c ON (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'
        CROSS JOIN LATERAL (SELECT * FROM kfarm.results WHERE series_id = s.id AND counts ORDER BY %2$s LIMIT 1) r
        -- Every result has a run. An outer join lets Postgres leave it out when no column needs it.
        LEFT JOIN kfarm.runs run ON run.id = r.run_id
        -- Nor does a command that is mended leave a result under its job's name.
        WHERE r.status = 'ok' OR s.op <> 'command' OR NOT EXISTS (
            SELECT FROM kfarm.series part, LATERAL (SELECT * FROM kfarm.results WHERE series_id = part.id AND counts ORDER BY %2$s LIMIT 1) other
            WHERE (part.project, part.suite, part.backend, part.machine_id) = (s.project, s.suite, s.backend, s.machine_id)
                -- The job's name, and those that start with it and a slash, which 0 follows.
                AND part.op = 'command' AND part.name ~>=~ s.name AND part.name ~<~ (s.name || '0') AND %3$s
                AND (SELECT (spec->>'name', spec->>'variant', spec->>'dtype') = (s.name, s.variant, s.dtype) FROM kfarm.jobs WHERE id = other.job_id)
                -- A row that failed beside others of the same job is not mended by them.
                AND other.job_id IS DISTINCT FROM r.job_id)
    $view$;
    latest_first constant text := 'commit_time DESC, measured_at DESC, id DESC';
BEGIN
    EXECUTE format(definition, 'latest_results', latest_first,
        '(other.commit_time, other.measured_at, other.id) > (r.commit_time, r.measured_at, r.id)', '');
    EXECUTE format(definition, 'mainline_results', 'mainline DESC, ' || latest_first,
        '(other.mainline, other.commit_time, other.measured_at, other.id) > (r.mainline, r.commit_time, r.measured_at, r.id)',
        ', (SELECT current FROM kfarm.current_results WHERE result_id = r.id)');
END $$;

COMMENT ON VIEW public.latest_results IS 'The last result of each series in commit order, on any branch, right or wrong. Lost, cancelled, unsupported, emulated and excluded results are passed over.';
CALL kfarm.inherit_comments('public.latest_results');
COMMENT ON COLUMN public.latest_results.status IS 'ok, incorrect, crashed or timeout.';
COMMENT ON COLUMN public.latest_results.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.latest_results.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.latest_results.failed_since IS 'Whether the command that printed it has since failed its build or its check, crashed or timed out.';

COMMENT ON VIEW public.mainline_results IS 'Like latest_results, but of the main line wherever the series has such a result.';
CALL kfarm.inherit_comments('public.mainline_results');
COMMENT ON COLUMN public.mainline_results.status IS 'ok, incorrect, crashed or timeout.';
COMMENT ON COLUMN public.mainline_results.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.mainline_results.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.mainline_results.failed_since IS 'Whether the command that printed it has since failed its build or its check, crashed or timed out.';
COMMENT ON COLUMN public.mainline_results.current IS 'Whether it still speaks for its suite. It does not if a later run has shown it to be retired, renamed or edited; nor, where the suite has a main line, if only a branch or a dirty tree has it, or it is over 30 days behind the latest measured commit.';
