SELECT r.*,
  (SELECT pct_of_peak FROM tflops_history h WHERE h.result_id = r.result_id) AS pct_of_peak,
  (SELECT log FROM run_jobs j WHERE j.run_id = r.run_id AND j.machine = r.machine AND r.result_id = ANY (j.result_ids)) AS log
FROM all_results r
WHERE r.result_id = @result::bigint
