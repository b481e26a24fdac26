CREATE OR REPLACE VIEW public.runs AS
SELECT
    id AS run_id, created_at, finished_at, project, suite, branch, commit_sha, dirty, state, verdict, priority, seed,
    planned_jobs, finished_jobs, notes, commit_time, mainline, excluded_at, excluded_reason,
    pull_request, superseded_by, gate, base_commit
FROM kfarm.runs WHERE NOT tuning;

COMMENT ON VIEW public.runs IS 'Every run.';
CALL kfarm.inherit_comments('public.runs');
COMMENT ON COLUMN public.runs.run_id IS 'The run''s number.';
COMMENT ON COLUMN public.runs.created_at IS 'When it was submitted.';
COMMENT ON COLUMN public.runs.finished_at IS 'When it ended.';
COMMENT ON COLUMN public.runs.state IS 'queued, running, finished or cancelled.';
COMMENT ON COLUMN public.runs.verdict IS 'The judgement, once it has ended.';
COMMENT ON COLUMN public.runs.priority IS '1 is the most urgent.';
COMMENT ON COLUMN public.runs.seed IS 'Seed of the inputs.';
COMMENT ON COLUMN public.runs.planned_jobs IS 'Jobs on all machines.';
COMMENT ON COLUMN public.runs.finished_jobs IS 'Jobs with an outcome.';
COMMENT ON COLUMN public.runs.notes IS 'Machines that were left out, and the like.';
COMMENT ON COLUMN public.runs.excluded_at IS 'When it was excluded from history.';
COMMENT ON COLUMN public.runs.excluded_reason IS 'Why it was excluded.';
COMMENT ON COLUMN public.runs.pull_request IS 'The pull or merge request that it measured.';
COMMENT ON COLUMN public.runs.superseded_by IS 'The newer run that cancelled it.';
COMMENT ON COLUMN public.runs.gate IS 'paired for compare and bisect, history for run --baseline, or self-test.';
COMMENT ON COLUMN public.runs.base_commit IS 'The base, or the fork point of a baseline.';
