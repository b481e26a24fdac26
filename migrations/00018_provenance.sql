-- +goose Up

COMMENT ON COLUMN kfarm.results.mainline IS 'The run''s, kept so by triggers, unless the run sent files and they did not make this result.';
