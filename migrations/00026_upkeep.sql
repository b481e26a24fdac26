-- +goose Up

-- Without these, deleting each result would read every step.
CREATE INDEX ON kfarm.change_points (result_id);
CREATE INDEX ON kfarm.change_points (good_result_id);
CREATE INDEX ON kfarm.change_points (bad_result_id);

ALTER TABLE kfarm.schedules ADD follows boolean NOT NULL DEFAULT false;
COMMENT ON COLUMN kfarm.schedules.follows IS 'Whether each run takes the newest commit of the request''s branch.';

CREATE TABLE kfarm.backfills (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project text NOT NULL,
    suite text NOT NULL,
    request jsonb NOT NULL,
    history text NOT NULL,
    waiting text NOT NULL DEFAULT '',
    stopped text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now(),
    advanced_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE INDEX open_backfills ON kfarm.backfills (id) WHERE finished_at IS NULL;
COMMENT ON TABLE kfarm.backfills IS 'Requests to measure a range of old commits.';
COMMENT ON COLUMN kfarm.backfills.id IS 'The backfill''s number.';
COMMENT ON COLUMN kfarm.backfills.project IS 'The project.';
COMMENT ON COLUMN kfarm.backfills.suite IS 'The suite''s name.';
COMMENT ON COLUMN kfarm.backfills.request IS 'What its runs share.';
COMMENT ON COLUMN kfarm.backfills.history IS 'Digest of the bundle with the files of all its commits.';
COMMENT ON COLUMN kfarm.backfills.waiting IS 'Why it has no run at present.';
COMMENT ON COLUMN kfarm.backfills.stopped IS 'Why it ended before its last commit.';
COMMENT ON COLUMN kfarm.backfills.created_at IS 'When it was submitted.';
COMMENT ON COLUMN kfarm.backfills.advanced_at IS 'When a commit last got its outcome.';
COMMENT ON COLUMN kfarm.backfills.finished_at IS 'When it ended.';

CREATE TABLE kfarm.backfill_commits (
    backfill_id bigint NOT NULL REFERENCES kfarm.backfills,
    turn integer NOT NULL CHECK (turn >= 0),
    position integer NOT NULL CHECK (position >= 0),
    sha text NOT NULL,
    branch text NOT NULL,
    run_id bigint UNIQUE REFERENCES kfarm.runs,
    outcome text CHECK (outcome IN ('present', 'measured', 'unbuilt', 'incorrect', 'predates', 'incomplete')),
    reason text NOT NULL DEFAULT '',
    PRIMARY KEY (backfill_id, turn)
);
COMMENT ON TABLE kfarm.backfill_commits IS 'The commits of each backfill.';
COMMENT ON COLUMN kfarm.backfill_commits.backfill_id IS 'The backfill.';
COMMENT ON COLUMN kfarm.backfill_commits.turn IS 'Order of measuring, from 0.';
COMMENT ON COLUMN kfarm.backfill_commits.position IS 'Its position in the history bundle, the oldest first.';
COMMENT ON COLUMN kfarm.backfill_commits.sha IS 'The commit.';
COMMENT ON COLUMN kfarm.backfill_commits.branch IS 'The branch to file it under, or empty.';
COMMENT ON COLUMN kfarm.backfill_commits.run_id IS 'Its run, if it needed one.';
COMMENT ON COLUMN kfarm.backfill_commits.outcome IS 'What became of it, once that is known.';
COMMENT ON COLUMN kfarm.backfill_commits.reason IS 'The first failure, if any.';
