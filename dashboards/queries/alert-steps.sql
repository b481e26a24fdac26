SELECT project, suite, name, variant, dtype, backend, machine, settings,
  figure, unit, before_value, after_value, change_pct, good_commit, bad_commit, result_id
FROM change_points
WHERE alert_id = @alert::bigint
ORDER BY change_pct > 0 DESC, abs(ln(1 + greatest(change_pct, -99.9) / 100)) DESC, change_point_id
LIMIT 1000
