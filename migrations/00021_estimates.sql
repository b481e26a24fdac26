-- +goose Up
ALTER TABLE kfarm.rounds ADD COLUMN estimates jsonb;
COMMENT ON COLUMN kfarm.rounds.estimates IS 'In a job''s latest round, how its undecided figures stand.';
