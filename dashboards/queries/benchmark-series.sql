SELECT series_id, variant, dtype, backend, machine, chip, status, reason, mainline, settings, seconds, result_id
FROM mainline_results
WHERE project = @project AND suite = @suite AND name = @name
ORDER BY machine, backend, variant, dtype, settings NULLS FIRST, commit_time DESC
LIMIT 4000
