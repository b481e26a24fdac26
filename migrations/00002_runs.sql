-- +goose Up

CREATE TABLE kfarm.runs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project text NOT NULL CHECK (project <> ''),
    suite text NOT NULL CHECK (suite <> ''),
    commit_sha text CHECK (commit_sha <> ''),
    branch text CHECK (branch <> ''),
    dirty boolean NOT NULL,
    seed bigint CHECK (seed > 0),
    priority integer NOT NULL CHECK (priority BETWEEN 1 AND 5),
    attended boolean NOT NULL,
    request jsonb NOT NULL,
    state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'finished', 'cancelled')),
    cancel_requested boolean NOT NULL DEFAULT false,
    verdict text CHECK (verdict IN ('pass', 'regressed', 'incorrect', 'incomplete', 'inconclusive')),
    notes text[] NOT NULL DEFAULT '{}',
    planned_jobs integer NOT NULL DEFAULT 0,
    finished_jobs integer NOT NULL DEFAULT 0 CHECK (finished_jobs BETWEEN 0 AND planned_jobs),
    result_count integer NOT NULL DEFAULT 0 CHECK (result_count >= finished_jobs),
    import_key bytea UNIQUE CHECK ((import_key IS NULL) <> (seed IS NULL)),
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    CONSTRAINT ended_runs_have_verdicts CHECK (
        (state IN ('finished', 'cancelled')) = (verdict IS NOT NULL) AND (verdict IS NULL) = (finished_at IS NULL)),
    CONSTRAINT ended_runs_account_for_every_job CHECK (verdict IS NULL OR finished_jobs = planned_jobs),
    CONSTRAINT no_pass_without_results CHECK (verdict <> 'pass' OR result_count > 0)
);
CREATE INDEX open_runs ON kfarm.runs (id) WHERE finished_at IS NULL;
COMMENT ON TABLE kfarm.runs IS 'A suite at a commit on a selection of machines.';
COMMENT ON COLUMN kfarm.runs.id IS 'The run''s number.';
COMMENT ON COLUMN kfarm.runs.project IS 'The project.';
COMMENT ON COLUMN kfarm.runs.suite IS 'The suite''s name.';
COMMENT ON COLUMN kfarm.runs.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN kfarm.runs.branch IS 'The branch, if known.';
COMMENT ON COLUMN kfarm.runs.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN kfarm.runs.seed IS 'Seed of all inputs.';
COMMENT ON COLUMN kfarm.runs.priority IS '1 is the most urgent.';
COMMENT ON COLUMN kfarm.runs.attended IS 'Whether an on-demand farm cancels it when its command has gone.';
COMMENT ON COLUMN kfarm.runs.request IS 'The whole request, with the suite''s text.';
COMMENT ON COLUMN kfarm.runs.state IS 'Where it stands.';
COMMENT ON COLUMN kfarm.runs.cancel_requested IS 'Kept here too, in case Temporal could not be told.';
COMMENT ON COLUMN kfarm.runs.verdict IS 'The judgement, once it has ended.';
COMMENT ON COLUMN kfarm.runs.notes IS 'Machines that were left out, and the like.';
COMMENT ON COLUMN kfarm.runs.planned_jobs IS 'Jobs on all machines.';
COMMENT ON COLUMN kfarm.runs.finished_jobs IS 'Jobs with an outcome.';
COMMENT ON COLUMN kfarm.runs.result_count IS 'Results so far. A command gives any number.';
COMMENT ON COLUMN kfarm.runs.import_key IS 'Hash of the project, suite, machine, commit, branch and date of an imported run, which has no jobs.';
COMMENT ON COLUMN kfarm.runs.created_at IS 'When it was submitted.';
COMMENT ON COLUMN kfarm.runs.finished_at IS 'When it ended.';

CREATE TABLE kfarm.lanes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint NOT NULL REFERENCES kfarm.runs,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    pool uuid[] NOT NULL CHECK (machine_id = ANY (pool)),
    waiting_since timestamptz,
    waiting_for text CHECK ((waiting_for IS NULL) = (waiting_since IS NULL)),
    finished_at timestamptz,
    UNIQUE (run_id, machine_id)
);
CREATE INDEX open_lanes ON kfarm.lanes (machine_id) WHERE finished_at IS NULL;
COMMENT ON TABLE kfarm.lanes IS 'The jobs of a run that one machine works through, one at a time.';
COMMENT ON COLUMN kfarm.lanes.id IS 'The lane''s number.';
COMMENT ON COLUMN kfarm.lanes.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.lanes.machine_id IS 'The machine that has the lane now.';
COMMENT ON COLUMN kfarm.lanes.pool IS 'The machines that may take it over.';
COMMENT ON COLUMN kfarm.lanes.waiting_since IS 'Since when no machine of the pool has been free to take it.';
COMMENT ON COLUMN kfarm.lanes.waiting_for IS 'Why not.';
COMMENT ON COLUMN kfarm.lanes.finished_at IS 'When its last job ended.';

CREATE TABLE kfarm.jobs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lane_id bigint NOT NULL REFERENCES kfarm.lanes,
    spec jsonb NOT NULL,
    machine_id uuid REFERENCES kfarm.machines,
    started_at timestamptz CHECK ((started_at IS NULL) = (machine_id IS NULL)),
    log text
);
CREATE INDEX ON kfarm.jobs (lane_id, id);
COMMENT ON TABLE kfarm.jobs IS 'One case and variant for one lane.';
COMMENT ON COLUMN kfarm.jobs.id IS 'The job''s number, which is also its order in the lane.';
COMMENT ON COLUMN kfarm.jobs.lane_id IS 'The lane.';
COMMENT ON COLUMN kfarm.jobs.spec IS 'What the runner is given.';
COMMENT ON COLUMN kfarm.jobs.machine_id IS 'The machine that it was last handed to.';
COMMENT ON COLUMN kfarm.jobs.started_at IS 'When.';
COMMENT ON COLUMN kfarm.jobs.log IS 'What the runner printed, capped.';

CREATE TABLE kfarm.series (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project text NOT NULL,
    suite text NOT NULL,
    name text NOT NULL CHECK (name <> ''),
    variant text NOT NULL,
    dtype text NOT NULL,
    backend text NOT NULL,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    timer text NOT NULL,
    definition text NOT NULL,
    op text NOT NULL,
    params jsonb NOT NULL,
    flops kfarm.positive,
    bytes kfarm.positive,
    UNIQUE (project, suite, name, variant, dtype, backend, machine_id, timer, definition)
);
COMMENT ON TABLE kfarm.series IS 'Results that can be compared over time. OS and driver versions are left out, so history survives an upgrade.';
COMMENT ON COLUMN kfarm.series.id IS 'The series'' number.';
COMMENT ON COLUMN kfarm.series.project IS 'The project.';
COMMENT ON COLUMN kfarm.series.suite IS 'The suite''s name.';
COMMENT ON COLUMN kfarm.series.name IS 'The result''s name.';
COMMENT ON COLUMN kfarm.series.variant IS 'The implementation.';
COMMENT ON COLUMN kfarm.series.dtype IS 'The data type.';
COMMENT ON COLUMN kfarm.series.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.series.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.series.timer IS 'The timer that the suite asks for.';
COMMENT ON COLUMN kfarm.series.definition IS 'Hash of the operation, its formula''s version and its parameters.';
COMMENT ON COLUMN kfarm.series.op IS 'The operation.';
COMMENT ON COLUMN kfarm.series.params IS 'Its parameters.';
COMMENT ON COLUMN kfarm.series.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN kfarm.series.bytes IS 'Bytes that one iteration must move.';

-- +goose StatementBegin
CREATE FUNCTION kfarm.series_of(run kfarm.runs, spec jsonb, machine uuid) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    found_id bigint;
BEGIN
    LOOP
        SELECT id INTO found_id FROM kfarm.series
        WHERE (project, suite, name, variant, dtype, backend, machine_id, timer, definition) =
            (run.project, run.suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition');
        IF FOUND THEN
            RETURN found_id;
        END IF;
        INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes)
        VALUES (run.project, run.suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition',
            spec->>'op', spec->'params', (spec->'work'->>'flops')::float8, (spec->'work'->>'bytes')::float8)
        ON CONFLICT DO NOTHING;
    END LOOP;
END $$;
-- +goose StatementEnd

CREATE TABLE kfarm.results (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint NOT NULL REFERENCES kfarm.runs,
    job_id bigint REFERENCES kfarm.jobs,
    part integer NOT NULL DEFAULT 0 CHECK (part >= 0),
    import_key bytea UNIQUE CHECK ((import_key IS NULL) <> (job_id IS NULL)),
    external boolean NOT NULL DEFAULT false,
    arrival integer NOT NULL CHECK (arrival > 0),
    series_id bigint NOT NULL REFERENCES kfarm.series,
    status text NOT NULL CHECK (status IN ('ok', 'incorrect', 'crashed', 'timeout', 'unsupported', 'lost', 'cancelled')),
    reason text CHECK (reason <> ''),
    fault text CHECK (fault IN ('no-device', 'transient', 'device-broken')),
    regression text CHECK (regression IS NULL OR status = 'ok'),
    seconds kfarm.positive,
    spread kfarm.non_negative,
    timer text CHECK (timer IN ('device', 'wall', 'cycles', 'harness')),
    stop text CHECK (stop IN ('stable', 'budget', 'slow')),
    batch integer CHECK (batch > 0),
    samples double precision[] CHECK (cardinality(samples) > 0 AND 0 < ALL (samples) AND 'Infinity' > ALL (samples)),
    wall_seconds kfarm.positive,
    device_seconds kfarm.positive,
    cycles kfarm.positive,
    flops kfarm.positive,
    bytes kfarm.positive,
    max_error kfarm.non_negative,
    worst_row_error kfarm.non_negative,
    twin jsonb,
    build_seconds kfarm.non_negative,
    metrics jsonb,
    metric_units jsonb,
    conditions jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(conditions) = 'object'),
    emulated boolean NOT NULL GENERATED ALWAYS AS (conditions @> '{"emulated": true}') STORED,
    suspect boolean NOT NULL DEFAULT false,
    measured_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (job_id, part),
    UNIQUE (run_id, arrival),
    CONSTRAINT kernels_have_one_result_and_one_formula CHECK (external OR (part = 0 AND num_nonnulls(flops, bytes, import_key) = 0)),
    CONSTRAINT no_time_without_a_right_answer CHECK (status = 'ok' OR num_nonnulls(seconds, wall_seconds, device_seconds, cycles) = 0),
    CONSTRAINT times_have_samples CHECK (external OR num_nonnulls(seconds, spread, timer, stop, batch, samples) IN (0, 6)),
    CONSTRAINT right_answers_were_checked CHECK (external OR status <> 'ok' OR max_error IS NOT NULL),
    CONSTRAINT failures_say_why CHECK (status = 'ok' OR reason IS NOT NULL),
    CONSTRAINT faults_leave_no_answer CHECK (fault IS NULL OR status IN ('unsupported', 'lost'))
);
CREATE INDEX ON kfarm.results (series_id, measured_at);
COMMENT ON TABLE kfarm.results IS 'The outcome of each job, and imported results.';
COMMENT ON COLUMN kfarm.results.id IS 'The result''s number.';
COMMENT ON COLUMN kfarm.results.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.results.job_id IS 'The job, which is one case on one machine in one run.';
COMMENT ON COLUMN kfarm.results.part IS 'Position among the results of a command, from 0.';
COMMENT ON COLUMN kfarm.results.import_key IS 'Hash of an imported result, so that importing it twice adds nothing.';
COMMENT ON COLUMN kfarm.results.external IS 'Whether it comes from a user''s own harness, which the farm has no reference for.';
COMMENT ON COLUMN kfarm.results.regression IS 'How it misses one of the suite''s thresholds.';
COMMENT ON COLUMN kfarm.results.flops IS 'Floating-point operations in one iteration of an external result.';
COMMENT ON COLUMN kfarm.results.bytes IS 'Bytes in one iteration of an external result.';
COMMENT ON COLUMN kfarm.results.metric_units IS 'Unit and direction of each metric that has them.';
COMMENT ON COLUMN kfarm.results.arrival IS 'Order of arrival within the run, from 1.';
COMMENT ON COLUMN kfarm.results.series_id IS 'What was measured, and where.';
COMMENT ON COLUMN kfarm.results.status IS 'How the job ended.';
COMMENT ON COLUMN kfarm.results.reason IS 'Why it is not ok.';
COMMENT ON COLUMN kfarm.results.fault IS 'Set where the machine is to blame.';
COMMENT ON COLUMN kfarm.results.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN kfarm.results.spread IS 'Interquartile range of the samples over their median.';
COMMENT ON COLUMN kfarm.results.timer IS 'The clock that seconds was read from.';
COMMENT ON COLUMN kfarm.results.stop IS 'Why sampling ended.';
COMMENT ON COLUMN kfarm.results.batch IS 'Iterations in each sample.';
COMMENT ON COLUMN kfarm.results.samples IS 'Seconds an iteration in each sample, in order.';
COMMENT ON COLUMN kfarm.results.wall_seconds IS 'Median by the wall clock.';
COMMENT ON COLUMN kfarm.results.device_seconds IS 'Median by the device''s clock.';
COMMENT ON COLUMN kfarm.results.cycles IS 'Median count of device cycles.';
COMMENT ON COLUMN kfarm.results.max_error IS 'Largest relative L2 error of any output.';
COMMENT ON COLUMN kfarm.results.worst_row_error IS 'Largest relative error of any row.';
COMMENT ON COLUMN kfarm.results.twin IS 'Difference from the twin variant, and its timing.';
COMMENT ON COLUMN kfarm.results.build_seconds IS 'Time spent compiling and loading the kernel.';
COMMENT ON COLUMN kfarm.results.metrics IS 'Further figures, by name.';
COMMENT ON COLUMN kfarm.results.conditions IS 'State of the machine during the measurement.';
COMMENT ON COLUMN kfarm.results.emulated IS 'Whether a stand-in ran it.';
COMMENT ON COLUMN kfarm.results.suspect IS 'Whether it falls in an incident of its machine.';
COMMENT ON COLUMN kfarm.results.measured_at IS 'When it was stored, straight after the measurement.';

CREATE TABLE kfarm.ceilings (
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    backend text NOT NULL,
    f32_flops kfarm.positive,
    f16_flops kfarm.positive,
    bytes_per_second kfarm.positive,
    PRIMARY KEY (machine_id, backend)
);
COMMENT ON TABLE kfarm.ceilings IS 'The best that the ceilings suite has measured on each device.';
COMMENT ON COLUMN kfarm.ceilings.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.ceilings.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.ceilings.f32_flops IS 'FLOP/s of the FMA units.';
COMMENT ON COLUMN kfarm.ceilings.f16_flops IS 'FLOP/s of the matrix units.';
COMMENT ON COLUMN kfarm.ceilings.bytes_per_second IS 'Read bandwidth.';
