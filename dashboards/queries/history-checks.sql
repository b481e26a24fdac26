-- Like history.sql, for all right answers, with a time or without.
SELECT h.*, c.subject, c.author
FROM unnest(string_to_array(@series, ',')::bigint[]) id, unnest(string_to_array(@mainline, ',')::boolean[]) is_main, LATERAL (
  SELECT series_id, project, machine, branch, mainline, commit_sha, dirty, commit_time, measured_at,
    tflops, gbps, seconds, cycles, (SELECT pct_of_peak FROM tflops_history t WHERE t.result_id = r.result_id), spread, max_error, build_seconds, facts,
    conditions->>'os' AS os, conditions->>'driver' AS driver, toolchain, version, NOT trusted AS doubtful, result_id
  FROM all_results r
  WHERE series_id = id AND mainline = is_main AND status = 'ok' AND NOT emulated AND NOT excluded
    AND (@branches = '' OR (is_main OR branch = ANY (string_to_array(@branches, chr(10)))))
    AND (@until = '' OR commit_time <= (SELECT commit_time FROM all_results WHERE result_id = nullif(@until, '')::bigint))
  ORDER BY commit_time DESC, measured_at DESC
  LIMIT least(@limit::integer, 4000)
) h
LEFT JOIN commits c USING (project, commit_sha)
ORDER BY h.commit_time, h.measured_at, h.result_id
