SELECT project, suite, name, dtype, rank, chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak, flops, bytes,
  settings, cycles, figure, value, unit, better, commit_sha, commit_time, branch, dirty, mainline, measured_at, result_id,
  mainline AND commit_time < (
    SELECT max(commit_time) FROM runs WHERE project = @project AND suite = @suite AND mainline AND excluded_at IS NULL AND state = 'finished') AS behind
FROM leaderboard
WHERE project = @project AND suite = @suite
  AND (@words = '' OR name || ' ' || dtype ILIKE ALL (string_to_array(@words, ' ')))
ORDER BY name, dtype, rank
LIMIT 1000
