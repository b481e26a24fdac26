-- Each series has so many results of the main line, and so many of the branches beside it. Branches are a line each.
SELECT h.*, c.subject, c.author
FROM unnest(string_to_array(@series, ',')::bigint[]) id, unnest(string_to_array(@mainline, ',')::boolean[]) is_main, LATERAL (
  SELECT series_id, project, machine, branch, mainline, commit_sha, dirty, commit_time, measured_at,
    tflops, gbps, seconds, cycles, pct_of_peak, spread, max_error,
    (SELECT build_seconds FROM all_results r WHERE r.result_id = t.result_id), (SELECT facts FROM all_results r WHERE r.result_id = t.result_id),
    os, driver, toolchain, version, NOT trusted AS doubtful, result_id
  FROM tflops_history t
  WHERE series_id = id AND mainline = is_main
    AND (@branches = '' OR (is_main OR branch = ANY (string_to_array(@branches, chr(10)))))
    AND (@until = '' OR commit_time <= (SELECT commit_time FROM all_results WHERE result_id = nullif(@until, '')::bigint))
  ORDER BY commit_time DESC, measured_at DESC
  LIMIT least(@limit::integer, 4000)
) h
LEFT JOIN commits c USING (project, commit_sha)
ORDER BY h.commit_time, h.measured_at, h.result_id
