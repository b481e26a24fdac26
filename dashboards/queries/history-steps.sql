SELECT series_id, result_id, figure, unit, before_value, after_value, change_pct, cause, state, alert_id
FROM change_points
WHERE series_id = ANY (string_to_array(@series, ',')::bigint[])
ORDER BY measured_at DESC
LIMIT 1000
