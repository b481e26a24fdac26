SELECT project, suite, name, dtype, rank, chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak, flops, bytes,
  settings, cycles, figure, value, unit, better, result_id
FROM leaderboard
WHERE project = @project AND suite = @suite
  AND (@search = '' OR strpos(lower(name || ' ' || dtype), lower(@search)) > 0)
ORDER BY name, dtype, rank
LIMIT 1000
