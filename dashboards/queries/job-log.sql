SELECT log FROM run_jobs WHERE job_id = @job::bigint
