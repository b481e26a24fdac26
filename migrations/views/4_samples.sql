CREATE OR REPLACE VIEW public.samples AS
SELECT
    result_id, sample.position::integer AS sample, sample.seconds, batch,
    commit_time, measured_at, project, branch, commit_sha, run_id, machine, chip, backend, suite, name, variant, dtype, series_id
FROM public.all_results, unnest(samples) WITH ORDINALITY AS sample (seconds, position)
WHERE status = 'ok' AND NOT emulated AND NOT excluded;

COMMENT ON VIEW public.samples IS 'Each timed sample of the results in tflops_history.';
CALL kfarm.inherit_comments('public.samples');
COMMENT ON COLUMN public.samples.sample IS 'Its position in the result, from 1.';
COMMENT ON COLUMN public.samples.seconds IS 'Time of one iteration in this sample.';
