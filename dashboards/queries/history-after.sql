-- A result, and those that follow it on its branch.
SELECT later.*
FROM all_results r, LATERAL (
  SELECT series_id, branch, mainline, result_id, commit_time, measured_at
  FROM correctness_history
  WHERE series_id = r.series_id AND branch IS NOT DISTINCT FROM r.branch AND (commit_time, measured_at) >= (r.commit_time, r.measured_at)
  ORDER BY commit_time, measured_at
  LIMIT least(@limit::integer, 4000)
) later
WHERE r.result_id = @result::bigint AND (r.project, r.suite, r.name) = (@project, @suite, @name)
ORDER BY later.commit_time, later.measured_at
