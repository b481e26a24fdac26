-- +goose Up
ALTER TABLE kfarm.results ADD COLUMN profile jsonb;
ALTER TABLE kfarm.comparisons ADD COLUMN explanation jsonb;
ALTER TABLE kfarm.jobs ADD COLUMN held_judgement jsonb;
COMMENT ON COLUMN kfarm.results.profile IS 'Its profile, if one was taken.';
COMMENT ON COLUMN kfarm.comparisons.explanation IS 'What the profiles of its two sides say of the change.';
COMMENT ON COLUMN kfarm.jobs.held_judgement IS 'Its final judgement, while both of its sides are profiled.';
