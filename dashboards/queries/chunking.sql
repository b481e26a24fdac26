-- Editing a case starts a new series, which replaces the old one. Other settings stand in only where the defaults have not run.
SELECT DISTINCT ON (backend, project, suite, name, variant, dtype)
  project, suite, backend, chip, variant, dtype, op, params, status, seconds, tflops,
  twin->>'variant' AS twin, twin->'seconds' AS twin_seconds, twin->'max_abs_diff' AS twin_difference,
  commit_sha, commit_time, branch, dirty, mainline, result_id
FROM mainline_results
WHERE current AND machine = @machine AND op LIKE 'attention-%'
  AND suite = ANY (ARRAY(SELECT suite FROM series WHERE machine = @machine AND (params->'q_chunks' > '1' OR params->'kv_chunks' > '1')))
ORDER BY backend, project, suite, name, variant, dtype, settings NULLS FIRST, mainline DESC, commit_time DESC, result_id DESC
LIMIT 2000
