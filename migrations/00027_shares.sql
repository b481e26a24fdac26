-- +goose Up

CREATE TABLE kfarm.shares (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sha256 bytea NOT NULL UNIQUE CHECK (length(sha256) = 32),
    token_id bigint NOT NULL REFERENCES kfarm.tokens,
    name text NOT NULL,
    page text NOT NULL,
    run_id bigint REFERENCES kfarm.runs ON DELETE CASCADE,
    series_ids bigint[],
    branches text[],
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    CHECK ((run_id IS NULL) = (series_ids IS NOT NULL) AND (series_ids IS NULL) = (branches IS NULL))
);
COMMENT ON TABLE kfarm.shares IS 'Links that show one run or one chart to whoever has them. The secret itself is never stored.';
COMMENT ON COLUMN kfarm.shares.id IS 'Names the link in lists and when it is revoked.';
COMMENT ON COLUMN kfarm.shares.sha256 IS 'Hash of the secret.';
COMMENT ON COLUMN kfarm.shares.token_id IS 'The token that made it, with which it ends.';
COMMENT ON COLUMN kfarm.shares.name IS 'Whom or what it is for.';
COMMENT ON COLUMN kfarm.shares.page IS 'The address in the dashboard that it opens.';
COMMENT ON COLUMN kfarm.shares.run_id IS 'The run that it shows.';
COMMENT ON COLUMN kfarm.shares.series_ids IS 'The series of the chart that it shows.';
COMMENT ON COLUMN kfarm.shares.branches IS 'The branches of that chart beside the main line, or * for all.';
COMMENT ON COLUMN kfarm.shares.created_at IS 'When it was made.';
COMMENT ON COLUMN kfarm.shares.expires_at IS 'When it stops working.';
