-- +goose Up

ALTER TABLE kfarm.runs
    ADD gate text CHECK (gate IN ('paired', 'history', 'self-test')),
    ADD base_commit text CHECK (base_commit <> '');
COMMENT ON COLUMN kfarm.runs.gate IS 'What its times are held against, if anything.';
COMMENT ON COLUMN kfarm.runs.base_commit IS 'The commit that it is compared with.';

ALTER TABLE kfarm.jobs ADD rounds integer NOT NULL DEFAULT 0;
COMMENT ON COLUMN kfarm.jobs.rounds IS 'Rounds that it has had, in a run with a gate.';

COMMENT ON COLUMN kfarm.results.regression IS 'How it misses one of the suite''s thresholds, or how much slower than the base it is.';

CREATE TABLE kfarm.rounds (
    job_id bigint NOT NULL REFERENCES kfarm.jobs,
    round integer NOT NULL CHECK (round >= 0),
    result jsonb NOT NULL,
    PRIMARY KEY (job_id, round)
);
COMMENT ON TABLE kfarm.rounds IS 'The measurements of jobs that have not been judged yet.';
COMMENT ON COLUMN kfarm.rounds.job_id IS 'The job.';
COMMENT ON COLUMN kfarm.rounds.round IS 'Its order, from 0.';
COMMENT ON COLUMN kfarm.rounds.result IS 'The head''s result, with the base''s within it.';

CREATE TABLE kfarm.comparisons (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint NOT NULL REFERENCES kfarm.runs,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    name text NOT NULL,
    variant text NOT NULL,
    dtype text NOT NULL,
    backend text NOT NULL,
    change text NOT NULL CHECK (change IN ('faster', 'slower', 'same', 'inconclusive', 'new', 'vanished')),
    reason text CHECK (reason <> ''),
    ratio kfarm.positive,
    ratio_low kfarm.positive,
    ratio_high kfarm.positive,
    base_seconds kfarm.positive,
    head_seconds kfarm.positive,
    rounds integer NOT NULL CHECK (rounds >= 0),
    min_effect kfarm.non_negative NOT NULL,
    detectable kfarm.non_negative,
    base_samples double precision[],
    head_samples double precision[],
    planted text CHECK (planted IN ('faster', 'slower', 'same', 'inconclusive')),
    CONSTRAINT decisions_have_evidence CHECK (change NOT IN ('faster', 'slower', 'same') OR (ratio IS NOT NULL AND rounds > 0))
);
CREATE INDEX ON kfarm.comparisons (run_id, id);
COMMENT ON TABLE kfarm.comparisons IS 'Each benchmark of a run with a gate, at the head against the base.';
COMMENT ON COLUMN kfarm.comparisons.id IS 'The comparison''s number.';
COMMENT ON COLUMN kfarm.comparisons.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.comparisons.machine_id IS 'The machine that measured both sides.';
COMMENT ON COLUMN kfarm.comparisons.name IS 'The result''s name.';
COMMENT ON COLUMN kfarm.comparisons.variant IS 'The implementation.';
COMMENT ON COLUMN kfarm.comparisons.dtype IS 'The data type.';
COMMENT ON COLUMN kfarm.comparisons.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.comparisons.change IS 'The judgement.';
COMMENT ON COLUMN kfarm.comparisons.reason IS 'Why it could not be compared.';
COMMENT ON COLUMN kfarm.comparisons.ratio IS 'The head''s time over the base''s.';
COMMENT ON COLUMN kfarm.comparisons.ratio_low IS 'Lower end of the ratio''s interval.';
COMMENT ON COLUMN kfarm.comparisons.ratio_high IS 'Upper end.';
COMMENT ON COLUMN kfarm.comparisons.base_seconds IS 'Median of base_samples.';
COMMENT ON COLUMN kfarm.comparisons.head_seconds IS 'Median of head_samples.';
COMMENT ON COLUMN kfarm.comparisons.rounds IS 'Rounds that the judgement rests on.';
COMMENT ON COLUMN kfarm.comparisons.min_effect IS 'The smallest change that counts, as a share.';
COMMENT ON COLUMN kfarm.comparisons.detectable IS 'The smallest change that could have been seen, as a share.';
COMMENT ON COLUMN kfarm.comparisons.base_samples IS 'The base''s seconds in each round, or its stored results.';
COMMENT ON COLUMN kfarm.comparisons.head_samples IS 'The head''s seconds in each round.';
COMMENT ON COLUMN kfarm.comparisons.planted IS 'In a self-test, the judgement with a planted slowdown.';

CREATE VIEW public.comparisons AS
SELECT
    c.run_id, run.created_at, run.project, run.suite, run.gate, run.branch, run.commit_sha, run.base_commit,
    m.name AS machine, c.backend, c.name, c.variant, c.dtype, c.change, c.reason,
    c.ratio::float8, c.ratio_low::float8, c.ratio_high::float8, c.base_seconds::float8, c.head_seconds::float8,
    c.rounds, c.min_effect::float8, c.detectable::float8, c.base_samples, c.head_samples
FROM kfarm.comparisons c
JOIN kfarm.runs run ON run.id = c.run_id
JOIN kfarm.machines m ON m.id = c.machine_id;
COMMENT ON VIEW public.comparisons IS 'Each benchmark on each machine of a comparison, at the head against the base.';
COMMENT ON COLUMN public.comparisons.run_id IS 'The run.';
COMMENT ON COLUMN public.comparisons.created_at IS 'When the run was submitted.';
COMMENT ON COLUMN public.comparisons.project IS 'The project.';
COMMENT ON COLUMN public.comparisons.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.comparisons.gate IS 'paired for compare and bisect, history for run --baseline, or self-test.';
COMMENT ON COLUMN public.comparisons.branch IS 'The head''s branch, if known.';
COMMENT ON COLUMN public.comparisons.commit_sha IS 'The head.';
COMMENT ON COLUMN public.comparisons.base_commit IS 'The base, or the fork point of a baseline.';
COMMENT ON COLUMN public.comparisons.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.comparisons.backend IS 'The back end.';
COMMENT ON COLUMN public.comparisons.name IS 'The result''s name.';
COMMENT ON COLUMN public.comparisons.variant IS 'The implementation.';
COMMENT ON COLUMN public.comparisons.dtype IS 'The data type.';
COMMENT ON COLUMN public.comparisons.change IS 'faster, slower, same, inconclusive, new or vanished.';
COMMENT ON COLUMN public.comparisons.reason IS 'Why it could not be compared.';
COMMENT ON COLUMN public.comparisons.ratio IS 'The head''s time over the base''s: 1.1 is 10% slower.';
COMMENT ON COLUMN public.comparisons.ratio_low IS 'Lower end of the ratio''s confidence interval, if it has one.';
COMMENT ON COLUMN public.comparisons.ratio_high IS 'Upper end of the ratio''s confidence interval, if it has one.';
COMMENT ON COLUMN public.comparisons.base_seconds IS 'Median of base_samples.';
COMMENT ON COLUMN public.comparisons.head_seconds IS 'Median of head_samples.';
COMMENT ON COLUMN public.comparisons.rounds IS 'Rounds that the judgement rests on.';
COMMENT ON COLUMN public.comparisons.min_effect IS 'The smallest change that counts, as a share: 0.03 is 3%.';
COMMENT ON COLUMN public.comparisons.detectable IS 'The smallest change that these rounds could have shown, as a share.';
COMMENT ON COLUMN public.comparisons.base_samples IS 'The base''s seconds in each round, or the stored results of a baseline.';
COMMENT ON COLUMN public.comparisons.head_samples IS 'The head''s seconds in each round.';
