-- +goose Up
ALTER TABLE kfarm.results ADD COLUMN profile jsonb;
ALTER TABLE kfarm.comparisons ADD COLUMN explanation jsonb;
-- A job's final judgement, while both of its sides are profiled.
ALTER TABLE kfarm.jobs ADD COLUMN held_judgement jsonb;
