SELECT measured_at, project, suite, name, variant, dtype, backend, status, value, unit, suspect, conditions, result_id
FROM latest_results
WHERE machine = @machine
ORDER BY measured_at DESC
LIMIT 15
