-- +goose Up

-- Results that are too large for Temporal

CREATE TABLE kfarm.uploads (
    job_id bigint NOT NULL REFERENCES kfarm.jobs,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    digest text NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (job_id, machine_id)
);
-- The content is compressed already.
ALTER TABLE kfarm.uploads ALTER content SET STORAGE EXTERNAL;
COMMENT ON TABLE kfarm.uploads IS 'Large results on their way from workers. Each goes when its job has an outcome.';
COMMENT ON COLUMN kfarm.uploads.job_id IS 'The job.';
COMMENT ON COLUMN kfarm.uploads.machine_id IS 'The machine that ran it.';
COMMENT ON COLUMN kfarm.uploads.digest IS 'SHA-256 of the content, by which the workflow knows it.';
COMMENT ON COLUMN kfarm.uploads.content IS 'The result as gzipped JSON.';

-- +goose StatementBegin
CREATE FUNCTION kfarm.drop_uploads() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM kfarm.uploads u WHERE (SELECT lane_id FROM kfarm.jobs WHERE id = u.job_id) = NEW.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER drop_uploads AFTER UPDATE OF finished_at ON kfarm.lanes FOR EACH ROW EXECUTE FUNCTION kfarm.drop_uploads();
