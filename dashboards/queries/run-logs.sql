-- The words find a log wherever they find one of its job's cells in run-grid.sql.
SELECT job_id, machine, name, variant, dtype, backend, octet_length(log) AS bytes,
  CASE WHEN state <> 'done' THEN md5(log) END AS live
FROM run_jobs j
WHERE run_id = @run::bigint AND octet_length(log) > 0
  AND (@words = '' OR concat_ws(' ', machine, name, variant, dtype, backend, nullif(state, 'done')) ILIKE ALL (string_to_array(@words, ' ')) OR EXISTS (
    SELECT FROM all_results
    WHERE result_id = ANY (j.result_ids)
      AND concat_ws(' ', machine, name, variant, dtype, backend, CASE WHEN regression IS NULL THEN status ELSE 'regressed slower' END) ILIKE ALL (string_to_array(@words, ' '))))
ORDER BY job_id
LIMIT 200
