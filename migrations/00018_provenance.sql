-- +goose Up

-- A suite can mix commands with built-in operations. Without a runner those are the worker's own kernels, which no commit made.
-- +goose StatementBegin
CREATE FUNCTION kfarm.unmark_workers_kernels() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.mainline := (SELECT spec ? 'workspace' FROM kfarm.jobs WHERE id = NEW.job_id)
        OR NOT (SELECT coalesce(request ? 'bundle', false) FROM kfarm.runs WHERE id = NEW.run_id);
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- Triggers fire in the order of their names, and this one must follow the one that copies the run's mark.
CREATE TRIGGER unmark_workers_kernels BEFORE INSERT OR UPDATE OF mainline ON kfarm.results FOR EACH ROW
WHEN (NEW.mainline AND NEW.job_id IS NOT NULL AND NOT NEW.external) EXECUTE FUNCTION kfarm.unmark_workers_kernels();

COMMENT ON COLUMN kfarm.results.mainline IS 'The run''s, kept so by triggers, unless the run sent files and they did not make this result.';
