-- Like history.sql, for results without a right answer.
-- A command that fails as a whole leaves one result under its job's name, and none under those of its rows.
SELECT s.series_id, h.*, c.subject, c.author
FROM series s, unnest(string_to_array(@mainline, ',')::boolean[]) is_main, LATERAL (
  SELECT r.project, r.machine, branch, mainline, commit_sha, dirty, commit_time, measured_at, status, reason, r.series_id = s.series_id AS own, result_id
  FROM all_results r
  WHERE status <> 'ok' AND NOT emulated AND NOT excluded AND mainline = is_main
    AND r.series_id = ANY (s.series_id || ARRAY (
      SELECT series_id FROM series whole
      WHERE s.op = 'command' AND (whole.op, whole.project, whole.suite, whole.backend, whole.machine) = (s.op, s.project, s.suite, s.backend, s.machine)
        AND whole.name = ANY (ARRAY (
          SELECT array_to_string(parts[:n], '/') FROM string_to_array(s.name, '/') parts, generate_subscripts(parts, 1) n))
        AND whole.variant IN (s.variant, 'default') AND whole.dtype IN (s.dtype, 'none')
        AND (whole.name, whole.variant, whole.dtype) <> (s.name, s.variant, s.dtype)))
    AND (@branches = '' OR (is_main OR branch = ANY (string_to_array(@branches, chr(10)))))
    AND (@until = '' OR commit_time <= (SELECT commit_time FROM all_results WHERE result_id = nullif(@until, '')::bigint))
  ORDER BY commit_time DESC, measured_at DESC
  LIMIT least(@limit::integer, 4000)
) h
LEFT JOIN commits c USING (project, commit_sha)
WHERE s.series_id = ANY (string_to_array(@series, ',')::bigint[])
ORDER BY h.commit_time, h.measured_at, h.result_id
