-- Editing a case starts a new series, which replaces the old one. Other settings stand in only where the defaults have not run.
SELECT DISTINCT ON (suite, name, backend, variant)
  project, suite, name, backend, variant, chip, op, params, status, seconds, flops, metrics->'crossover_flops' AS crossover_flops,
  conditions->'notes'->>'route' AS route, conditions->'notes'->>'route_reason' AS route_reason, measured_at,
  commit_sha, commit_time, branch, dirty, mainline, result_id
FROM mainline_results
WHERE current AND project = @project AND machine = @machine AND (op = 'matmul' OR op LIKE 'dispatch-%') AND dtype = 'f32' AND variant <> 'scalar'
ORDER BY suite, name, backend, variant, settings NULLS FIRST, mainline DESC, commit_time DESC, result_id DESC
LIMIT 2000
