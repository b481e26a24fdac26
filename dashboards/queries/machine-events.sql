SELECT changed_at, old_state, new_state, reason
FROM machine_events
WHERE machine = @machine
ORDER BY event_id DESC
LIMIT 50
