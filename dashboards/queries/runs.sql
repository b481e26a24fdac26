-- By date, since an import's number says nothing of when it was measured.
SELECT run_id, created_at, finished_at, project, suite, branch, commit_sha, dirty, state, verdict, planned_jobs, finished_jobs, notes, excluded_reason
FROM runs
WHERE true
  AND (@before = '' OR (created_at, run_id) < (SELECT created_at, run_id FROM runs WHERE run_id = nullif(@before, '')::bigint))
  AND (@words = '' OR concat_ws(' ', '#' || run_id, project, '/', suite, branch, commit_sha, state, verdict, to_char(created_at, 'YYYY-MM-DD'),
    (SELECT concat_ws(' ', subject, author) FROM commits c WHERE (c.project, c.commit_sha) = (runs.project, runs.commit_sha)),
    CASE WHEN dirty THEN 'modified' END, CASE WHEN 'imported' = ANY (notes) THEN 'imported' END, CASE WHEN excluded_at IS NOT NULL THEN 'excluded' END
  ) ILIKE ALL (string_to_array(@words, ' ')))
ORDER BY created_at DESC, run_id DESC
LIMIT least(@limit::integer, 200)
