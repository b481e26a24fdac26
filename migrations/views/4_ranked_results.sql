-- The planner expects one row from DISTINCT ON, so whatever is joined to it is a lateral look-up.
CREATE OR REPLACE VIEW kfarm.ranked_results AS
SELECT p.project, p.suite, p.name, p.dtype, p.backend, p.variant, p.machine, p.settings, p.op, p.params, p.series_id, p.mainline, r.*
FROM (
    -- Editing a case starts a new series, which replaces the old one. Other settings do not.
    SELECT DISTINCT ON (project, suite, name, dtype, backend, variant, machine, settings)
        project, suite, name, dtype, backend, variant, machine, settings, op, params, series_id, mainline, failed_since,
        trusted AND op <> 'command' AS plain, chip, seconds, cycles, tflops, gbps, pct_of_peak, flops, bytes, commit_time, measured_at, run_id, result_id
    FROM public.mainline_results
    ORDER BY project, suite, name, dtype, backend, variant, machine, settings, mainline DESC, commit_time DESC, result_id DESC) p,
LATERAL (
    -- Most series end in a trusted time, and need no second look.
    SELECT p.chip, p.seconds, p.cycles, p.tflops, p.gbps, p.pct_of_peak, p.flops, p.bytes,
        'seconds' AS figure, p.seconds AS value, 's' AS unit, 'lower' AS better, p.commit_time, p.measured_at, p.run_id, p.result_id
    WHERE p.plain AND p.seconds IS NOT NULL
    UNION ALL
    SELECT r.conditions->>'device', r.seconds, r.cycles,
        coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12), coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9),
        (SELECT kfarm.pct_of_peak(r.tflops, r.gbps, coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), r.seconds,
            kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops), c.bytes_per_second)
        FROM kfarm.ceilings c WHERE (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'),
        coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), main.*, r.commit_time, r.measured_at, r.run_id, r.id
    FROM kfarm.series s, kfarm.results r, kfarm.main_figure_of(r) main
    WHERE NOT p.plain AND s.id = p.series_id AND r.id = (
        SELECT id FROM kfarm.results WHERE series_id = p.series_id AND counts AND mainline = p.mainline AND (trusted OR status <> 'ok')
            AND commit_time >= p.commit_time - interval '30 days'
        ORDER BY commit_time DESC, measured_at DESC, id DESC LIMIT 1)) r
WHERE NOT p.failed_since AND (SELECT current FROM kfarm.current_results WHERE result_id = p.result_id);

COMMENT ON VIEW kfarm.ranked_results IS 'What each current series of mainline_results ranks with: its last trusted result, unless it has failed since, even on a throttled machine.';
CALL kfarm.inherit_comments('kfarm.ranked_results');
COMMENT ON COLUMN kfarm.ranked_results.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN kfarm.ranked_results.tflops IS '10^12 floating-point operations a second, by the operation''s formula.';
COMMENT ON COLUMN kfarm.ranked_results.gbps IS '10^9 bytes a second, counting each input and output once.';
COMMENT ON COLUMN kfarm.ranked_results.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN kfarm.ranked_results.bytes IS 'Bytes that one iteration must move.';
