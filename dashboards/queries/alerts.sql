SELECT a.alert_id, a.state, a.commit_time, a.project, a.branch, a.commit_sha, a.good_commit, a.bad_commit, a.slower, a.faster,
  a.machine, a.suite, a.name, a.variant, s.dtype, s.backend, a.figure, a.unit, a.before_value, a.after_value, a.change_pct,
  a.cause, a.reason, a.bisect_command, a.acknowledged_at, a.acknowledged_by, a.note, a.total
FROM (
  SELECT *, count(*) OVER () AS total
  FROM alerts
  WHERE true
    AND (@alert = '' OR alert_id = nullif(@alert, '')::bigint)
    AND (@state = '' OR state = @state)
    AND (@search = '' OR strpos(lower(concat_ws(' ', project, suite, name, machine, branch, commit_sha, cause)), lower(@search)) > 0)
  ORDER BY commit_time DESC, alert_id DESC
  LIMIT least(@limit::integer, 200)
) a
JOIN series s USING (series_id)
ORDER BY a.commit_time DESC, a.alert_id DESC
