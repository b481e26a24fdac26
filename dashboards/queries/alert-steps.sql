SELECT project, suite, name, variant, dtype, backend, machine, settings,
  figure, unit, before_value, after_value, change_pct, result_id
FROM change_points
WHERE alert_id = @alert::bigint
ORDER BY change_pct DESC
LIMIT 1000
