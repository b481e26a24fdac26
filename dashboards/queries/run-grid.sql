-- Failures and running jobs come first, so that the limit never hides them.
WITH job AS MATERIALIZED (
  SELECT job_id, machine, name, variant, dtype, backend, state, waiting_for, result_ids FROM run_jobs WHERE run_id = @run::bigint
)
SELECT *
FROM (
  SELECT machine, name, variant, dtype, backend, status, coalesce(reason, regression) AS reason, regression IS NOT NULL AS regressed,
    figure, value, unit, tflops, gbps, max_error, emulated, throttled OR suspect AS doubtful, result_id, job_id, reproduce
  FROM all_results
  LEFT JOIN (SELECT job_id, unnest(result_ids) AS result_id FROM job) own USING (result_id)
  WHERE run_id = @run::bigint
  UNION ALL
  SELECT machine, name, variant, dtype, backend, state, waiting_for, false, NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, job_id, NULL
  FROM job
  WHERE state <> 'done'
) cell
WHERE true
  AND (@words = '' OR concat_ws(' ', machine, name, variant, dtype, backend, CASE WHEN regressed THEN 'regressed slower' ELSE status END) ILIKE ALL (string_to_array(@words, ' ')))
ORDER BY status IN ('ok', 'queued', 'waiting', 'unsupported') AND NOT regressed, result_id, job_id
LIMIT 4000
