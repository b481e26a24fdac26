-- Failures and running jobs come first, so that the limit never hides them.
SELECT *
FROM (
  SELECT machine, name, variant, dtype, backend, status, coalesce(reason, regression) AS reason, regression IS NOT NULL AS regressed,
    figure, value, unit, tflops, gbps, max_error, emulated, throttled OR suspect AS doubtful, result_id, NULL::bigint AS job_id, reproduce
  FROM all_results
  WHERE run_id = @run::bigint
  UNION ALL
  SELECT machine, name, variant, dtype, backend, state, waiting_for, false, NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, job_id, NULL
  FROM run_jobs
  WHERE run_id = @run::bigint AND state <> 'done'
) cell
WHERE true
  AND (@search = '' OR strpos(lower(concat_ws(' ', machine, name, variant, dtype, backend, status)), lower(@search)) > 0)
ORDER BY status IN ('ok', 'queued', 'waiting', 'unsupported') AND NOT regressed, result_id, job_id
LIMIT 4000
