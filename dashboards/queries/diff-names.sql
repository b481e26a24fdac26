-- What a side of a diff can be named: branches, then recent commits, then machines.
WITH measured AS (
  SELECT * FROM runs
  WHERE project = @project AND NOT dirty AND excluded_at IS NULL
    AND (@suite = '' OR suite = @suite)
)
(SELECT branch AS name, 'branch' AS kind FROM measured WHERE branch IS NOT NULL GROUP BY branch ORDER BY max(run_id) DESC LIMIT 100)
UNION ALL
(SELECT commit_sha, 'commit' FROM measured WHERE commit_sha IS NOT NULL GROUP BY commit_sha ORDER BY max(commit_time) DESC LIMIT 100)
UNION ALL
(SELECT DISTINCT machine, 'machine' FROM series WHERE project = @project ORDER BY 1 LIMIT 1000)
