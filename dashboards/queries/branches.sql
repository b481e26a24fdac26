SELECT branch
FROM (SELECT run_id, project, suite, branch FROM runs ORDER BY run_id DESC LIMIT 5000) recent
WHERE project = @project AND suite = @suite AND branch IS NOT NULL
GROUP BY branch
ORDER BY max(run_id) DESC
LIMIT 30
