-- The figures that a result is judged by, as job.Result.Figures gives them.
CREATE OR REPLACE FUNCTION kfarm.figures_of(r kfarm.results) RETURNS TABLE (figure text, value float8, unit text, better text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    WITH own (figure, value, unit, better) AS NOT MATERIALIZED (
        SELECT 'seconds', r.seconds::float8, 's', 'lower' WHERE r.seconds IS NOT NULL AND NOT (r.external AND r.timer = 'cycles')
        UNION ALL SELECT 'cycles', r.cycles::float8, 'cycles', 'lower' WHERE r.cycles IS NOT NULL AND r.external
        UNION ALL SELECT 'tflops', r.tflops::float8, 'TFLOP/s', 'higher' WHERE r.tflops IS NOT NULL
        UNION ALL SELECT 'gbps', r.gbps::float8, 'GB/s', 'higher' WHERE r.gbps IS NOT NULL)
    SELECT * FROM own
    UNION ALL
    SELECT name, (r.metrics->>name)::float8, coalesce(described->>'unit', ''), described->>'better'
    FROM jsonb_each(CASE WHEN r.external AND r.status = 'ok' AND jsonb_typeof(r.metric_units) = 'object' THEN r.metric_units END) AS metric (name, described)
    WHERE described ? 'better' AND NOT described ? 'side' AND r.metrics ? name AND name NOT IN (SELECT own.figure FROM own)
$$;

-- The first of job.Result.Figures. Most results are a plain time, and are spared the sort.
CREATE OR REPLACE FUNCTION kfarm.main_figure_of(r kfarm.results) RETURNS TABLE (figure text, value float8, unit text, better text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE BEGIN ATOMIC
    SELECT 'seconds', r.seconds::float8, 's', 'lower' WHERE r.seconds IS NOT NULL AND NOT r.external
    UNION ALL (
        SELECT * FROM kfarm.figures_of(r) f WHERE r.external
        ORDER BY array_position('{seconds,cycles,tflops,gbps}', f.figure), f.figure COLLATE "C" LIMIT 1);
END;

-- The first figure that two results share, and how many times as good ours is. Each array holds the seconds, cycles,
-- TFLOP/s, GB/s and main figure. The bounds leave out zero, and what would overflow.
CREATE OR REPLACE FUNCTION kfarm.speedup(ours float8[], theirs float8[], main_figure text, main_unit text, main_better text)
RETURNS TABLE (figure text, unit text, value float8, baseline_value float8, speedup float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE BEGIN ATOMIC
    SELECT f.name, f.unit, ours[i], theirs[i], CASE f.better WHEN 'lower' THEN theirs[i] / ours[i] ELSE ours[i] / theirs[i] END
    FROM (VALUES (1, 'seconds', 's', 'lower'), (2, 'cycles', 'cycles', 'lower'), (3, 'tflops', 'TFLOP/s', 'higher'), (4, 'gbps', 'GB/s', 'higher'),
        (5, main_figure, main_unit, main_better)) AS f (i, name, unit, better)
    WHERE ours[i] BETWEEN 1e-100 AND 1e100 AND theirs[i] BETWEEN 1e-100 AND 1e100 ORDER BY i LIMIT 1;
END;

CREATE OR REPLACE FUNCTION kfarm.peak_flops(backend text, dtype text, f32_flops float8, f16_flops float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN backend = 'cpu' THEN f32_flops
    WHEN dtype IN ('f16', 'bf16') THEN f16_flops
    -- The matrix units are faster still with 8 bits, by a factor that no ceiling measures.
    WHEN dtype IN ('f8e4m3', 'f8e5m2', 'i8', 'u8') THEN NULL
    ELSE f32_flops END;

CREATE OR REPLACE FUNCTION kfarm.pct_of_peak(
    stated_tflops float8, stated_gbps float8, flops float8, bytes float8, seconds float8, peak_flops float8, peak_bytes float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    coalesce(stated_tflops / peak_flops * 1e14, 100 * (flops / peak_flops) / seconds),
    coalesce(stated_gbps / peak_bytes * 1e11, 100 * (bytes / peak_bytes) / seconds));
