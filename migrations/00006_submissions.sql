-- +goose Up

ALTER TABLE kfarm.runs
    ADD COLUMN pull_request integer CHECK (pull_request > 0),
    ADD COLUMN superseded_by bigint REFERENCES kfarm.runs CHECK (superseded_by IS NULL OR cancel_requested);
COMMENT ON COLUMN kfarm.runs.pull_request IS 'Number of the pull or merge request, if the run is of one.';
COMMENT ON COLUMN kfarm.runs.superseded_by IS 'The run of a newer push, for whose sake this one was asked to stop.';

CREATE TABLE kfarm.submissions (
    idempotency_key text NOT NULL CHECK (idempotency_key <> ''),
    attempt text NOT NULL,
    fingerprint text NOT NULL,
    run_id bigint NOT NULL UNIQUE REFERENCES kfarm.runs ON DELETE CASCADE,
    PRIMARY KEY (idempotency_key, attempt)
);
COMMENT ON TABLE kfarm.submissions IS 'The runs that were started under an idempotency key. A key never expires.';
COMMENT ON COLUMN kfarm.submissions.idempotency_key IS 'The key.';
COMMENT ON COLUMN kfarm.submissions.attempt IS 'The try of the CI job that started the run, or empty.';
COMMENT ON COLUMN kfarm.submissions.fingerprint IS 'Hash of the request as it was sent, before its defaults were filled in.';
COMMENT ON COLUMN kfarm.submissions.run_id IS 'The run.';
