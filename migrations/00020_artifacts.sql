-- +goose Up

CREATE TABLE kfarm.artifacts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id bigint NOT NULL REFERENCES kfarm.jobs ON DELETE CASCADE,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    side text NOT NULL CHECK (side IN ('base', 'head')),
    file text NOT NULL,
    size bigint NOT NULL CHECK (size >= 0),
    digest text COLLATE "C",
    left_out text,
    batch text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (job_id, side, file),
    CHECK ((digest IS NULL) <> (left_out IS NULL))
);
CREATE INDEX ON kfarm.artifacts (created_at);
COMMENT ON TABLE kfarm.artifacts IS 'The files that jobs kept, or would have.';
COMMENT ON COLUMN kfarm.artifacts.id IS 'The number that it is downloaded by.';
COMMENT ON COLUMN kfarm.artifacts.job_id IS 'The job.';
COMMENT ON COLUMN kfarm.artifacts.machine_id IS 'The machine that sent it.';
COMMENT ON COLUMN kfarm.artifacts.side IS 'base for the base of a comparison, and otherwise head.';
COMMENT ON COLUMN kfarm.artifacts.file IS 'Its path among the job''s files.';
COMMENT ON COLUMN kfarm.artifacts.size IS 'In bytes.';
COMMENT ON COLUMN kfarm.artifacts.digest IS 'The blob with its content. Null if it was left out.';
COMMENT ON COLUMN kfarm.artifacts.left_out IS 'Why it has no content.';
COMMENT ON COLUMN kfarm.artifacts.batch IS 'Random, and shared by the files of one attempt or round.';
COMMENT ON COLUMN kfarm.artifacts.created_at IS 'When it arrived.';

ALTER TABLE kfarm.jobs ADD log_attempt text, ADD log_sequence integer, ADD log_attempt_length integer;
COMMENT ON COLUMN kfarm.jobs.log_attempt IS 'Names the attempt whose output ends the log, and which may still replace that part.';
COMMENT ON COLUMN kfarm.jobs.log_sequence IS 'The number of that attempt''s latest upload.';
COMMENT ON COLUMN kfarm.jobs.log_attempt_length IS 'The length of that part, in characters.';

ALTER TABLE kfarm.results ADD reproduce text;
COMMENT ON COLUMN kfarm.results.reproduce IS 'The command that repeats a wrong result.';
