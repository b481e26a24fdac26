-- Editing a case starts a new series, which replaces the old one. Other settings stand in only where the defaults have not run.
SELECT DISTINCT ON (machine, backend, project, suite, name)
  project, suite, machine, backend, chip, name, op, status, seconds, gbps, pct_of_peak,
  (params->>'layers')::integer AS layers, (params->>'context')::integer AS context,
  commit_sha, commit_time, branch, dirty, mainline, result_id
FROM mainline_results
WHERE current AND op LIKE 'decode-%' AND variant = @variant
ORDER BY machine, backend, project, suite, name, settings NULLS FIRST, mainline DESC, commit_time DESC, result_id DESC
LIMIT 4000
