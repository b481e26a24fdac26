-- +goose Up
ALTER TABLE kfarm.runs ADD COLUMN tuning boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT tunings_stay_out_of_history CHECK (NOT tuning OR result_count = 0 AND commit_sha IS NULL AND branch IS NULL),
    -- A tuning's verdict follows from its tasks.
    DROP CONSTRAINT ended_runs_have_verdicts,
    ADD CONSTRAINT ended_runs_have_verdicts CHECK (
        (state IN ('finished', 'cancelled')) = (finished_at IS NOT NULL) AND (verdict IS NULL) = (finished_at IS NULL OR tuning));
CREATE INDEX tunings ON kfarm.runs (id) WHERE tuning;
CREATE INDEX runs_of_a_suite ON kfarm.runs (project, suite, mainline, commit_time) WHERE NOT tuning AND excluded_at IS NULL;
COMMENT ON COLUMN kfarm.runs.tuning IS 'Whether it is a tuning, which has lanes as a run does, and trials in place of results.';

CREATE TABLE kfarm.tuning_tasks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint NOT NULL REFERENCES kfarm.runs,
    project text NOT NULL,
    op text NOT NULL,
    variant text NOT NULL,
    code text NOT NULL,
    machines uuid[] NOT NULL,
    task jsonb NOT NULL,
    summary jsonb NOT NULL,
    done boolean NOT NULL DEFAULT false
);
CREATE INDEX ON kfarm.tuning_tasks (run_id, id);
CREATE INDEX ON kfarm.tuning_tasks (project, op, variant, id);
COMMENT ON TABLE kfarm.tuning_tasks IS 'The tuning of one job on one chip.';
COMMENT ON COLUMN kfarm.tuning_tasks.id IS 'The task''s number, which is also its order in the tuning.';
COMMENT ON COLUMN kfarm.tuning_tasks.run_id IS 'The tuning.';
COMMENT ON COLUMN kfarm.tuning_tasks.project IS 'The project. Tasks of one project, operation and variant learn from each other.';
COMMENT ON COLUMN kfarm.tuning_tasks.op IS 'The operation.';
COMMENT ON COLUMN kfarm.tuning_tasks.variant IS 'The kernel.';
COMMENT ON COLUMN kfarm.tuning_tasks.code IS 'Hash of the job, its files and the chip. Tasks with the same one share their tries.';
COMMENT ON COLUMN kfarm.tuning_tasks.machines IS 'The machines that have the chip.';
COMMENT ON COLUMN kfarm.tuning_tasks.task IS 'The job, its space and the budget.';
COMMENT ON COLUMN kfarm.tuning_tasks.summary IS 'How far it has come, and its winner.';
COMMENT ON COLUMN kfarm.tuning_tasks.done IS 'Whether it is decided.';

CREATE TABLE kfarm.trials (
    task_id bigint NOT NULL REFERENCES kfarm.tuning_tasks,
    number integer NOT NULL CHECK (number > 0),
    job_id bigint UNIQUE REFERENCES kfarm.jobs ON DELETE CASCADE,
    trial jsonb NOT NULL,
    finished_at timestamptz CHECK ((finished_at IS NULL) <> (job_id IS NULL)),
    log text,
    PRIMARY KEY (task_id, number)
);
COMMENT ON TABLE kfarm.trials IS 'The tries, anchors, heats and finals of tunings.';
COMMENT ON COLUMN kfarm.trials.task_id IS 'The task.';
COMMENT ON COLUMN kfarm.trials.number IS 'Its order in the task.';
COMMENT ON COLUMN kfarm.trials.job_id IS 'Its job, while it is in flight. Deleting that puts the configuration back.';
COMMENT ON COLUMN kfarm.trials.trial IS 'The configuration, and what came of it.';
COMMENT ON COLUMN kfarm.trials.finished_at IS 'When it was stored.';
COMMENT ON COLUMN kfarm.trials.log IS 'The end of what a failed one printed.';
