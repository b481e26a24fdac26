CREATE OR REPLACE VIEW public.variant_speedups AS
SELECT
    ours.project, ours.suite, ours.name, ours.dtype, ours.backend, ours.machine, ours.chip, ours.variant, theirs.variant AS baseline,
    ours.seconds, theirs.seconds AS baseline_seconds, f.speedup,
    ours.run_id = theirs.run_id AS same_run, (SELECT commit_sha FROM kfarm.runs WHERE id = ours.run_id), ours.commit_time, ours.measured_at, ours.series_id,
    ours.settings, f.figure, f.unit, f.value, f.baseline_value
FROM kfarm.ranked_results ours
JOIN kfarm.ranked_results theirs USING (project, suite, name, dtype, backend, machine, op, params),
LATERAL kfarm.speedup(
    ARRAY[ours.seconds, ours.cycles, ours.tflops, ours.gbps, ours.value],
    ARRAY[theirs.seconds, theirs.cycles, theirs.tflops, theirs.gbps,
        CASE WHEN (theirs.figure, theirs.unit, theirs.better) = (ours.figure, ours.unit, ours.better) THEN theirs.value END],
    ours.figure, ours.unit, ours.better) f
WHERE ours.variant <> theirs.variant AND ours.settings IS NOT DISTINCT FROM theirs.settings;

COMMENT ON VIEW public.variant_speedups IS 'Each variant beside each other variant of the same case, back end, machine and settings, by the results that the leaderboard takes.';
CALL kfarm.inherit_comments('public.variant_speedups');
COMMENT ON COLUMN public.variant_speedups.baseline IS 'The variant that it is compared with.';
COMMENT ON COLUMN public.variant_speedups.baseline_seconds IS 'That variant''s time.';
COMMENT ON COLUMN public.variant_speedups.speedup IS 'How many times as good as the baseline the variant is, by the figure. Above 1 is better.';
COMMENT ON COLUMN public.variant_speedups.same_run IS 'Whether one run measured both, which makes the ratio more trustworthy.';
COMMENT ON COLUMN public.variant_speedups.figure IS 'What they are compared by: the first that both have of seconds, cycles, tflops, gbps and their main figure.';
COMMENT ON COLUMN public.variant_speedups.baseline_value IS 'The baseline''s value of the figure.';
