SELECT run_id, created_at, finished_at, project, suite, branch, commit_sha, dirty, state, verdict, planned_jobs, finished_jobs, notes, excluded_reason
FROM runs
WHERE true
  AND (@before = '' OR run_id < nullif(@before, '')::bigint)
  AND (@search = '' OR strpos(lower(concat_ws(' ', project, suite, branch, commit_sha, state, verdict)), lower(@search)) > 0)
ORDER BY run_id DESC
LIMIT least(@limit::integer, 200)
