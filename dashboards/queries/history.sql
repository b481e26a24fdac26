-- The series share 4,000 points.
WITH chosen AS (
  SELECT series_id
  FROM latest_results
  WHERE project = @project AND suite = @suite AND name = @name
    AND (@variant = '' OR variant = @variant)
    AND (@dtype = '' OR dtype = @dtype)
    AND (@backend = '' OR backend = @backend)
    AND (@series = '' OR series_id = ANY (string_to_array(@series, ',')::bigint[]))
  ORDER BY series_id
  LIMIT 8
)
SELECT s.series_id, h.*
FROM chosen s, LATERAL (
  SELECT machine, commit_sha, dirty, commit_time, measured_at, tflops, gbps, seconds, cycles, pct_of_peak,
    os, driver, toolchain, version, NOT trusted AS doubtful, result_id
  FROM tflops_history
  WHERE series_id = s.series_id
    AND (@mainline = '' OR mainline)
    AND (@branch = '' OR branch = @branch)
  ORDER BY commit_time DESC, measured_at DESC
  LIMIT least(@limit::integer, 4000 / (SELECT count(*) FROM chosen))
) h
ORDER BY h.commit_time, h.measured_at, h.result_id
