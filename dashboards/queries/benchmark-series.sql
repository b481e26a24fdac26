SELECT series_id, variant, dtype, backend, machine, chip, status, reason, mainline, seconds, result_id
FROM mainline_results
WHERE project = @project AND suite = @suite AND name = @name
ORDER BY machine, backend, variant, dtype, commit_time DESC
LIMIT 4000
