SELECT job_id, machine, name, variant, dtype, backend, octet_length(log) AS bytes,
  CASE WHEN state <> 'done' THEN md5(log) END AS live
FROM run_jobs
WHERE run_id = @run::bigint AND octet_length(log) > 0
  AND (@search = '' OR strpos(lower(concat_ws(' ', machine, name, variant, dtype, backend)), lower(@search)) > 0)
ORDER BY job_id
LIMIT 200
