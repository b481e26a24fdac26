-- +goose Up

CREATE TABLE kfarm.schedules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE CHECK (name <> ''),
    key text NOT NULL UNIQUE,
    cron text CHECK (cron <> ''),
    time_zone text CHECK ((time_zone IS NULL) = (cron IS NULL)),
    every_seconds kfarm.positive CHECK ((every_seconds IS NULL) <> (cron IS NULL)),
    suite text NOT NULL,
    request jsonb NOT NULL,
    paused boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE kfarm.schedules IS 'Recurring runs. Temporal only keeps the time, and is brought in step with these rows.';
COMMENT ON COLUMN kfarm.schedules.id IS 'The schedule''s number.';
COMMENT ON COLUMN kfarm.schedules.name IS 'What users call it.';
COMMENT ON COLUMN kfarm.schedules.key IS 'Its name in Temporal. It is random, because a restored backup hands out numbers again.';
COMMENT ON COLUMN kfarm.schedules.cron IS 'When it fires, by the calendar.';
COMMENT ON COLUMN kfarm.schedules.time_zone IS 'The zone that cron is read in.';
COMMENT ON COLUMN kfarm.schedules.every_seconds IS 'When it fires, by an interval.';
COMMENT ON COLUMN kfarm.schedules.suite IS 'The suite''s name.';
COMMENT ON COLUMN kfarm.schedules.request IS 'The request for each run, before defaults such as a new seed.';
COMMENT ON COLUMN kfarm.schedules.paused IS 'Whether it fires only when triggered.';
COMMENT ON COLUMN kfarm.schedules.created_at IS 'When it was made or last replaced.';

CREATE TABLE kfarm.firings (
    schedule_id bigint NOT NULL REFERENCES kfarm.schedules ON DELETE CASCADE,
    due_at timestamptz NOT NULL,
    triggered boolean NOT NULL,
    run_id bigint UNIQUE REFERENCES kfarm.runs,
    skipped text CHECK ((skipped IS NULL) <> (run_id IS NULL)),
    PRIMARY KEY (schedule_id, due_at)
);
CREATE INDEX ON kfarm.firings (schedule_id, run_id) WHERE run_id IS NOT NULL;
COMMENT ON TABLE kfarm.firings IS 'The times at which schedules fired.';
COMMENT ON COLUMN kfarm.firings.schedule_id IS 'The schedule.';
COMMENT ON COLUMN kfarm.firings.due_at IS 'When it was due, which is what makes a firing happen only once.';
COMMENT ON COLUMN kfarm.firings.triggered IS 'Whether a person asked for it.';
COMMENT ON COLUMN kfarm.firings.run_id IS 'The run that it made.';
COMMENT ON COLUMN kfarm.firings.skipped IS 'Why it made none.';

CREATE VIEW public.firings AS
SELECT s.name AS schedule, f.due_at, f.triggered, f.run_id, r.verdict, f.skipped
FROM kfarm.firings f JOIN kfarm.schedules s ON s.id = f.schedule_id LEFT JOIN kfarm.runs r ON r.id = f.run_id;
COMMENT ON VIEW public.firings IS 'Each time that a schedule fired, with its run.';
COMMENT ON COLUMN public.firings.schedule IS 'The schedule''s name.';
COMMENT ON COLUMN public.firings.due_at IS 'When it was due.';
COMMENT ON COLUMN public.firings.triggered IS 'Whether a person asked for it.';
COMMENT ON COLUMN public.firings.run_id IS 'The run that it made.';
COMMENT ON COLUMN public.firings.verdict IS 'The run''s verdict, once it has ended.';
COMMENT ON COLUMN public.firings.skipped IS 'Why it made no run. Such rows are kept for 30 days.';

CREATE TABLE kfarm.bisections (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    project text NOT NULL,
    suite text NOT NULL,
    request jsonb NOT NULL,
    commits jsonb NOT NULL CHECK (jsonb_array_length(commits) >= 2),
    history text NOT NULL,
    bundles jsonb NOT NULL DEFAULT '{}',
    case_glob text NOT NULL CHECK (case_glob <> ''),
    subject jsonb,
    conclusion jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz CHECK ((finished_at IS NULL) = (conclusion IS NULL))
);
CREATE INDEX open_bisections ON kfarm.bisections (id) WHERE finished_at IS NULL;
COMMENT ON TABLE kfarm.bisections IS 'Searches for the commit that changed a benchmark.';
COMMENT ON COLUMN kfarm.bisections.id IS 'The bisection''s number.';
COMMENT ON COLUMN kfarm.bisections.key IS 'Its workflow''s name. It is random, because a restored backup hands out numbers again.';
COMMENT ON COLUMN kfarm.bisections.machine_id IS 'The one machine that makes every comparison.';
COMMENT ON COLUMN kfarm.bisections.project IS 'The project.';
COMMENT ON COLUMN kfarm.bisections.suite IS 'The suite''s name.';
COMMENT ON COLUMN kfarm.bisections.request IS 'What the runs of its steps share.';
COMMENT ON COLUMN kfarm.bisections.commits IS 'The line of commits, from the good one to the bad one.';
COMMENT ON COLUMN kfarm.bisections.history IS 'The bundle that holds the files of all of them.';
COMMENT ON COLUMN kfarm.bisections.bundles IS 'The bundles made from it so far, by the commit''s position.';
COMMENT ON COLUMN kfarm.bisections.case_glob IS 'The names of the results that it may follow.';
COMMENT ON COLUMN kfarm.bisections.subject IS 'The result that it follows, once the first comparison has chosen.';
COMMENT ON COLUMN kfarm.bisections.conclusion IS 'How it ended.';
COMMENT ON COLUMN kfarm.bisections.created_at IS 'When it was submitted.';
COMMENT ON COLUMN kfarm.bisections.finished_at IS 'When it ended.';

CREATE TABLE kfarm.bisection_steps (
    bisection_id bigint NOT NULL REFERENCES kfarm.bisections,
    position integer NOT NULL CHECK (position >= 0),
    phase text NOT NULL CHECK (phase IN ('confirm', 'halve', 'verify')),
    base integer NOT NULL CHECK (base >= 0),
    head integer NOT NULL CHECK (head >= base),
    run_id bigint NOT NULL UNIQUE REFERENCES kfarm.runs,
    reading jsonb,
    PRIMARY KEY (bisection_id, position)
);
CREATE UNIQUE INDEX one_step_at_a_time ON kfarm.bisection_steps (bisection_id) WHERE reading IS NULL;
COMMENT ON TABLE kfarm.bisection_steps IS 'The comparisons of a bisection. They are all of its state.';
COMMENT ON COLUMN kfarm.bisection_steps.bisection_id IS 'The bisection.';
COMMENT ON COLUMN kfarm.bisection_steps.position IS 'Order within it, from 0.';
COMMENT ON COLUMN kfarm.bisection_steps.phase IS 'What the comparison is for.';
COMMENT ON COLUMN kfarm.bisection_steps.base IS 'Position of the older commit in the line.';
COMMENT ON COLUMN kfarm.bisection_steps.head IS 'Position of the newer one.';
COMMENT ON COLUMN kfarm.bisection_steps.run_id IS 'The run that compares them.';
COMMENT ON COLUMN kfarm.bisection_steps.reading IS 'What the run found, once it has ended.';
