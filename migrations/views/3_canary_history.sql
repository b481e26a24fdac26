CREATE OR REPLACE VIEW public.canary_history AS
SELECT c.measured_at, m.name AS machine, c.backend, c.grade, c.seconds::float8 AS seconds, c.usual_seconds::float8 AS usual_seconds, c.machine_id
FROM kfarm.canaries c
JOIN kfarm.machines m ON m.id = c.machine_id;

COMMENT ON VIEW public.canary_history IS 'Readings of the fixed kernel that tells whether a machine has changed.';
CALL kfarm.inherit_comments('public.canary_history');
COMMENT ON COLUMN public.canary_history.measured_at IS 'When.';
COMMENT ON COLUMN public.canary_history.backend IS 'The back end.';
COMMENT ON COLUMN public.canary_history.grade IS 'good, unsure, slow, failed or wrong.';
COMMENT ON COLUMN public.canary_history.seconds IS 'The fastest sample.';
COMMENT ON COLUMN public.canary_history.usual_seconds IS 'What it was compared with.';
COMMENT ON COLUMN public.canary_history.machine_id IS 'Stays the same across restarts and renames.';
