CREATE OR REPLACE VIEW public.firings AS
SELECT s.name AS schedule, f.due_at, f.triggered, f.run_id, r.verdict, f.skipped
FROM kfarm.firings f JOIN kfarm.schedules s ON s.id = f.schedule_id LEFT JOIN kfarm.runs r ON r.id = f.run_id;

COMMENT ON VIEW public.firings IS 'Each time that a schedule fired, with its run.';
COMMENT ON COLUMN public.firings.schedule IS 'The schedule''s name.';
COMMENT ON COLUMN public.firings.due_at IS 'When it was due.';
COMMENT ON COLUMN public.firings.triggered IS 'Whether a person asked for it.';
COMMENT ON COLUMN public.firings.run_id IS 'The run that it made.';
COMMENT ON COLUMN public.firings.verdict IS 'The run''s verdict, once it has ended.';
COMMENT ON COLUMN public.firings.skipped IS 'Why it made no run. Such rows are kept for 30 days.';
