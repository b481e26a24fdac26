SELECT series_id, result_id, before_seconds, after_seconds, cause, state, alert_id
FROM change_points
WHERE series_id = ANY (string_to_array(@series, ',')::bigint[])
ORDER BY measured_at DESC
LIMIT 1000
