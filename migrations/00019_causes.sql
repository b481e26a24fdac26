-- +goose Up
-- How a failure came about. It is null in earlier results, whose reasons say it.
ALTER TABLE kfarm.results ADD COLUMN cause text;
COMMENT ON COLUMN kfarm.results.cause IS 'What a failure is put down to, if that is known.';
