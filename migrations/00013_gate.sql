-- +goose Up

ALTER TABLE kfarm.jobs ADD first_pair integer;
COMMENT ON COLUMN kfarm.jobs.first_pair IS 'The round from which the base takes part, once stored results have failed to clear the job.';
CREATE INDEX jobs_in_users_files ON kfarm.jobs (machine_id, (spec->>'name'), id) WHERE spec ? 'workspace';

ALTER TABLE kfarm.results ADD former_name text;
COMMENT ON COLUMN kfarm.results.former_name IS 'The name that it was given under, if its series has been renamed since.';

CALL kfarm.detach_view('public.comparisons');
ALTER TABLE kfarm.comparisons RENAME base_seconds TO base_value;
ALTER TABLE kfarm.comparisons RENAME head_seconds TO head_value;
ALTER TABLE kfarm.comparisons
    ADD figure text CHECK (figure <> ''),
    ADD unit text,
    ADD better text CHECK (better IN ('lower', 'higher')),
    ADD base_unbuilt boolean NOT NULL DEFAULT false,
    ADD dropped boolean NOT NULL DEFAULT false,
    ALTER base_value TYPE double precision,
    ALTER head_value TYPE double precision,
    DROP CONSTRAINT comparisons_change_check,
    ADD CHECK (change IN ('faster', 'slower', 'same', 'inconclusive', 'new', 'vanished', 'incomplete')),
    DROP CONSTRAINT decisions_have_evidence,
    ADD CONSTRAINT decisions_have_evidence CHECK (
        change NOT IN ('faster', 'slower', 'same') OR rounds > 0 AND (ratio IS NOT NULL OR num_nonnulls(base_value, head_value) = 2));
UPDATE kfarm.comparisons SET (figure, unit, better) = ('seconds', 's', 'lower') WHERE num_nonnulls(base_value, head_value) > 0;

COMMENT ON TABLE kfarm.comparisons IS 'Each figure of each benchmark of a run with a gate, at the head against the base.';
COMMENT ON COLUMN kfarm.comparisons.figure IS 'The figure''s name. Null for a row about a whole benchmark.';
COMMENT ON COLUMN kfarm.comparisons.unit IS 'Its unit.';
COMMENT ON COLUMN kfarm.comparisons.better IS 'Its direction.';
COMMENT ON COLUMN kfarm.comparisons.base_unbuilt IS 'Whether it is incomplete because the base does not build.';
COMMENT ON COLUMN kfarm.comparisons.dropped IS 'Whether it is incomplete because the head no longer gives the figure as the base does.';
COMMENT ON COLUMN kfarm.comparisons.ratio IS 'The head''s cost over the base''s.';
COMMENT ON COLUMN kfarm.comparisons.base_samples IS 'The base''s value in each round, or its stored results.';
COMMENT ON COLUMN kfarm.comparisons.head_samples IS 'The head''s value in each round.';
