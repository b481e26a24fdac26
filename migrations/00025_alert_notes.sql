-- +goose Up
CREATE TABLE kfarm.alert_notes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    alert_id bigint NOT NULL REFERENCES kfarm.alerts ON DELETE CASCADE,
    written_at timestamptz NOT NULL,
    author text NOT NULL,
    action text NOT NULL CHECK (action IN ('acknowledged', 'reopened', 'noted')),
    note text NOT NULL
);
CREATE INDEX ON kfarm.alert_notes (alert_id, id);
COMMENT ON TABLE kfarm.alert_notes IS 'All that was said of an alert and done to it. Rows are only added.';
COMMENT ON COLUMN kfarm.alert_notes.id IS 'Order of the notes.';
COMMENT ON COLUMN kfarm.alert_notes.alert_id IS 'The alert.';
COMMENT ON COLUMN kfarm.alert_notes.written_at IS 'When.';
COMMENT ON COLUMN kfarm.alert_notes.author IS 'The name of the token.';
COMMENT ON COLUMN kfarm.alert_notes.action IS 'acknowledged, reopened, or noted if the state stayed as it was.';
COMMENT ON COLUMN kfarm.alert_notes.note IS 'What was said, or empty.';

INSERT INTO kfarm.alert_notes (alert_id, written_at, author, action, note)
SELECT id, acknowledged_at, acknowledged_by, 'acknowledged', note FROM kfarm.alerts WHERE acknowledged_at IS NOT NULL ORDER BY acknowledged_at, id;

-- Runs are listed by date, since an import's number says nothing of when it was measured.
CREATE INDEX runs_by_date ON kfarm.runs (created_at, id);
