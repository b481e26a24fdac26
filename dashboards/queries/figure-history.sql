-- The series share 4,000 points.
SELECT h.*
FROM unnest(string_to_array(@series, ',')::bigint[]) id, LATERAL (
  SELECT series_id, machine, commit_sha, dirty, commit_time, measured_at, value, os, driver, toolchain, version,
    NOT trusted AS doubtful, result_id
  FROM figure_history
  WHERE series_id = id AND figure = @figure AND unit = @unit
    AND (@mainline = '' OR mainline)
    AND (@branch = '' OR branch = @branch)
  ORDER BY commit_time DESC, measured_at DESC
  LIMIT least(@limit::integer, 4000 / greatest(1, cardinality(string_to_array(@series, ','))))
) h
ORDER BY h.commit_time, h.measured_at, h.result_id
