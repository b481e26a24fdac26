SELECT project, suite, name, variant, dtype, backend, machine, before_seconds, after_seconds, result_id
FROM change_points
WHERE alert_id = @alert::bigint
ORDER BY change_pct DESC
LIMIT 1000
