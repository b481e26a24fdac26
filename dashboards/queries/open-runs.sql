SELECT run_id, created_at, finished_at, project, suite, branch, commit_sha, dirty, state, verdict, planned_jobs, finished_jobs, notes, excluded_reason,
  count(*) OVER () AS total, count(*) FILTER (WHERE state = 'running') OVER () AS running
FROM runs
WHERE finished_at IS NULL
ORDER BY state <> 'running', run_id
LIMIT 20
