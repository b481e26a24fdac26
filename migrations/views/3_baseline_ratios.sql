-- Series are paired first, so that only those with a counterpart are looked up.
CREATE OR REPLACE VIEW public.baseline_ratios AS
SELECT DISTINCT ON (s.id, other.variant)
    m.name AS machine, s.backend, s.project, s.suite, s.name, s.dtype, s.variant, other.variant AS baseline,
    ours.seconds::float8 AS seconds, theirs.seconds::float8 AS baseline_seconds, f.speedup AS ratio,
    ours.measured_at, ours.run_id = theirs.run_id AS same_run,
    ours.conditions->>'settings' AS settings, f.figure, f.unit, f.value, f.baseline_value,
    (SELECT commit_sha FROM kfarm.runs WHERE id = ours.run_id), ours.commit_time,
    other.project AS baseline_project, other.suite AS baseline_suite, theirs.measured_at AS baseline_measured_at
FROM kfarm.series s
JOIN kfarm.series other USING (machine_id, backend, name, dtype)
JOIN kfarm.machines m ON m.id = s.machine_id,
LATERAL (SELECT * FROM kfarm.results WHERE series_id = s.id AND counts AND (trusted OR status <> 'ok')
    ORDER BY mainline DESC, commit_time DESC, measured_at DESC, id DESC LIMIT 1) ours,
LATERAL (SELECT * FROM kfarm.results WHERE series_id = other.id AND counts AND (trusted OR status <> 'ok')
    ORDER BY mainline DESC, commit_time DESC, measured_at DESC, id DESC LIMIT 1) theirs,
LATERAL kfarm.speedup(
    ARRAY[ours.seconds, ours.cycles, s.flops / ours.seconds / 1e12, s.bytes / ours.seconds / 1e9]::float8[],
    ARRAY[theirs.seconds, theirs.cycles, theirs.tflops, theirs.gbps]::float8[], NULL, NULL, NULL) f
WHERE s.op <> 'command' AND other.op = 'command'
    AND (SELECT current FROM kfarm.current_results WHERE result_id = ours.id)
    AND (SELECT current FROM kfarm.current_results WHERE result_id = theirs.id)
ORDER BY s.id, other.variant, other.project = s.project DESC, theirs.measured_at DESC;

COMMENT ON VIEW public.baseline_ratios IS 'The current result of each built-in kernel beside that of each other program with the same name, dtype, back end and machine. A program of the same project comes before one of another.';
CALL kfarm.inherit_comments('public.baseline_ratios');
COMMENT ON COLUMN public.baseline_ratios.backend IS 'The back end.';
COMMENT ON COLUMN public.baseline_ratios.project IS 'The kernel''s project.';
COMMENT ON COLUMN public.baseline_ratios.suite IS 'The kernel''s suite.';
COMMENT ON COLUMN public.baseline_ratios.name IS 'The name that both results have.';
COMMENT ON COLUMN public.baseline_ratios.dtype IS 'The data type.';
COMMENT ON COLUMN public.baseline_ratios.variant IS 'The kernel''s variant, such as tuned.';
COMMENT ON COLUMN public.baseline_ratios.baseline IS 'The other program''s variant, such as pytorch.';
COMMENT ON COLUMN public.baseline_ratios.seconds IS 'The kernel''s time.';
COMMENT ON COLUMN public.baseline_ratios.baseline_seconds IS 'The other program''s time.';
COMMENT ON COLUMN public.baseline_ratios.ratio IS 'How many times as fast as the other program the kernel is.';
COMMENT ON COLUMN public.baseline_ratios.measured_at IS 'When the kernel was measured.';
COMMENT ON COLUMN public.baseline_ratios.same_run IS 'Whether one run measured both, which makes the ratio more trustworthy.';
COMMENT ON COLUMN public.baseline_ratios.figure IS 'What they are compared by: the first that both have of seconds, cycles, tflops and gbps.';
COMMENT ON COLUMN public.baseline_ratios.baseline_value IS 'The baseline''s value of the figure.';
COMMENT ON COLUMN public.baseline_ratios.baseline_project IS 'The other program''s project.';
COMMENT ON COLUMN public.baseline_ratios.baseline_suite IS 'The other program''s suite.';
COMMENT ON COLUMN public.baseline_ratios.baseline_measured_at IS 'When the other program was measured.';
