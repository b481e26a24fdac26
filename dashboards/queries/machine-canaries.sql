SELECT measured_at, backend, grade, seconds, usual_seconds
FROM canary_history
WHERE machine_id = (SELECT machine_id FROM machines WHERE machine = @machine)
ORDER BY measured_at DESC
LIMIT 1000
