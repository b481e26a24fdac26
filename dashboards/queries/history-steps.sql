SELECT series_id, result_id, figure, unit, before_value, after_value, change_pct, cause, state, alert_id,
  commit_sha, commit_time, good_commit, bad_commit, good_result_id, bad_result_id
FROM change_points
WHERE series_id = ANY (string_to_array(@series, ',')::bigint[])
ORDER BY commit_time DESC
