CREATE OR REPLACE VIEW public.alert_notes AS
SELECT alert_id, written_at, author, action, nullif(note, '') AS note, id AS note_id
FROM kfarm.alert_notes;

COMMENT ON VIEW public.alert_notes IS 'Every acknowledgement, reopening and note of an alert.';
COMMENT ON COLUMN public.alert_notes.alert_id IS 'The alert.';
COMMENT ON COLUMN public.alert_notes.written_at IS 'When.';
COMMENT ON COLUMN public.alert_notes.author IS 'The name of the token.';
COMMENT ON COLUMN public.alert_notes.action IS 'acknowledged, reopened, or noted if the state stayed as it was.';
COMMENT ON COLUMN public.alert_notes.note IS 'What was said, if anything.';
COMMENT ON COLUMN public.alert_notes.note_id IS 'Order of the notes.';
