CREATE OR REPLACE VIEW public.incidents AS
SELECT m.name AS machine, i.backend, i.reason, i.began_at, i.ended_at
FROM kfarm.incidents i
JOIN kfarm.machines m ON m.id = i.machine_id;

COMMENT ON VIEW public.incidents IS 'Spans in which a back end''s canary was slow or wrong.';
CALL kfarm.inherit_comments('public.incidents');
COMMENT ON COLUMN public.incidents.reason IS 'What the canary did.';
COMMENT ON COLUMN public.incidents.began_at IS 'The last reading before the trouble.';
COMMENT ON COLUMN public.incidents.ended_at IS 'When it recovered. Null while it lasts.';
