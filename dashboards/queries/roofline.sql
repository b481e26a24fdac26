SELECT project, suite, name, dtype, chip, backend, variant, machine, flops / bytes AS intensity, tflops, pct_of_peak,
  commit_sha, commit_time, branch, dirty, mainline, result_id
FROM leaderboard
WHERE suite <> 'ceilings' AND flops > 0 AND bytes > 0 AND tflops > 0
  AND (@project = '' OR project = @project)
  AND (@suite = '' OR suite = @suite)
ORDER BY project, suite, name, dtype, rank
LIMIT 10000
