CREATE OR REPLACE VIEW public.machine_events AS
SELECT
    e.changed_at,
    m.name AS machine,
    e.old_state,
    e.new_state,
    e.reason,
    e.id AS event_id
FROM kfarm.machine_events e
JOIN kfarm.machines m ON m.id = e.machine_id;

COMMENT ON VIEW public.machine_events IS 'Every change of a machine''s state or warning.';
CALL kfarm.inherit_comments('public.machine_events');
COMMENT ON COLUMN public.machine_events.changed_at IS 'When.';
COMMENT ON COLUMN public.machine_events.old_state IS 'State before.';
COMMENT ON COLUMN public.machine_events.new_state IS 'State after.';
COMMENT ON COLUMN public.machine_events.reason IS 'Why, or the warning on an online machine.';
COMMENT ON COLUMN public.machine_events.event_id IS 'Order of the changes.';
