CREATE OR REPLACE VIEW public.correctness_history AS
SELECT
    commit_time, measured_at, project, branch, commit_sha, dirty, mainline, run_id, machine, chip, backend, suite, name, variant, dtype,
    status = 'ok' AS correct, status, reason, max_error, worst_row_error, emulated, seed, series_id, result_id
FROM public.all_results
WHERE status IN ('ok', 'incorrect', 'crashed', 'timeout') AND NOT excluded;

COMMENT ON VIEW public.correctness_history IS 'Every right or wrong answer, crash and time-out, emulated ones too, but for those of excluded runs.';
CALL kfarm.inherit_comments('public.correctness_history');
COMMENT ON COLUMN public.correctness_history.correct IS 'Whether the status is ok.';
COMMENT ON COLUMN public.correctness_history.status IS 'ok, incorrect, crashed or timeout.';
