SELECT r.*, h.pct_of_peak,
  (SELECT log FROM run_jobs j WHERE j.run_id = r.run_id AND r.result_id = ANY (j.result_ids) AND j.machine = r.machine AND octet_length(j.log) > 0) AS log
FROM all_results r
LEFT JOIN tflops_history h USING (result_id)
WHERE r.result_id = @result::bigint
