CREATE OR REPLACE VIEW public.machines AS
SELECT
    name AS machine,
    id AS machine_id,
    labels->>'chip' AS chip,
    state,
    state_since,
    reason,
    ailment,
    reserved_until,
    backends,
    labels,
    version,
    last_seen,
    health
FROM kfarm.machines;

COMMENT ON VIEW public.machines IS 'The fleet as it is now.';
CALL kfarm.inherit_comments('public.machines');
COMMENT ON COLUMN public.machines.machine_id IS 'Stays the same across restarts and renames.';
COMMENT ON COLUMN public.machines.chip IS 'The hardware class.';
COMMENT ON COLUMN public.machines.state IS 'online, offline, quarantined, stopped, drained, reserved or retired.';
COMMENT ON COLUMN public.machines.state_since IS 'When the state last changed.';
COMMENT ON COLUMN public.machines.reason IS 'Why the machine is not online.';
COMMENT ON COLUMN public.machines.ailment IS 'What is wrong with its canary now.';
COMMENT ON COLUMN public.machines.reserved_until IS 'End of the reservation.';
COMMENT ON COLUMN public.machines.backends IS 'Back ends that have found a device, and so are expected to.';
COMMENT ON COLUMN public.machines.labels IS 'Discovered and given labels.';
COMMENT ON COLUMN public.machines.version IS 'Version of the worker.';
COMMENT ON COLUMN public.machines.last_seen IS 'Time of the last heartbeat.';
COMMENT ON COLUMN public.machines.health IS 'Load, thermal state and free disk in the last heartbeat.';
