-- A step other than the leading one is named if it is what the words found.
SELECT a.alert_id, a.state, a.commit_time, a.project, a.branch, a.commit_sha, a.good_commit, a.bad_commit, a.slower, a.faster,
  a.machine, a.suite, a.name, a.variant, s.dtype, s.backend, a.figure, a.unit, a.before_value, a.after_value, a.change_pct,
  a.cause, a.reason, a.bisect_command, a.acknowledged_at, a.acknowledged_by, a.note, found.step AS found, count(*) OVER () AS total,
  (SELECT max(result_id) FROM change_points c WHERE (c.alert_id, c.series_id, c.figure) = (a.alert_id, a.series_id, a.figure)) AS result_id
FROM alerts a
JOIN series s USING (series_id)
LEFT JOIN LATERAL (
  SELECT true AS matches, step
  FROM (
    SELECT NULL AS step, NULL::float8 AS change_pct, concat_ws(' ', a.suite, a.name, a.variant, s.dtype, s.backend, a.machine, a.figure) AS about
    UNION ALL
    SELECT name || ' on ' || machine, change_pct, concat_ws(' ', suite, name, variant, dtype, backend, machine, figure, commit_sha)
    FROM change_points WHERE alert_id = a.alert_id
  ) steps
  WHERE @words <> '' AND concat_ws(' ', about, '#' || a.alert_id, a.state, a.project, a.branch, a.commit_sha, a.good_commit, a.bad_commit, a.cause,
    (SELECT concat_ws(' ', subject, author) FROM commits WHERE (project, commit_sha) = (a.project, a.commit_sha)),
    (SELECT string_agg(concat_ws(' ', author, note), ' ') FROM alert_notes WHERE alert_id = a.alert_id)) ILIKE ALL (string_to_array(@words, ' '))
  ORDER BY change_pct DESC NULLS FIRST
  LIMIT 1
) found ON true
WHERE true
  AND (@alert = '' OR a.alert_id = nullif(@alert, '')::bigint)
  AND (@state = '' OR a.state = @state)
  AND (@words = '' OR found.matches)
ORDER BY a.commit_time DESC, a.alert_id DESC
LIMIT least(@limit::integer, 200)
