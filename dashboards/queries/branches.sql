-- The branches of a suite besides the main line, the latest first.
SELECT branch
FROM runs
WHERE project = @project AND suite = @suite AND branch IS NOT NULL AND NOT mainline
GROUP BY branch
ORDER BY max(run_id) DESC
