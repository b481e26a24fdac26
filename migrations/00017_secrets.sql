-- +goose Up
CREATE TABLE kfarm.secrets (
    project text NOT NULL CHECK (project <> ''),
    name text NOT NULL CHECK (name ~ '^[A-Za-z_][A-Za-z0-9_]*$'),
    key_id text NOT NULL,
    sealed bytea NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project, name)
);
COMMENT ON TABLE kfarm.secrets IS 'Values that jobs of a project can ask for. Their key is never in the database.';
COMMENT ON COLUMN kfarm.secrets.project IS 'The project whose jobs can have it.';
COMMENT ON COLUMN kfarm.secrets.name IS 'The variable that it becomes.';
COMMENT ON COLUMN kfarm.secrets.key_id IS 'Fingerprint of the key that it was encrypted with.';
COMMENT ON COLUMN kfarm.secrets.sealed IS 'Nonce and AES-256-GCM ciphertext, bound to the project and the name.';
COMMENT ON COLUMN kfarm.secrets.updated_at IS 'When it was last set.';

ALTER TABLE kfarm.tokens ADD COLUMN only_projects text[],
    ADD CONSTRAINT only_ci_tokens_have_projects CHECK (only_projects IS NULL OR role = 'ci' AND cardinality(only_projects) > 0);
COMMENT ON COLUMN kfarm.tokens.only_projects IS 'The projects that it may start jobs for; null for all.';
