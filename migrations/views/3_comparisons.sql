CREATE OR REPLACE VIEW public.comparisons AS
SELECT
    c.run_id, run.created_at, run.project, run.suite, run.gate, run.branch, run.commit_sha, run.base_commit,
    m.name AS machine, c.backend, c.name, c.variant, c.dtype, c.change, c.reason,
    c.ratio::float8, c.ratio_low::float8, c.ratio_high::float8,
    CASE WHEN c.figure = 'seconds' THEN c.base_value END AS base_seconds,
    CASE WHEN c.figure = 'seconds' THEN c.head_value END AS head_seconds,
    c.rounds, c.min_effect::float8, c.detectable::float8, c.base_samples, c.head_samples,
    c.figure, c.unit, c.better, c.base_value, c.head_value, c.explanation
FROM kfarm.comparisons c
JOIN kfarm.runs run ON run.id = c.run_id
JOIN kfarm.machines m ON m.id = c.machine_id;

COMMENT ON VIEW public.comparisons IS 'Each figure of each benchmark on each machine of a comparison, at the head against the base.';
CALL kfarm.inherit_comments('public.comparisons');
COMMENT ON COLUMN public.comparisons.created_at IS 'When the run was submitted.';
COMMENT ON COLUMN public.comparisons.gate IS 'paired for compare and bisect, history for run --baseline, or self-test.';
COMMENT ON COLUMN public.comparisons.branch IS 'The head''s branch, if known.';
COMMENT ON COLUMN public.comparisons.commit_sha IS 'The head.';
COMMENT ON COLUMN public.comparisons.base_commit IS 'The base, or the fork point of a baseline.';
COMMENT ON COLUMN public.comparisons.change IS 'faster, slower, same, inconclusive, new, vanished or incomplete.';
COMMENT ON COLUMN public.comparisons.reason IS 'Why it could not be compared, or what the judgement rests on.';
COMMENT ON COLUMN public.comparisons.ratio IS 'The head''s cost over the base''s: 1.1 is 10% more time, and 2 is half the rate. Null if a value is not above 0.';
COMMENT ON COLUMN public.comparisons.ratio_low IS 'Lower end of the ratio''s confidence interval, if it has one.';
COMMENT ON COLUMN public.comparisons.ratio_high IS 'Upper end of the ratio''s confidence interval, if it has one.';
COMMENT ON COLUMN public.comparisons.base_seconds IS 'base_value, if the figure is seconds.';
COMMENT ON COLUMN public.comparisons.head_seconds IS 'head_value, if the figure is seconds.';
COMMENT ON COLUMN public.comparisons.rounds IS 'Rounds that the judgement rests on.';
COMMENT ON COLUMN public.comparisons.min_effect IS 'The smallest change that counts, as a share: 0.03 is 3%.';
COMMENT ON COLUMN public.comparisons.detectable IS 'The smallest change that these rounds could have shown, as a share.';
COMMENT ON COLUMN public.comparisons.base_samples IS 'The base''s value in each round, or the stored results that cleared the head.';
COMMENT ON COLUMN public.comparisons.head_samples IS 'The head''s value in each round.';
COMMENT ON COLUMN public.comparisons.figure IS 'seconds, cycles, tflops, gbps or a metric''s name. Null for a row about a whole benchmark.';
COMMENT ON COLUMN public.comparisons.explanation IS 'The facts that changed, whether the machine code is the same, and with --profile the functions and counters that moved most.';
COMMENT ON COLUMN public.comparisons.better IS 'lower or higher.';
COMMENT ON COLUMN public.comparisons.base_value IS 'Median of base_samples.';
COMMENT ON COLUMN public.comparisons.head_value IS 'Median of head_samples.';
