SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA kfarm;
CREATE DOMAIN kfarm.non_negative AS double precision
	CONSTRAINT non_negative_check CHECK (((VALUE >= (0)::double precision) AND (VALUE < 'Infinity'::double precision)));
CREATE DOMAIN kfarm.positive AS double precision
	CONSTRAINT positive_check CHECK (((VALUE > (0)::double precision) AND (VALUE < 'Infinity'::double precision)));
CREATE FUNCTION kfarm.record_machine_event() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO kfarm.machine_events (machine_id, old_state, new_state, reason)
    VALUES (NEW.id, OLD.state, NEW.state, coalesce(NEW.reason, NEW.ailment));
    UPDATE kfarm.machines SET state_since = now() WHERE id = NEW.id AND OLD.state <> NEW.state;
    RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE kfarm.runs (
    id bigint NOT NULL,
    project text NOT NULL,
    suite text NOT NULL,
    commit_sha text,
    branch text,
    dirty boolean NOT NULL,
    seed bigint,
    priority integer NOT NULL,
    attended boolean NOT NULL,
    request jsonb NOT NULL,
    state text DEFAULT 'queued'::text NOT NULL,
    cancel_requested boolean DEFAULT false NOT NULL,
    verdict text,
    notes text[] DEFAULT '{}'::text[] NOT NULL,
    planned_jobs integer DEFAULT 0 NOT NULL,
    finished_jobs integer DEFAULT 0 NOT NULL,
    result_count integer DEFAULT 0 NOT NULL,
    import_key bytea,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT ended_runs_account_for_every_job CHECK (((verdict IS NULL) OR (finished_jobs = planned_jobs))),
    CONSTRAINT ended_runs_have_verdicts CHECK ((((state = ANY (ARRAY['finished'::text, 'cancelled'::text])) = (verdict IS NOT NULL)) AND ((verdict IS NULL) = (finished_at IS NULL)))),
    CONSTRAINT no_pass_without_results CHECK (((verdict <> 'pass'::text) OR (result_count > 0))),
    CONSTRAINT runs_branch_check CHECK ((branch <> ''::text)),
    CONSTRAINT runs_check CHECK (((finished_jobs >= 0) AND (finished_jobs <= planned_jobs))),
    CONSTRAINT runs_check1 CHECK ((result_count >= finished_jobs)),
    CONSTRAINT runs_check2 CHECK (((import_key IS NULL) <> (seed IS NULL))),
    CONSTRAINT runs_commit_sha_check CHECK ((commit_sha <> ''::text)),
    CONSTRAINT runs_priority_check CHECK (((priority >= 1) AND (priority <= 5))),
    CONSTRAINT runs_project_check CHECK ((project <> ''::text)),
    CONSTRAINT runs_seed_check CHECK ((seed > 0)),
    CONSTRAINT runs_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'finished'::text, 'cancelled'::text]))),
    CONSTRAINT runs_suite_check CHECK ((suite <> ''::text)),
    CONSTRAINT runs_verdict_check CHECK ((verdict = ANY (ARRAY['pass'::text, 'regressed'::text, 'incorrect'::text, 'incomplete'::text, 'inconclusive'::text])))
);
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
CREATE FUNCTION kfarm.series_of(run kfarm.runs, spec jsonb, machine uuid) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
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
CREATE TABLE kfarm.bundle_pieces (
    digest text NOT NULL,
    "position" integer NOT NULL,
    content bytea NOT NULL,
    CONSTRAINT bundle_pieces_position_check CHECK (("position" >= 0))
);
ALTER TABLE ONLY kfarm.bundle_pieces ALTER COLUMN content SET STORAGE EXTERNAL;
COMMENT ON TABLE kfarm.bundle_pieces IS 'The bytes of bundles, in pieces so that none is ever held whole in memory.';
COMMENT ON COLUMN kfarm.bundle_pieces.digest IS 'The bundle.';
COMMENT ON COLUMN kfarm.bundle_pieces."position" IS 'Order within it, from 0.';
COMMENT ON COLUMN kfarm.bundle_pieces.content IS 'The bytes.';
CREATE TABLE kfarm.bundles (
    digest text NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT bundles_digest_check CHECK ((digest ~ '^[0-9a-f]{64}$'::text))
);
COMMENT ON TABLE kfarm.bundles IS 'Archives of users'' files, on their way to workers.';
COMMENT ON COLUMN kfarm.bundles.digest IS 'SHA-256 of the archive.';
COMMENT ON COLUMN kfarm.bundles.used_at IS 'When a run last asked for it.';
CREATE TABLE kfarm.canaries (
    id bigint NOT NULL,
    machine_id uuid NOT NULL,
    backend text NOT NULL,
    attempt text NOT NULL,
    class text NOT NULL,
    seconds kfarm.positive,
    usual_seconds kfarm.positive,
    grade text NOT NULL,
    measured_at timestamp with time zone NOT NULL,
    CONSTRAINT canaries_grade_check CHECK ((grade = ANY (ARRAY['good'::text, 'unsure'::text, 'slow'::text, 'failed'::text, 'wrong'::text]))),
    CONSTRAINT no_time_without_a_right_answer CHECK (((seconds IS NULL) = (grade = ANY (ARRAY['failed'::text, 'wrong'::text]))))
);
COMMENT ON TABLE kfarm.canaries IS 'Readings of the fixed kernel that tells whether a machine has changed.';
COMMENT ON COLUMN kfarm.canaries.id IS 'Order of the readings.';
COMMENT ON COLUMN kfarm.canaries.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.canaries.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.canaries.attempt IS 'Names the execution, so that storing it twice adds nothing.';
COMMENT ON COLUMN kfarm.canaries.class IS 'Chip, code path, threads and kernel. Only readings of one class are compared.';
COMMENT ON COLUMN kfarm.canaries.seconds IS 'The fastest sample.';
COMMENT ON COLUMN kfarm.canaries.usual_seconds IS 'What it was compared with.';
COMMENT ON COLUMN kfarm.canaries.grade IS 'The judgement.';
COMMENT ON COLUMN kfarm.canaries.measured_at IS 'When.';
ALTER TABLE kfarm.canaries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.canaries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.ceilings (
    machine_id uuid NOT NULL,
    backend text NOT NULL,
    f32_flops kfarm.positive,
    f16_flops kfarm.positive,
    bytes_per_second kfarm.positive
);
COMMENT ON TABLE kfarm.ceilings IS 'The best that the ceilings suite has measured on each device.';
COMMENT ON COLUMN kfarm.ceilings.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.ceilings.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.ceilings.f32_flops IS 'FLOP/s of the FMA units.';
COMMENT ON COLUMN kfarm.ceilings.f16_flops IS 'FLOP/s of the matrix units.';
COMMENT ON COLUMN kfarm.ceilings.bytes_per_second IS 'Read bandwidth.';
CREATE TABLE kfarm.incidents (
    id bigint NOT NULL,
    machine_id uuid NOT NULL,
    backend text NOT NULL,
    reason text NOT NULL,
    began_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    CONSTRAINT incidents_check CHECK ((ended_at >= began_at))
);
COMMENT ON TABLE kfarm.incidents IS 'Spans in which a back end''s canary was slow or wrong.';
COMMENT ON COLUMN kfarm.incidents.id IS 'Order of the incidents.';
COMMENT ON COLUMN kfarm.incidents.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.incidents.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.incidents.reason IS 'What the canary did.';
COMMENT ON COLUMN kfarm.incidents.began_at IS 'The last reading before the trouble.';
COMMENT ON COLUMN kfarm.incidents.ended_at IS 'When it recovered.';
ALTER TABLE kfarm.incidents ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.incidents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.jobs (
    id bigint NOT NULL,
    lane_id bigint NOT NULL,
    spec jsonb NOT NULL,
    machine_id uuid,
    started_at timestamp with time zone,
    log text,
    CONSTRAINT jobs_check CHECK (((started_at IS NULL) = (machine_id IS NULL)))
);
COMMENT ON TABLE kfarm.jobs IS 'One case and variant for one lane.';
COMMENT ON COLUMN kfarm.jobs.id IS 'The job''s number, which is also its order in the lane.';
COMMENT ON COLUMN kfarm.jobs.lane_id IS 'The lane.';
COMMENT ON COLUMN kfarm.jobs.spec IS 'What the runner is given.';
COMMENT ON COLUMN kfarm.jobs.machine_id IS 'The machine that it was last handed to.';
COMMENT ON COLUMN kfarm.jobs.started_at IS 'When.';
COMMENT ON COLUMN kfarm.jobs.log IS 'What the runner printed, capped.';
ALTER TABLE kfarm.jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.lanes (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    machine_id uuid NOT NULL,
    pool uuid[] NOT NULL,
    waiting_since timestamp with time zone,
    waiting_for text,
    finished_at timestamp with time zone,
    CONSTRAINT lanes_check CHECK ((machine_id = ANY (pool))),
    CONSTRAINT lanes_check1 CHECK (((waiting_for IS NULL) = (waiting_since IS NULL)))
);
COMMENT ON TABLE kfarm.lanes IS 'The jobs of a run that one machine works through, one at a time.';
COMMENT ON COLUMN kfarm.lanes.id IS 'The lane''s number.';
COMMENT ON COLUMN kfarm.lanes.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.lanes.machine_id IS 'The machine that has the lane now.';
COMMENT ON COLUMN kfarm.lanes.pool IS 'The machines that may take it over.';
COMMENT ON COLUMN kfarm.lanes.waiting_since IS 'Since when no machine of the pool has been free to take it.';
COMMENT ON COLUMN kfarm.lanes.waiting_for IS 'Why not.';
COMMENT ON COLUMN kfarm.lanes.finished_at IS 'When its last job ended.';
ALTER TABLE kfarm.lanes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.lanes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.machine_events (
    id bigint NOT NULL,
    machine_id uuid NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    old_state text NOT NULL,
    new_state text NOT NULL,
    reason text
);
COMMENT ON TABLE kfarm.machine_events IS 'Every change of a machine''s state or warning.';
COMMENT ON COLUMN kfarm.machine_events.id IS 'Order of the changes.';
COMMENT ON COLUMN kfarm.machine_events.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.machine_events.changed_at IS 'When.';
COMMENT ON COLUMN kfarm.machine_events.old_state IS 'State before.';
COMMENT ON COLUMN kfarm.machine_events.new_state IS 'State after.';
COMMENT ON COLUMN kfarm.machine_events.reason IS 'Why, or the warning on an online machine.';
ALTER TABLE kfarm.machine_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.machine_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.machines (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    labels jsonb DEFAULT '{}'::jsonb NOT NULL,
    backends text[] DEFAULT '{}'::text[] NOT NULL,
    devices jsonb DEFAULT '[]'::jsonb NOT NULL,
    version text DEFAULT ''::text NOT NULL,
    protocol integer NOT NULL,
    host_id text DEFAULT ''::text NOT NULL,
    health jsonb DEFAULT '{}'::jsonb NOT NULL,
    last_seen timestamp with time zone,
    presence text DEFAULT 'stopped'::text NOT NULL,
    hold text,
    hold_reason text,
    reserved_until timestamp with time zone,
    ailment text,
    quarantined boolean DEFAULT false NOT NULL,
    state text GENERATED ALWAYS AS (COALESCE(hold, NULLIF(presence, 'online'::text),
CASE
    WHEN quarantined THEN 'quarantined'::text
    ELSE 'online'::text
END)) STORED NOT NULL,
    reason text GENERATED ALWAYS AS (
CASE
    WHEN (hold IS NOT NULL) THEN hold_reason
    WHEN (presence = 'offline'::text) THEN 'no heartbeat'::text
    WHEN ((presence = 'online'::text) AND quarantined) THEN ailment
    ELSE NULL::text
END) STORED,
    state_since timestamp with time zone DEFAULT now() NOT NULL,
    canary_due_at timestamp with time zone NOT NULL,
    accepted_at timestamp with time zone,
    CONSTRAINT machines_devices_check CHECK ((jsonb_typeof(devices) = 'array'::text)),
    CONSTRAINT machines_hold_check CHECK ((hold = ANY (ARRAY['drained'::text, 'reserved'::text, 'retired'::text]))),
    CONSTRAINT machines_labels_check CHECK ((jsonb_typeof(labels) = 'object'::text)),
    CONSTRAINT machines_name_check CHECK ((name <> ''::text)),
    CONSTRAINT machines_presence_check CHECK ((presence = ANY (ARRAY['online'::text, 'offline'::text, 'stopped'::text]))),
    CONSTRAINT quarantine_has_a_reason CHECK (((ailment IS NOT NULL) OR (NOT quarantined))),
    CONSTRAINT reservation_has_an_end CHECK (((NOT (hold IS DISTINCT FROM 'reserved'::text)) = (reserved_until IS NOT NULL)))
);
COMMENT ON TABLE kfarm.machines IS 'One row a machine, for as long as the farm exists.';
COMMENT ON COLUMN kfarm.machines.id IS 'Stays the same across restarts and renames.';
COMMENT ON COLUMN kfarm.machines.name IS 'Given, or else the host name.';
COMMENT ON COLUMN kfarm.machines.labels IS 'Discovered and given labels.';
COMMENT ON COLUMN kfarm.machines.backends IS 'Back ends that have found a device, and so are expected to.';
COMMENT ON COLUMN kfarm.machines.devices IS 'What each back end found, or why it found nothing.';
COMMENT ON COLUMN kfarm.machines.version IS 'Version of the worker.';
COMMENT ON COLUMN kfarm.machines.protocol IS 'Protocol that the worker speaks.';
COMMENT ON COLUMN kfarm.machines.host_id IS 'Tells a copy of the machine''s disk from the machine.';
COMMENT ON COLUMN kfarm.machines.health IS 'Load, thermal state and free disk in the last heartbeat.';
COMMENT ON COLUMN kfarm.machines.last_seen IS 'Time of the last heartbeat.';
COMMENT ON COLUMN kfarm.machines.presence IS 'Whether the worker is heard, fell silent, or said goodbye.';
COMMENT ON COLUMN kfarm.machines.hold IS 'How the machine was taken out of service.';
COMMENT ON COLUMN kfarm.machines.hold_reason IS 'Why, or for whom.';
COMMENT ON COLUMN kfarm.machines.reserved_until IS 'End of the reservation.';
COMMENT ON COLUMN kfarm.machines.ailment IS 'What is wrong with the canary now.';
COMMENT ON COLUMN kfarm.machines.quarantined IS 'Whether the ailment keeps jobs away. The last usable machine only warns.';
COMMENT ON COLUMN kfarm.machines.state IS 'All of the above in one word.';
COMMENT ON COLUMN kfarm.machines.reason IS 'Why the machine is not online.';
COMMENT ON COLUMN kfarm.machines.state_since IS 'When the state last changed.';
COMMENT ON COLUMN kfarm.machines.canary_due_at IS 'When the next periodic canary runs.';
COMMENT ON COLUMN kfarm.machines.accepted_at IS 'When a person last accepted the present speed of the machine. Earlier canaries no longer count.';
CREATE TABLE kfarm.migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE kfarm.migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME kfarm.migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.results (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    job_id bigint,
    part integer DEFAULT 0 NOT NULL,
    import_key bytea,
    external boolean DEFAULT false NOT NULL,
    arrival integer NOT NULL,
    series_id bigint NOT NULL,
    status text NOT NULL,
    reason text,
    fault text,
    regression text,
    seconds kfarm.positive,
    spread kfarm.non_negative,
    timer text,
    stop text,
    batch integer,
    samples double precision[],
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
    conditions jsonb DEFAULT '{}'::jsonb NOT NULL,
    emulated boolean GENERATED ALWAYS AS ((conditions @> '{"emulated": true}'::jsonb)) STORED NOT NULL,
    suspect boolean DEFAULT false NOT NULL,
    measured_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT failures_say_why CHECK (((status = 'ok'::text) OR (reason IS NOT NULL))),
    CONSTRAINT faults_leave_no_answer CHECK (((fault IS NULL) OR (status = ANY (ARRAY['unsupported'::text, 'lost'::text])))),
    CONSTRAINT kernels_have_one_result_and_one_formula CHECK ((external OR ((part = 0) AND (num_nonnulls(flops, bytes, import_key) = 0)))),
    CONSTRAINT no_time_without_a_right_answer CHECK (((status = 'ok'::text) OR (num_nonnulls(seconds, wall_seconds, device_seconds, cycles) = 0))),
    CONSTRAINT results_arrival_check CHECK ((arrival > 0)),
    CONSTRAINT results_batch_check CHECK ((batch > 0)),
    CONSTRAINT results_check CHECK (((import_key IS NULL) <> (job_id IS NULL))),
    CONSTRAINT results_check1 CHECK (((regression IS NULL) OR (status = 'ok'::text))),
    CONSTRAINT results_conditions_check CHECK ((jsonb_typeof(conditions) = 'object'::text)),
    CONSTRAINT results_fault_check CHECK ((fault = ANY (ARRAY['no-device'::text, 'transient'::text, 'device-broken'::text]))),
    CONSTRAINT results_part_check CHECK ((part >= 0)),
    CONSTRAINT results_reason_check CHECK ((reason <> ''::text)),
    CONSTRAINT results_samples_check CHECK (((cardinality(samples) > 0) AND ((0)::double precision < ALL (samples)) AND ('Infinity'::double precision > ALL (samples)))),
    CONSTRAINT results_status_check CHECK ((status = ANY (ARRAY['ok'::text, 'incorrect'::text, 'crashed'::text, 'timeout'::text, 'unsupported'::text, 'lost'::text, 'cancelled'::text]))),
    CONSTRAINT results_stop_check CHECK ((stop = ANY (ARRAY['stable'::text, 'budget'::text, 'slow'::text]))),
    CONSTRAINT results_timer_check CHECK ((timer = ANY (ARRAY['device'::text, 'wall'::text, 'cycles'::text, 'harness'::text]))),
    CONSTRAINT right_answers_were_checked CHECK ((external OR (status <> 'ok'::text) OR (max_error IS NOT NULL))),
    CONSTRAINT times_have_samples CHECK ((external OR (num_nonnulls(seconds, spread, timer, stop, batch, samples) = ANY (ARRAY[0, 6]))))
);
COMMENT ON TABLE kfarm.results IS 'The outcome of each job, and imported results.';
COMMENT ON COLUMN kfarm.results.id IS 'The result''s number.';
COMMENT ON COLUMN kfarm.results.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.results.job_id IS 'The job, which is one case on one machine in one run.';
COMMENT ON COLUMN kfarm.results.part IS 'Position among the results of a command, from 0.';
COMMENT ON COLUMN kfarm.results.import_key IS 'Hash of an imported result, so that importing it twice adds nothing.';
COMMENT ON COLUMN kfarm.results.external IS 'Whether it comes from a user''s own harness, which the farm has no reference for.';
COMMENT ON COLUMN kfarm.results.arrival IS 'Order of arrival within the run, from 1.';
COMMENT ON COLUMN kfarm.results.series_id IS 'What was measured, and where.';
COMMENT ON COLUMN kfarm.results.status IS 'How the job ended.';
COMMENT ON COLUMN kfarm.results.reason IS 'Why it is not ok.';
COMMENT ON COLUMN kfarm.results.fault IS 'Set where the machine is to blame.';
COMMENT ON COLUMN kfarm.results.regression IS 'How it misses one of the suite''s thresholds.';
COMMENT ON COLUMN kfarm.results.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN kfarm.results.spread IS 'Interquartile range of the samples over their median.';
COMMENT ON COLUMN kfarm.results.timer IS 'The clock that seconds was read from.';
COMMENT ON COLUMN kfarm.results.stop IS 'Why sampling ended.';
COMMENT ON COLUMN kfarm.results.batch IS 'Iterations in each sample.';
COMMENT ON COLUMN kfarm.results.samples IS 'Seconds an iteration in each sample, in order.';
COMMENT ON COLUMN kfarm.results.wall_seconds IS 'Median by the wall clock.';
COMMENT ON COLUMN kfarm.results.device_seconds IS 'Median by the device''s clock.';
COMMENT ON COLUMN kfarm.results.cycles IS 'Median count of device cycles.';
COMMENT ON COLUMN kfarm.results.flops IS 'Floating-point operations in one iteration of an external result.';
COMMENT ON COLUMN kfarm.results.bytes IS 'Bytes in one iteration of an external result.';
COMMENT ON COLUMN kfarm.results.max_error IS 'Largest relative L2 error of any output.';
COMMENT ON COLUMN kfarm.results.worst_row_error IS 'Largest relative error of any row.';
COMMENT ON COLUMN kfarm.results.twin IS 'Difference from the twin variant, and its timing.';
COMMENT ON COLUMN kfarm.results.build_seconds IS 'Time spent compiling and loading the kernel.';
COMMENT ON COLUMN kfarm.results.metrics IS 'Further figures, by name.';
COMMENT ON COLUMN kfarm.results.metric_units IS 'Unit and direction of each metric that has them.';
COMMENT ON COLUMN kfarm.results.conditions IS 'State of the machine during the measurement.';
COMMENT ON COLUMN kfarm.results.emulated IS 'Whether a stand-in ran it.';
COMMENT ON COLUMN kfarm.results.suspect IS 'Whether it falls in an incident of its machine.';
COMMENT ON COLUMN kfarm.results.measured_at IS 'When it was stored, straight after the measurement.';
ALTER TABLE kfarm.results ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE kfarm.runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.series (
    id bigint NOT NULL,
    project text NOT NULL,
    suite text NOT NULL,
    name text NOT NULL,
    variant text NOT NULL,
    dtype text NOT NULL,
    backend text NOT NULL,
    machine_id uuid NOT NULL,
    timer text NOT NULL,
    definition text NOT NULL,
    op text NOT NULL,
    params jsonb NOT NULL,
    flops kfarm.positive,
    bytes kfarm.positive,
    CONSTRAINT series_name_check CHECK ((name <> ''::text))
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
ALTER TABLE kfarm.series ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.series_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.settings (
    key text NOT NULL,
    value text NOT NULL
);
COMMENT ON TABLE kfarm.settings IS 'Values that all orchestrators of a farm share, some of them secret.';
COMMENT ON COLUMN kfarm.settings.key IS 'Name of the value.';
COMMENT ON COLUMN kfarm.settings.value IS 'The value.';
CREATE TABLE kfarm.tokens (
    id bigint NOT NULL,
    sha256 bytea NOT NULL,
    role text NOT NULL,
    name text NOT NULL,
    machine_id uuid,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['read'::text, 'ci'::text, 'enroll'::text, 'admin'::text, 'worker'::text]))),
    CONSTRAINT tokens_sha256_check CHECK ((length(sha256) = 32)),
    CONSTRAINT workers_have_machines CHECK (((role = 'worker'::text) = (machine_id IS NOT NULL)))
);
COMMENT ON TABLE kfarm.tokens IS 'Access tokens. The secret itself is never stored.';
COMMENT ON COLUMN kfarm.tokens.id IS 'Names the token in lists and when it is revoked.';
COMMENT ON COLUMN kfarm.tokens.sha256 IS 'Hash of the secret.';
COMMENT ON COLUMN kfarm.tokens.role IS 'What it may do.';
COMMENT ON COLUMN kfarm.tokens.name IS 'What it is for.';
COMMENT ON COLUMN kfarm.tokens.machine_id IS 'The machine that a worker token speaks for.';
COMMENT ON COLUMN kfarm.tokens.created_at IS 'When it was made.';
COMMENT ON COLUMN kfarm.tokens.expires_at IS 'When it stops working, if ever.';
COMMENT ON COLUMN kfarm.tokens.revoked_at IS 'When it was revoked.';
ALTER TABLE kfarm.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.all_results AS
 SELECT r.measured_at,
    run.project,
    run.branch,
    run.commit_sha,
    run.dirty,
    r.run_id,
    m.name AS machine,
    (r.conditions ->> 'device'::text) AS chip,
    s.backend,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    r.status,
    r.reason,
    r.emulated,
    (r.seconds)::double precision AS seconds,
    (((COALESCE(r.flops, s.flops))::double precision / (r.seconds)::double precision) / ('1000000000000'::numeric)::double precision) AS tflops,
    (((COALESCE(r.bytes, s.bytes))::double precision / (r.seconds)::double precision) / ('1000000000'::numeric)::double precision) AS gbps,
    (r.spread)::double precision AS spread,
    r.timer,
    (r.cycles)::double precision AS cycles,
    ((r.conditions ->> 'clock_mhz'::text))::double precision AS clock_mhz,
    (r.max_error)::double precision AS max_error,
    (r.conditions @> '{"throttled": true}'::jsonb) AS throttled,
    r.suspect,
    (r.worst_row_error)::double precision AS worst_row_error,
    (r.wall_seconds)::double precision AS wall_seconds,
    (r.device_seconds)::double precision AS device_seconds,
    (r.build_seconds)::double precision AS build_seconds,
    r.samples,
    r.batch,
    r.stop,
    run.seed,
    s.op,
    s.params,
    r.twin,
    r.metrics,
    r.metric_units,
    r.regression,
    r.conditions,
    r.series_id,
    r.id AS result_id
   FROM (((kfarm.results r
     JOIN kfarm.series s ON ((s.id = r.series_id)))
     JOIN kfarm.runs run ON ((run.id = r.run_id)))
     JOIN kfarm.machines m ON ((m.id = s.machine_id)));
COMMENT ON VIEW public.all_results IS 'Every outcome of every job, with its samples, seed and conditions: failed, untimed and emulated ones too.';
COMMENT ON COLUMN public.all_results.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.all_results.project IS 'The project.';
COMMENT ON COLUMN public.all_results.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.all_results.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.all_results.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN public.all_results.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.all_results.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.all_results.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.all_results.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.all_results.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.all_results.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.all_results.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.all_results.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.all_results.status IS 'ok, incorrect, crashed, timeout, unsupported, lost or cancelled.';
COMMENT ON COLUMN public.all_results.reason IS 'Why the status is not ok.';
COMMENT ON COLUMN public.all_results.emulated IS 'Whether a stand-in ran it, in which case its time means nothing.';
COMMENT ON COLUMN public.all_results.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN public.all_results.tflops IS '10^12 floating-point operations a second, by the operation''s formula.';
COMMENT ON COLUMN public.all_results.gbps IS '10^9 bytes a second, counting each input and output once.';
COMMENT ON COLUMN public.all_results.spread IS 'Interquartile range of the samples over their median.';
COMMENT ON COLUMN public.all_results.timer IS 'The clock that seconds was read from: device, wall or cycles; or harness, for a user''s own program.';
COMMENT ON COLUMN public.all_results.cycles IS 'Median count of device cycles, where the device counts them.';
COMMENT ON COLUMN public.all_results.clock_mhz IS 'The device''s clock.';
COMMENT ON COLUMN public.all_results.max_error IS 'Largest relative L2 error of any output against the float64 reference.';
COMMENT ON COLUMN public.all_results.throttled IS 'Whether heat, a power mode or a CPU quota held the device back.';
COMMENT ON COLUMN public.all_results.suspect IS 'Whether the machine''s canary was slow or wrong at the time.';
COMMENT ON COLUMN public.all_results.worst_row_error IS 'Largest relative error of any one row.';
COMMENT ON COLUMN public.all_results.wall_seconds IS 'Median time by the wall clock.';
COMMENT ON COLUMN public.all_results.device_seconds IS 'Median time by the device''s clock.';
COMMENT ON COLUMN public.all_results.build_seconds IS 'Time spent compiling and loading the kernel, which is not part of seconds.';
COMMENT ON COLUMN public.all_results.samples IS 'Seconds an iteration in each sample, in order.';
COMMENT ON COLUMN public.all_results.batch IS 'Iterations in each sample.';
COMMENT ON COLUMN public.all_results.stop IS 'Why sampling ended: stable, budget or slow.';
COMMENT ON COLUMN public.all_results.seed IS 'Seed of the inputs; --seed repeats them.';
COMMENT ON COLUMN public.all_results.op IS 'The operation.';
COMMENT ON COLUMN public.all_results.params IS 'Its parameters.';
COMMENT ON COLUMN public.all_results.twin IS 'Difference from the twin variant, with that variant''s seconds and cycles.';
COMMENT ON COLUMN public.all_results.metrics IS 'Further figures, by name.';
COMMENT ON COLUMN public.all_results.metric_units IS 'Unit and direction of each metric that has them.';
COMMENT ON COLUMN public.all_results.regression IS 'How it misses one of the suite''s thresholds.';
COMMENT ON COLUMN public.all_results.conditions IS 'State of the machine: code path, threads, load, thermal and power state, clocks and versions.';
COMMENT ON COLUMN public.all_results.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.all_results.result_id IS 'Identifies the result in every view.';
CREATE VIEW public.baseline_ratios AS
 WITH latest AS (
         SELECT s.id,
            s.project,
            s.suite,
            s.name,
            s.variant,
            s.dtype,
            s.backend,
            s.machine_id,
            s.timer,
            s.definition,
            s.op,
            s.params,
            s.flops,
            s.bytes,
            (r.seconds)::double precision AS seconds,
            r.measured_at,
            r.run_id
           FROM kfarm.series s,
            LATERAL ( SELECT results.id,
                    results.run_id,
                    results.job_id,
                    results.part,
                    results.import_key,
                    results.external,
                    results.arrival,
                    results.series_id,
                    results.status,
                    results.reason,
                    results.fault,
                    results.regression,
                    results.seconds,
                    results.spread,
                    results.timer,
                    results.stop,
                    results.batch,
                    results.samples,
                    results.wall_seconds,
                    results.device_seconds,
                    results.cycles,
                    results.flops,
                    results.bytes,
                    results.max_error,
                    results.worst_row_error,
                    results.twin,
                    results.build_seconds,
                    results.metrics,
                    results.metric_units,
                    results.conditions,
                    results.emulated,
                    results.suspect,
                    results.measured_at
                   FROM kfarm.results
                  WHERE ((results.series_id = s.id) AND (results.seconds IS NOT NULL) AND (NOT results.emulated))
                  ORDER BY results.measured_at DESC
                 LIMIT 1) r
        )
 SELECT DISTINCT ON (ours.id, theirs.variant) m.name AS machine,
    ours.backend,
    ours.project,
    ours.suite,
    ours.name,
    ours.dtype,
    ours.variant,
    theirs.variant AS baseline,
    ours.seconds,
    theirs.seconds AS baseline_seconds,
    (theirs.seconds / ours.seconds) AS ratio,
    ours.measured_at,
    (ours.run_id = theirs.run_id) AS same_run
   FROM ((latest ours
     JOIN latest theirs USING (machine_id, backend, name, dtype))
     JOIN kfarm.machines m ON ((m.id = ours.machine_id)))
  WHERE ((ours.op <> 'command'::text) AND (theirs.op = 'command'::text))
  ORDER BY ours.id, theirs.variant, theirs.measured_at DESC;
COMMENT ON VIEW public.baseline_ratios IS 'The latest time of each built-in kernel beside that of each other program with the same name, dtype, back end and machine.';
COMMENT ON COLUMN public.baseline_ratios.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.baseline_ratios.backend IS 'The back end.';
COMMENT ON COLUMN public.baseline_ratios.project IS 'The kernel''s project.';
COMMENT ON COLUMN public.baseline_ratios.suite IS 'The kernel''s suite.';
COMMENT ON COLUMN public.baseline_ratios.name IS 'The name that both results have.';
COMMENT ON COLUMN public.baseline_ratios.dtype IS 'The data type.';
COMMENT ON COLUMN public.baseline_ratios.variant IS 'The kernel''s variant, such as tuned.';
COMMENT ON COLUMN public.baseline_ratios.baseline IS 'The other program''s variant, such as pytorch.';
COMMENT ON COLUMN public.baseline_ratios.seconds IS 'The kernel''s time.';
COMMENT ON COLUMN public.baseline_ratios.baseline_seconds IS 'The other program''s time.';
COMMENT ON COLUMN public.baseline_ratios.ratio IS 'How many times as fast as the other program the kernel is.';
COMMENT ON COLUMN public.baseline_ratios.measured_at IS 'When the kernel was measured.';
COMMENT ON COLUMN public.baseline_ratios.same_run IS 'Whether one run measured both, which makes the ratio more trustworthy.';
CREATE VIEW public.canary_history AS
 SELECT c.measured_at,
    m.name AS machine,
    c.backend,
    c.grade,
    (c.seconds)::double precision AS seconds,
    (c.usual_seconds)::double precision AS usual_seconds
   FROM (kfarm.canaries c
     JOIN kfarm.machines m ON ((m.id = c.machine_id)));
COMMENT ON VIEW public.canary_history IS 'Readings of the fixed kernel that tells whether a machine has changed.';
COMMENT ON COLUMN public.canary_history.measured_at IS 'When.';
COMMENT ON COLUMN public.canary_history.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.canary_history.backend IS 'The back end.';
COMMENT ON COLUMN public.canary_history.grade IS 'good, unsure, slow, failed or wrong.';
COMMENT ON COLUMN public.canary_history.seconds IS 'The fastest sample.';
COMMENT ON COLUMN public.canary_history.usual_seconds IS 'What it was compared with.';
CREATE VIEW public.machine_events AS
 SELECT e.changed_at,
    m.name AS machine,
    e.old_state,
    e.new_state,
    e.reason,
    e.id AS event_id
   FROM (kfarm.machine_events e
     JOIN kfarm.machines m ON ((m.id = e.machine_id)));
COMMENT ON VIEW public.machine_events IS 'Every change of a machine''s state or warning.';
COMMENT ON COLUMN public.machine_events.changed_at IS 'When.';
COMMENT ON COLUMN public.machine_events.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.machine_events.old_state IS 'State before.';
COMMENT ON COLUMN public.machine_events.new_state IS 'State after.';
COMMENT ON COLUMN public.machine_events.reason IS 'Why, or the warning on an online machine.';
COMMENT ON COLUMN public.machine_events.event_id IS 'Order of the changes.';
CREATE VIEW public.machines AS
 SELECT machines.name AS machine,
    machines.id AS machine_id,
    (machines.labels ->> 'chip'::text) AS chip,
    machines.state,
    machines.state_since,
    machines.reason,
    machines.ailment,
    machines.reserved_until,
    machines.backends,
    machines.labels,
    machines.version,
    machines.last_seen,
    machines.health
   FROM kfarm.machines;
COMMENT ON VIEW public.machines IS 'The fleet as it is now.';
COMMENT ON COLUMN public.machines.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.machines.machine_id IS 'Stays the same across restarts and renames.';
COMMENT ON COLUMN public.machines.chip IS 'The hardware class.';
COMMENT ON COLUMN public.machines.state IS 'online, offline, quarantined, stopped, drained, reserved or retired.';
COMMENT ON COLUMN public.machines.state_since IS 'When the state last changed.';
COMMENT ON COLUMN public.machines.reason IS 'Why the machine is not online.';
COMMENT ON COLUMN public.machines.ailment IS 'What is wrong with its canary now.';
COMMENT ON COLUMN public.machines.reserved_until IS 'End of the reservation.';
COMMENT ON COLUMN public.machines.backends IS 'Back ends that have found a device, and so are expected to.';
COMMENT ON COLUMN public.machines.labels IS 'Discovered and given labels.';
COMMENT ON COLUMN public.machines.version IS 'Version of the worker.';
COMMENT ON COLUMN public.machines.last_seen IS 'Time of the last heartbeat.';
COMMENT ON COLUMN public.machines.health IS 'Load, thermal state and free disk in the last heartbeat.';
CREATE VIEW public.runs AS
 SELECT runs.id AS run_id,
    runs.created_at,
    runs.finished_at,
    runs.project,
    runs.suite,
    runs.branch,
    runs.commit_sha,
    runs.dirty,
    runs.state,
    runs.verdict,
    runs.priority,
    runs.seed,
    runs.planned_jobs,
    runs.finished_jobs,
    runs.notes
   FROM kfarm.runs;
COMMENT ON VIEW public.runs IS 'Every run.';
COMMENT ON COLUMN public.runs.run_id IS 'The run''s number.';
COMMENT ON COLUMN public.runs.created_at IS 'When it was submitted.';
COMMENT ON COLUMN public.runs.finished_at IS 'When it ended.';
COMMENT ON COLUMN public.runs.project IS 'The project.';
COMMENT ON COLUMN public.runs.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.runs.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.runs.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.runs.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN public.runs.state IS 'queued, running, finished or cancelled.';
COMMENT ON COLUMN public.runs.verdict IS 'The judgement, once it has ended.';
COMMENT ON COLUMN public.runs.priority IS '1 is the most urgent.';
COMMENT ON COLUMN public.runs.seed IS 'Seed of the inputs.';
COMMENT ON COLUMN public.runs.planned_jobs IS 'Jobs on all machines.';
COMMENT ON COLUMN public.runs.finished_jobs IS 'Jobs with an outcome.';
COMMENT ON COLUMN public.runs.notes IS 'Machines that were left out, and the like.';
CREATE VIEW public.tflops_history AS
 SELECT r.measured_at,
    run.project,
    run.branch,
    run.commit_sha,
    run.dirty,
    r.run_id,
    m.name AS machine,
    (r.conditions ->> 'device'::text) AS chip,
    s.backend,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    (r.seconds)::double precision AS seconds,
    (((COALESCE(r.flops, s.flops))::double precision / (r.seconds)::double precision) / ('1000000000000'::numeric)::double precision) AS tflops,
    (((COALESCE(r.bytes, s.bytes))::double precision / (r.seconds)::double precision) / ('1000000000'::numeric)::double precision) AS gbps,
    (((100)::double precision * GREATEST(((COALESCE(r.flops, s.flops))::double precision / (
        CASE
            WHEN ((s.dtype = 'f16'::text) AND (s.backend <> 'cpu'::text)) THEN c.f16_flops
            ELSE c.f32_flops
        END)::double precision), ((COALESCE(r.bytes, s.bytes))::double precision / (c.bytes_per_second)::double precision))) / (r.seconds)::double precision) AS pct_of_peak,
    (r.spread)::double precision AS spread,
    r.timer,
    (r.cycles)::double precision AS cycles,
    ((r.conditions ->> 'clock_mhz'::text))::double precision AS clock_mhz,
    (r.max_error)::double precision AS max_error,
    (r.conditions @> '{"throttled": true}'::jsonb) AS throttled,
    r.suspect,
    (r.conditions ->> 'path'::text) AS code_path,
    (r.conditions ->> 'os'::text) AS os,
    (r.conditions ->> 'driver'::text) AS driver,
    r.series_id,
    r.id AS result_id
   FROM ((((kfarm.results r
     JOIN kfarm.series s ON ((s.id = r.series_id)))
     JOIN kfarm.runs run ON ((run.id = r.run_id)))
     JOIN kfarm.machines m ON ((m.id = s.machine_id)))
     LEFT JOIN kfarm.ceilings c ON ((((c.machine_id = s.machine_id) AND (c.backend = s.backend)) AND (s.variant <> 'auto'::text))))
  WHERE ((r.status = 'ok'::text) AND (r.seconds IS NOT NULL) AND (NOT r.emulated));
COMMENT ON VIEW public.tflops_history IS 'Every right answer that was timed on a real device.';
COMMENT ON COLUMN public.tflops_history.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.tflops_history.project IS 'The project.';
COMMENT ON COLUMN public.tflops_history.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.tflops_history.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.tflops_history.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN public.tflops_history.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.tflops_history.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.tflops_history.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.tflops_history.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.tflops_history.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.tflops_history.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.tflops_history.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.tflops_history.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.tflops_history.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN public.tflops_history.tflops IS '10^12 floating-point operations a second, by the operation''s formula.';
COMMENT ON COLUMN public.tflops_history.gbps IS '10^9 bytes a second, counting each input and output once.';
COMMENT ON COLUMN public.tflops_history.pct_of_peak IS 'Percent of the roofline: of peak FLOPs or of read bandwidth, whichever is nearer. Null until the ceilings suite has run on the machine.';
COMMENT ON COLUMN public.tflops_history.spread IS 'Interquartile range of the samples over their median.';
COMMENT ON COLUMN public.tflops_history.timer IS 'The clock that seconds was read from: device, wall or cycles; or harness, for a user''s own program.';
COMMENT ON COLUMN public.tflops_history.cycles IS 'Median count of device cycles, where the device counts them.';
COMMENT ON COLUMN public.tflops_history.clock_mhz IS 'The device''s clock.';
COMMENT ON COLUMN public.tflops_history.max_error IS 'Largest relative L2 error of any output against the float64 reference.';
COMMENT ON COLUMN public.tflops_history.throttled IS 'Whether heat, a power mode or a CPU quota held the device back.';
COMMENT ON COLUMN public.tflops_history.suspect IS 'Whether the machine''s canary was slow or wrong at the time.';
COMMENT ON COLUMN public.tflops_history.code_path IS 'The code path, such as avx2.';
COMMENT ON COLUMN public.tflops_history.os IS 'The operating system''s version.';
COMMENT ON COLUMN public.tflops_history.driver IS 'The driver''s or SDK''s version.';
COMMENT ON COLUMN public.tflops_history.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.tflops_history.result_id IS 'Identifies the result in every view.';
COPY kfarm.bundle_pieces (digest, "position", content) FROM stdin;
f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c	0	\\x1f8b08000000000000ffec93cb6ee230148659e7297eb19a913ce81865a0f2cb54278e1169e2d8f2a505a1bc7b452a514a175d541455e4db1cdb8bf3fbf6b51b0e76b167dbcdae0611d1aa2cc74a4497954a5a9fc6e3ba9472bd9c81aeb7a577724c1c66f4edaccbc3fd127c704f4627858eab22e6261985d6f85454b9e96a85790ad9cc8bcaf47a6b39b45115c03f1c7ab646c10757679d049c57b09c6cee043c07b651e160151e047a855529d01ecb2050b16e4d5f4705edf370deccbdf402da59cb7dada0392135d6c4858ecf021b172c2785b749e77c5490662590b6c1c4adebea3191778fd16837f6a705c9ffc387882ab8d69ca7985d932087e2d6cf70334e577cc58caffca7e527ffa99cfcff118e5e88e327c01f1bff16daf9bd9074bf3e4c4c4c4cdc0baf010000ffff55ac251d000c0000
7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df	0	\\x1f8b08000000000000ffec93cb4ec3301045bbce575c750592a9265568917f064d1c570d8963cb0f6855e5df5183544a59b040a142cdd98cedc55cbf4eb3616f167b36ed6c3488885645315422baac54d0fa341ed6f33c5f2f67a0f1b6f4490a91fd8c7e9d7579b87f82f3f645ab28d172998554472dd16817b332d56d25318f3ee97956ea4e6d0dfb26c80c78c0a163a3259cb7555251c03a09c3d1a456c0b16713240e46e249a093581502cdb1f40225ab46775590502ef5e7cdec5b27a0ac31dc55128a23626d7458a8f02ab0b1de7094f898b4d605895caf04e2d6ebb0b56d3524f2ee39686587feb4a0fcb1ff12517adbe8f314bdab23f23ebbf6335c8dd3158f98f193ffb4fce63f1593ff7fc2d10b71fc04b833e13e53d6edc5926ed787898989895be13d0000ffff93857be8000c0000
\.
COPY kfarm.bundles (digest, used_at) FROM stdin;
f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c	2026-12-25 17:03:37.905113+00
7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df	2026-12-25 17:03:43.319035+00
\.
COPY kfarm.canaries (id, machine_id, backend, attempt, class, seconds, usual_seconds, grade, measured_at) FROM stdin;
1	47b74bea-cb42-4b02-9eec-1e57baaad554	cpu	01a2ae28-6aa9-7546-8afc-cd830ca86b30/cpu	Intel(R) Xeon(R) Processor @ 2.60GHz, avx512, 2 threads, c9801ecbb3f9bce3	0.001254415	\N	good	2026-12-25 17:03:37.332263+00
2	47b74bea-cb42-4b02-9eec-1e57baaad554	cpu	01a2ae28-7a52-74f9-ac64-376ff0648519/cpu	Intel(R) Xeon(R) Processor @ 2.60GHz, avx512, 2 threads, c9801ecbb3f9bce3	0.001286134	\N	good	2026-12-25 17:03:42.657814+00
3	47b74bea-cb42-4b02-9eec-1e57baaad554	cpu	01a2ae28-8fba-7ef6-a817-9093217023f5/cpu	Intel(R) Xeon(R) Processor @ 2.60GHz, avx512, 2 threads, c9801ecbb3f9bce3	0.001098973	\N	good	2026-12-25 17:03:45.325798+00
\.
COPY kfarm.ceilings (machine_id, backend, f32_flops, f16_flops, bytes_per_second) FROM stdin;
\.
COPY kfarm.incidents (id, machine_id, backend, reason, began_at, ended_at) FROM stdin;
\.
COPY kfarm.jobs (id, lane_id, spec, machine_id, started_at, log) FROM stdin;
1	1	{"op": "attention-forward", "name": "odd-length/forward", "seed": 7429475494428868, "work": {"bytes": 1563912, "flops": 79121280, "elements": 97440}, "dtype": "f32", "timer": "device", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}, "backend": "cpu", "variant": "tuned", "definition": "285e08c2088fd262"}	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:34.190087+00	\N
2	2	{"op": "matmul", "name": "product", "seed": 591981690011556, "work": {"bytes": 20480, "flops": 65536}, "dtype": "f32", "timer": "device", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {"k": 64, "m": 8, "n": 64}, "backend": "cpu", "variant": "tuned", "definition": "bc6650fae676dd35"}	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:38.286697+00	\N
3	2	{"op": "command", "name": "own", "seed": 591981690011556, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 6376033063418748, "build": "true", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:40.488299+00	name,time (ms)\ncopy,10\n
4	2	{"op": "command", "name": "broken", "seed": 591981690011556, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "exit 1"}, "variant": "default", "workspace": {"run": 6376033063418748, "build": "true", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c"}, "definition": "external"}	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:41.462647+00	\N
6	4	{"op": "attention-forward", "name": "odd-length/forward", "seed": 1384848792275619, "work": {"bytes": 1563912, "flops": 79121280, "elements": 97440}, "dtype": "f32", "timer": "device", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}, "backend": "ipu", "variant": "tuned", "definition": "285e08c2088fd262"}	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:45.985566+00	\N
5	3	{"op": "command", "name": "own", "seed": 6225475016755006, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 372542648549259, "build": "true", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:43.744648+00	name,time (ms)\ncopy,20\n
\.
COPY kfarm.lanes (id, run_id, machine_id, pool, waiting_since, waiting_for, finished_at) FROM stdin;
1	21	47b74bea-cb42-4b02-9eec-1e57baaad554	{47b74bea-cb42-4b02-9eec-1e57baaad554}	\N	\N	2026-12-25 17:03:37.370983+00
2	22	47b74bea-cb42-4b02-9eec-1e57baaad554	{47b74bea-cb42-4b02-9eec-1e57baaad554}	\N	\N	2026-12-25 17:03:42.669724+00
3	23	47b74bea-cb42-4b02-9eec-1e57baaad554	{47b74bea-cb42-4b02-9eec-1e57baaad554}	\N	\N	2026-12-25 17:03:45.339618+00
4	24	47b74bea-cb42-4b02-9eec-1e57baaad554	{47b74bea-cb42-4b02-9eec-1e57baaad554}	\N	\N	2026-12-25 17:03:46.390902+00
\.
COPY kfarm.machine_events (id, machine_id, changed_at, old_state, new_state, reason) FROM stdin;
1	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:31.686062+00	stopped	online	\N
2	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:46.54567+00	online	stopped	\N
\.
COPY kfarm.machines (id, name, labels, backends, devices, version, protocol, host_id, health, last_seen, presence, hold, hold_reason, reserved_until, ailment, quarantined, state_since, canary_due_at, accepted_at) FROM stdin;
c9277d5d-8312-430d-9eaf-83a8b04798f9	old-mac	{}	{}	[]		1		{}	\N	stopped	retired	known only from imports	\N	\N	f	2026-12-25 17:03:33.417093+00	2026-12-25 17:03:33.417093+00	\N
47b74bea-cb42-4b02-9eec-1e57baaad554	box	{"os": "linux", "cpu": "Intel(R) Xeon(R) Processor @ 2.60GHz", "arch": "amd64", "chip": "Intel(R) Xeon(R) Processor @ 2.60GHz", "name": "box", "rack": "1", "cores": "2", "cpu-path": "avx512", "memory-gb": "24", "os-version": "debian 12.11 (Linux 7.3.0-fc-v793)", "cpu-threads": "2"}	{cpu}	[{"chip": "Intel(R) Xeon(R) Processor @ 2.60GHz", "labels": {"cpu-path": "avx512", "cpu-threads": "2"}, "backend": "cpu"}, {"chip": "", "absent": "no Poplar SDK: source its enable script, or set the option ipu.sdk to its directory", "backend": "ipu"}, {"chip": "", "absent": "no working NVIDIA driver: cannot load libcuda.so.1 (libcuda.so.1: cannot open shared object file: No such file or directory)", "backend": "cuda"}, {"chip": "", "absent": "no Metal device: this machine runs linux, and Metal needs macOS", "backend": "metal"}]	devel	1	f3027f9308ba57f4c619b88ba36183d0	{"load": 20.58, "power": "ac", "clock_mhz": 2593.906, "disk_free_bytes": 62133174272}	2026-12-25 17:03:46.54567+00	stopped	\N	\N	\N	\N	f	2026-12-25 17:03:46.54567+00	2026-12-25 17:18:45.314918+00	\N
\.
COPY kfarm.migrations (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2026-12-25 17:03:18.749369
2	1	t	2026-12-25 17:03:18.823726
3	2	t	2026-12-25 17:03:19.218024
4	3	t	2026-12-25 17:03:19.321637
5	4	t	2026-12-25 17:03:19.348409
\.
COPY kfarm.results (id, run_id, job_id, part, import_key, external, arrival, series_id, status, reason, fault, regression, seconds, spread, timer, stop, batch, samples, wall_seconds, device_seconds, cycles, flops, bytes, max_error, worst_row_error, twin, build_seconds, metrics, metric_units, conditions, suspect, measured_at) FROM stdin;
1	1	\N	0	\\x7aeae01036714ea5590382f56420a2b193ae89383506c7d83032c86e4667b419	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-01 00:00:00+00
2	2	\N	0	\\xf689d8bdcd4f19abe00fd4d0982f57900235774eeffcd4c65f8ab7c27bf680ff	t	1	1	ok	\N	\N	\N	0.00202	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-02 00:00:00+00
3	3	\N	0	\\x28027e96ac5e3156560c3413a4e761eb873ed363e8285817e9d595bb4c086df5	t	1	1	ok	\N	\N	\N	0.002	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-03 00:00:00+00
4	4	\N	0	\\xba3e8fefae72db6a301f8561b5a228b6c5e81b8bda08ca89794b598ffd67880e	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-04 00:00:00+00
5	5	\N	0	\\x95946d606675f29bede1e7237fd6ca90b6711708c4265d945c9339a53d11fca2	t	1	1	ok	\N	\N	\N	0.00202	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-05 00:00:00+00
6	6	\N	0	\\x17542872ac8408f31efe23afd3da3a05c99a47c41844a73a19517eb8c402da78	t	1	1	ok	\N	\N	\N	0.002	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-06 00:00:00+00
7	7	\N	0	\\x7905bcda0d868a95a209623c3239516a32a6888932b6f5fde85f4add76f5dd86	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-07 00:00:00+00
8	8	\N	0	\\x35adb7c0998c7efc99670438fe307d9bc17d085d4737b1c57a54ab21ce367c30	t	1	1	ok	\N	\N	\N	0.00202	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-08 00:00:00+00
9	9	\N	0	\\xae5ca8066ccec45e3e478a550dd9349543d2f125f1dfda9d49ebd93637235fca	t	1	1	ok	\N	\N	\N	0.002	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-09 00:00:00+00
10	10	\N	0	\\xb72d18e9917d4fb53a521d031bdcc0bc8da2d51824eef97d1cedc76909dbb8c1	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-10 00:00:00+00
11	11	\N	0	\\xf0b567cd5d5c34ae1613fff36a325726cba23e9c598b03942d3397e73292a1f2	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-11 00:00:00+00
12	12	\N	0	\\x230593a4bfa1ae183ae7701d2c4d832fe1492fd15ee4149638fa23ec3e9614d3	t	1	1	ok	\N	\N	\N	0.003	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-12 00:00:00+00
13	13	\N	0	\\x2752aed818b359d55f9f017fc362f573f8070ab17580f1ace60442a022172ab5	t	1	1	ok	\N	\N	\N	0.0030099999999999997	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-13 00:00:00+00
14	14	\N	0	\\xa9f899aa965eef6b6d963936ea5282426284f3c04883130cd5a04cc5b6bfa6c5	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-14 00:00:00+00
15	15	\N	0	\\x2c9cc8c5be407306cfc9464dac2452bad5ed6518435aaa64aa2230730b4f9c70	t	1	1	ok	\N	\N	\N	0.003	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-15 00:00:00+00
16	16	\N	0	\\xc6ac793424082903a38983c89dc6d0f6fb51991452e0eb8d6ec765483b6ba3c3	t	1	1	ok	\N	\N	\N	0.0030099999999999997	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-16 00:00:00+00
17	17	\N	0	\\x3386d54cb75b50d3bf7542ca9837e65981b61d2c14458421b37aea30bf17536d	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-17 00:00:00+00
18	18	\N	0	\\x9739120f0a3fd785a96e52d23072e6aa9fa3270f649fa2285b3ac4e04865505a	t	1	1	ok	\N	\N	\N	0.003	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-18 00:00:00+00
19	19	\N	0	\\x00e92cfe0cbc9829ea8f3f71f18b25b775256b678424dc557f0be8322a63d813	t	1	1	ok	\N	\N	\N	0.0030099999999999997	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-19 00:00:00+00
20	20	\N	0	\\x81b97913a11568c1fe6a3eb402890d15762895a10cb026b429f3e2ab513ce540	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-20 00:00:00+00
21	21	1	0	\N	f	1	2	ok	\N	\N	\N	0.00260718625	1.4756391588824926	wall	budget	2	{0.0039680505,0.0007409185,0.0049209,0.003359067,0.0026361755,0.000746454,0.0054065755,0.00078396,0.003242352,0.0023943895,0.00076203,0.0008996215,0.002512467,0.003117732,0.000823488,0.0008205615,0.001915851,0.0018492905,0.0007997365,0.0017673955,0.0007609015,0.000730196,0.005220218,0.00165072,0.001541858,0.0016713095,0.0084017555,0.002080027,0.0007692585,0.0007229795,0.001920429,0.0008663845,0.0022215205,0.00083677,0.002135871,0.000767097,0.0007256205,0.000718706,0.0042555865,0.0007588965,0.0007288255,0.0028039985,0.0007417565,0.0007182665,0.0049082905,0.0007360935,0.004579069,0.000780941,0.0034826345,0.0018186855,0.000774003,0.003097589,0.0007551655,0.006356037,0.001891426,0.0007793975,0.00516579,0.0055436795,0.0010828635,0.005150041,0.005848609,0.000813359,0.007008811,0.00081897,0.003266338,0.0007837135,0.005920168,0.002981488,0.000782375,0.000722923,0.00736689,0.0048349615,0.0051696635,0.0037715105,0.004838334,0.003358996,0.004610266,0.001223069,0.005398829,0.0011396695,0.0037684835,0.002393331,0.001327291,0.0007530045,0.002030713,0.0007972585,0.0007224905,0.0026419365,0.000767277,0.0025408895,0.002675241,0.000758004,0.000724553,0.0041653535,0.0009124525,0.0007409955,0.003139137,0.0007910315,0.003565457,0.000840185,0.0017510825,0.002026079,0.005718326,0.00141325,0.0018827755,0.000750359,0.000729938,0.00393995,0.004695945,0.0018028,0.0039454905,0.0018890805,0.002457099,0.0036444305,0.0010464905,0.002556556,0.0007944025,0.0007596505,0.005949561,0.002359816,0.001417264,0.0007342895,0.0145404205,0.005848656,0.0022649055,0.0007523315,0.007034297,0.004811181,0.002578197,0.002864471,0.000771378,0.0064392075,0.007013043,0.000772019,0.0083754855,0.000830341,0.0038433725,0.0007349705,0.007924671,0.002875508,0.001509797,0.0069568655,0.000860283,0.0069746865,0.0007502115,0.0047166335,0.003464208,0.0031357365,0.003405604,0.002388006,0.003969343,0.004518158,0.001029103,0.003234838,0.0059522995,0.0070631085,0.002146965,0.003733338,0.001804717,0.0093227195,0.00075247,0.0036988385,0.0012657405,0.0007327255,0.004910831,0.0021513,0.000735396,0.0040070285,0.001389722,0.0039196875,0.000827808,0.0051913465,0.000883437,0.00194779,0.0028126955,0.005003323,0.0090083035,0.005796367,0.0010923295,0.0060995605,0.0052656495,0.00105973,0.0060377005,0.0049560845,0.000731355,0.00409559,0.0029661075,0.004285862,0.0007568095,0.008261666,0.0007679025,0.0007223865,0.0076916675,0.004558512,0.0029453665,0.0021817055,0.0049798415,0.004338992,0.002472455,0.0028379195,0.0027264305,0.000736651,0.0059742785,0.006203282,0.0008076305,0.004283564,0.0044123615,0.003150064,0.003195358,0.0059553665,0.0047041615,0.004512675,0.006711659,0.010851263,0.016986833,0.0010918125,0.0050693535,0.0020506755,0.0054904145,0.000807475,0.005959061,0.0008234585,0.00632142,0.0043793985,0.000755163,0.0050605515,0.0046815255,0.0007508355,0.0077342655,0.002911751,0.000743669,0.0037983735,0.000795958,0.0040869085,0.003664685,0.003368273,0.000752899,0.0046383515,0.004240999,0.003826772,0.0010596765,0.005601022}	0.00260718625	\N	\N	\N	\N	3.7322497347394303e-07	9.393904314411024e-07	\N	0.000576655	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 17.22, "path": "avx512", "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "Intel(R) Xeon(R) Processor @ 2.60GHz", "threads": 2, "clock_mhz": 2593.906}	f	2026-12-25 17:03:36.403854+00
22	22	2	0	\N	f	1	3	ok	\N	\N	\N	9.163715297450425e-06	1.1422985067198306	wall	budget	706	{1.9626426345609067e-05,6.706246458923513e-06,1.2038473087818697e-05,1.4752898016997166e-05,1.0632131728045326e-05,5.344290368271955e-06,2.486090651558074e-06,2.4121536827195464e-05,4.75442776203966e-06,1.1295086402266289e-05,1.1330121813031162e-05,8.18833569405099e-06,1.3851351274787536e-05,1.1237579320113314e-05,6.742798866855524e-06,1.0073143059490086e-05,1.2713111898016996e-05,4.727406515580737e-06,1.787664164305949e-05,2.595767705382436e-06,1.2678386685552408e-05,9.428624645892352e-06,1.4524118980169972e-05,1.1184521246458922e-05,1.0621059490084986e-05,9.67394759206799e-06,2.506689801699717e-06,1.0681460339943343e-05,1.109620821529745e-05,8.38428611898017e-06,2.494160056657224e-06,1.4089886685552408e-05,2.499111898016997e-06,1.5684232294617563e-05,1.0123327195467422e-05,2.4967492917847027e-06,1.931697450424929e-05,1.346941926345609e-05,1.3041296033994335e-05,5.165317280453258e-06,2.4910934844192633e-06,9.396243626062323e-06,1.2980240793201133e-05,5.849556657223796e-06,1.848765014164306e-05,2.5060906515580737e-06,1.3581845609065155e-05,8.331181303116146e-06,2.493101983002833e-06,1.2862961756373937e-05,1.7679065155807366e-05,2.746151558073654e-06,1.0467039660056657e-05,1.270034419263456e-05,1.3382699716713883e-05,1.1160645892351274e-05,4.9223271954674215e-06,2.470026912181303e-06,2.00366940509915e-05,9.559889518413598e-06,8.304929178470255e-06,2.4864518413597734e-06,2.270654107648725e-05,6.535627478753541e-06,4.845033994334278e-06,1.74817776203966e-05,9.474257790368272e-06,2.5082223796033995e-06,1.9437287535410765e-05,2.6192804532577904e-06,1.306621104815864e-05,2.4976940509915017e-06,2.140755240793201e-05,2.4955651558073653e-06,2.3319378186968837e-05,1.718061331444759e-05,1.0158886685552408e-05,9.537322946175638e-06,5.9456055240793196e-05,2.513601983002833e-06,2.503573654390935e-06,1.7828851274787535e-05,1.0177155807365439e-05,1.0957762039660056e-05,1.679233569405099e-05,9.87006090651558e-06,2.4824305949008496e-06,2.117731303116147e-05,1.277987818696884e-05,2.5455651558073653e-06,1.347918555240793e-05,1.2634495750708217e-05,1.1515436260623229e-05,8.07106090651558e-06,8.407178470254958e-06,1.3355620396600568e-05,2.4931260623229463e-06,1.404014730878187e-05,1.1985446175637394e-05,1.2523049575070821e-05,1.0915835694050991e-05,1.1633270538243626e-05,2.510398016997167e-06,1.706423371104816e-05,1.5208454674220963e-05,5.5600934844192635e-06,4.410576487252125e-06,1.1208182719546741e-05,8.098337110481587e-06,1.192657790368272e-05,2.7030226628895185e-06,2.4757818696883852e-06,1.5388706798866856e-05,2.537014164305949e-06,3.1834291784702545e-06,3.586903682719547e-06,4.71843342776204e-06,1.9137664305949008e-05,2.5077960339943344e-06,4.321684135977337e-06,2.5097804532577905e-06,5.494396600566572e-06,2.601317280453258e-06,1.0713822946175637e-05,2.4831628895184136e-06,9.487832861189802e-06,4.024522662889518e-06,2.4972648725212466e-06,8.08320821529745e-06,7.734856940509915e-06,1.6190732294617563e-05,8.510695467422097e-06,6.885410764872522e-06,2.7039376770538245e-06,9.982909348441926e-06,1.3386305949008499e-05,2.053339943342776e-05,1.4068281869688385e-05,1.4178703966005665e-05,2.4903229461756375e-06,1.694408923512748e-05,9.324477337110482e-06,4.74778328611898e-06,6.55757223796034e-06,4.76678895184136e-06,6.590793201133145e-06,2.500055240793201e-06,1.0425311614730878e-05,2.520467422096317e-06,9.627594900849859e-06,6.039131728045326e-06,1.0701600566572238e-05,2.535359773371105e-06,2.4861345609065156e-06,4.874929178470254e-06,1.6867759206798865e-05,1.1071579320113314e-05,2.4860141643059493e-06,1.9649957507082155e-05,1.283085835694051e-05,2.518059490084986e-06,1.2435398016997165e-05,8.638609065155807e-06,1.625076628895184e-05,1.905885269121813e-05,1.3069718130311617e-05,2.4915949008498584e-06,2.274879178470255e-05,1.8287898016997166e-05,1.3264712464589236e-05,8.586427762039659e-06,8.343052407932011e-06,8.864484419263456e-06,1.603043626062323e-05,1.4755094900849859e-05,2.4975665722379602e-06,2.188203824362606e-05,6.7207776203966e-06,8.722412181303117e-06,2.4818059490084987e-06,1.4789260623229463e-05,1.0646582152974504e-05,2.492e-06,2.3433338526912185e-05,8.373269121813031e-06,2.6020198300283286e-06,1.973594192634561e-05,2.497e-06,1.1631471671388102e-05,9.163715297450425e-06,2.497276203966006e-06,9.85737818696884e-06,1.1899720963172805e-05,1.7408178470254956e-05,1.3892463172804533e-05,2.4748796033994332e-06,2.496140226628895e-06,2.229704249291785e-05,1.4351784702549576e-06,1.3839745042492918e-06,1.523192492917847e-05,1.4457096317280452e-06,1.4177124645892352e-06,1.5058763456090651e-05,4.080041076487252e-06,3.433582152974504e-06,1.081643909348442e-05,1.4226713881019831e-06,1.3827237960339944e-06,8.430273371104815e-06,1.3829603399433427e-06,7.020709631728045e-06,1.4487422096317279e-06,3.276895184135977e-06,4.2527492917847025e-06,1.3817917847025496e-06,1.3401957507082153e-05,1.3889150141643057e-06,7.73065864022663e-06,5.9322152974504255e-06,1.4607932011331445e-06,1.3821317280453258e-06,7.941033994334278e-06,1.3910113314447592e-06,5.7803640226628896e-06,9.937796033994333e-06,1.3871331444759207e-06,9.44929745042493e-06,1.5585779036827196e-06}	9.163715297450425e-06	\N	\N	\N	\N	6.593092459643473e-08	8.270844967870748e-08	\N	0.000284583	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 17.76, "path": "avx512", "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "Intel(R) Xeon(R) Processor @ 2.60GHz", "threads": 2, "clock_mhz": 2593.906}	f	2026-12-25 17:03:40.433402+00
23	22	3	0	\N	t	2	4	ok	\N	\N	\N	0.01	\N	harness	\N	\N	\N	\N	\N	\N	1000000	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 17.76, "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "Intel(R) Xeon(R) Processor @ 2.60GHz", "clock_mhz": 2593.906}	f	2026-12-25 17:03:41.339801+00
24	22	4	0	\N	t	3	5	crashed	the command failed (exit status 1); its output is in the job's log	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 17.76, "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "Intel(R) Xeon(R) Processor @ 2.60GHz", "clock_mhz": 2593.906}	f	2026-12-25 17:03:42.034068+00
25	23	5	0	\N	t	1	4	ok	\N	\N	0.02 s is above the threshold of 0.015	0.02	\N	harness	\N	\N	\N	\N	\N	\N	1000000	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 20.58, "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "Intel(R) Xeon(R) Processor @ 2.60GHz", "clock_mhz": 2593.906}	f	2026-12-25 17:03:44.526948+00
26	24	6	0	\N	f	1	6	unsupported	no Poplar SDK: source its enable script, or set the option ipu.sdk to its directory	no-device	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{"notes": {"worker": "devel", "unsettled": "busy"}}	f	2026-12-25 17:03:46.365212+00
\.
COPY kfarm.runs (id, project, suite, commit_sha, branch, dirty, seed, priority, attended, request, state, cancel_requested, verdict, notes, planned_jobs, finished_jobs, result_count, import_key, created_at, finished_at) FROM stdin;
1	kernelfarm	imported	c01	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x1abb0f668f86d558095b99404019787ece2d889f9f410a4800975e33683ade8c	2026-01-01 00:00:00+00	2026-01-01 00:00:00+00
2	kernelfarm	imported	c02	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xf7dbf9367bcdca204f673d42dafb951fb9f28821d63586395be2ba774aee7be0	2026-01-02 00:00:00+00	2026-01-02 00:00:00+00
3	kernelfarm	imported	c03	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x91a99f7bbde66f2d577cf7f35c15667be6e03cae9e6f7ef9629a49f42195c35f	2026-01-03 00:00:00+00	2026-01-03 00:00:00+00
4	kernelfarm	imported	c04	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xde1b7297968fb5d10a45f2c6fe851a4fbce7e634eb47c770a9ca3f47bd7c7b2a	2026-01-04 00:00:00+00	2026-01-04 00:00:00+00
5	kernelfarm	imported	c05	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x6093a4a46ccfb649dfb046e4bcbaa7ef972b0b2e4235d7941ccf2c3305156e9d	2026-01-05 00:00:00+00	2026-01-05 00:00:00+00
6	kernelfarm	imported	c06	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x7e0430d63a4541eec169b7dcbf27cb5ca0fa0e74816470a47bc35ae7f0cac88b	2026-01-06 00:00:00+00	2026-01-06 00:00:00+00
7	kernelfarm	imported	c07	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xe3c162581f98ceb1bf6c4729f84fca0d874c420dfb0c2f3d38a69f323b0f3a29	2026-01-07 00:00:00+00	2026-01-07 00:00:00+00
8	kernelfarm	imported	c08	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x8d61004e4974a8fdd61f986ed6fdd8faeea52fcc91d81cb80123eaedbb31d8fc	2026-01-08 00:00:00+00	2026-01-08 00:00:00+00
9	kernelfarm	imported	c09	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x07aef6313bbb9e860a5bf6147c8612bf7e154d636ee25ea53686abb427e5128d	2026-01-09 00:00:00+00	2026-01-09 00:00:00+00
10	kernelfarm	imported	c10	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x3b2fb3abfc44b042f11fc900c53482253ebdaaf5310734b53fa21106befd8faa	2026-01-10 00:00:00+00	2026-01-10 00:00:00+00
11	kernelfarm	imported	c11	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xbf0b1286043997945b51d841b25c86cc647a800237031351d044dbd9dfcb06e0	2026-01-11 00:00:00+00	2026-01-11 00:00:00+00
12	kernelfarm	imported	c12	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xac415229aa29d92816eee12b8bdba9ce48f16d97db24f7a032f80ea84ea8b7d7	2026-01-12 00:00:00+00	2026-01-12 00:00:00+00
13	kernelfarm	imported	c13	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xe2fc307c2ba6a7517b0677bf6e5a8d431d4d24ff4e6a029b634f54b061efe77f	2026-01-13 00:00:00+00	2026-01-13 00:00:00+00
14	kernelfarm	imported	c14	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x1fa1e93952d3efa258106ff43b3375e65cdf09ccdaa80acd024468f77f33bdc9	2026-01-14 00:00:00+00	2026-01-14 00:00:00+00
15	kernelfarm	imported	c15	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x026a91657c1d53cd1d48037876327bfdf830e7e9ca393197b527c523258077d0	2026-01-15 00:00:00+00	2026-01-15 00:00:00+00
16	kernelfarm	imported	c16	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x1c86941111a04ed409e63f1332b315746b4be439cc76c47ae1df7ab3a24fc8ff	2026-01-16 00:00:00+00	2026-01-16 00:00:00+00
17	kernelfarm	imported	c17	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xe7b231ea31eba0a526181fe51e1f24d64c9acdbc66c89c1b4d67fd84649a17c7	2026-01-17 00:00:00+00	2026-01-17 00:00:00+00
18	kernelfarm	imported	c18	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x681cb2612f9a679f16307a01caab18ce294f3ebe3b9a09fd074e956cbe6ee056	2026-01-18 00:00:00+00	2026-01-18 00:00:00+00
19	kernelfarm	imported	c19	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xb7d56814f32964bbb884b12a0447c33d41f0401582f44f3e349ac94a56267ac8	2026-01-19 00:00:00+00	2026-01-19 00:00:00+00
20	kernelfarm	imported	c20	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xd8fd8c8585e22e945bb45def4c3271d95f1547cb8875bc2fc3bb38959811d4b7	2026-01-20 00:00:00+00	2026-01-20 00:00:00+00
23	lab	kept	99966e58bc0a51bca103639f9f68efafd2924b0d	trunk	f	6225475016755006	3	f	{"per": "machine", "seed": 6225475016755006, "grace": 60, "suite": "kept", "branch": "trunk", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df", "commit": "99966e58bc0a51bca103639f9f68efafd2924b0d", "filter": {"cases": ["own"]}, "project": "lab", "priority": 3, "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200}	finished	f	regressed	{}	1	1	1	\N	2026-12-25 17:03:43.330057+00	2026-12-25 17:03:45.412959+00
21	kernelfarm	smoke	3d417e4b3383d86443284e484c62d3f84b595c73	trunk	f	7429475494428868	3	f	{"per": "machine", "seed": 7429475494428868, "grace": 60, "suite": "smoke", "branch": "trunk", "commit": "3d417e4b3383d86443284e484c62d3f84b595c73", "filter": {"cases": ["odd-length/*"], "backends": ["cpu"], "variants": ["tuned"]}, "project": "kernelfarm", "priority": 3, "suite_yaml": "suite: smoke\\ndescription: A few real attention cases, to see in seconds that a farm works.\\nbenchmarks:\\n  - name: forward\\n    op: attention-forward\\n    variants: [scalar, tuned]\\n    cases:\\n      grouped-causal: {batch: 2, seq: 256, heads: 4, kv_heads: 2, head_dim: 64, causal: true, layout: bthd}\\n      odd-length: {batch: 1, seq: 203, heads: 6, head_dim: 80}\\n", "queue_timeout": 7200}	finished	f	pass	{}	1	1	1	\N	2026-12-25 17:03:33.839159+00	2026-12-25 17:03:37.468899+00
22	lab	kept	3d417e4b3383d86443284e484c62d3f84b595c73	trunk	f	591981690011556	3	f	{"per": "machine", "seed": 591981690011556, "grace": 60, "suite": "kept", "branch": "trunk", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c", "commit": "3d417e4b3383d86443284e484c62d3f84b595c73", "project": "lab", "priority": 3, "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200}	finished	f	incorrect	{}	3	3	3	\N	2026-12-25 17:03:37.909299+00	2026-12-25 17:03:42.715243+00
24	kernelfarm	smoke	99966e58bc0a51bca103639f9f68efafd2924b0d	trunk	f	1384848792275619	3	f	{"per": "machine", "seed": 1384848792275619, "grace": 60, "suite": "smoke", "branch": "trunk", "commit": "99966e58bc0a51bca103639f9f68efafd2924b0d", "filter": {"cases": ["odd-length/*"], "backends": ["ipu"], "variants": ["tuned"]}, "project": "kernelfarm", "priority": 3, "suite_yaml": "suite: smoke\\ndescription: A few real attention cases, to see in seconds that a farm works.\\nbenchmarks:\\n  - name: forward\\n    op: attention-forward\\n    variants: [scalar, tuned]\\n    cases:\\n      grouped-causal: {batch: 2, seq: 256, heads: 4, kv_heads: 2, head_dim: 64, causal: true, layout: bthd}\\n      odd-length: {batch: 1, seq: 203, heads: 6, head_dim: 80}\\n", "queue_timeout": 7200}	finished	f	incomplete	{}	1	1	1	\N	2026-12-25 17:03:45.732939+00	2026-12-25 17:03:46.464755+00
\.
COPY kfarm.series (id, project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes) FROM stdin;
1	kernelfarm	imported	copy	default	none	cpu	c9277d5d-8312-430d-9eaf-83a8b04798f9	harness	external	command	{}	\N	\N
2	kernelfarm	smoke	odd-length/forward	tuned	f32	cpu	47b74bea-cb42-4b02-9eec-1e57baaad554	device	285e08c2088fd262	attention-forward	{"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}	79121280	1563912
3	lab	kept	product	tuned	f32	cpu	47b74bea-cb42-4b02-9eec-1e57baaad554	device	bc6650fae676dd35	matmul	{"k": 64, "m": 8, "n": 64}	65536	20480
4	lab	kept	own/copy	default	none	cpu	47b74bea-cb42-4b02-9eec-1e57baaad554	harness	external	command	{}	\N	\N
5	lab	kept	broken	default	none	cpu	47b74bea-cb42-4b02-9eec-1e57baaad554	harness	external	command	{}	\N	\N
6	kernelfarm	smoke	odd-length/forward	tuned	f32	ipu	47b74bea-cb42-4b02-9eec-1e57baaad554	device	285e08c2088fd262	attention-forward	{"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}	79121280	1563912
\.
COPY kfarm.settings (key, value) FROM stdin;
farm-id	iqir4nlnnm
signing-key	XD7OFNMGV6GNFPBT72JJIBEKAYRC4OHCTRY2Y6JGCPL3NT7LSUA5
reader-password	U2OWIECW5O3GKZ7OFPQUSV64WY
turn-imports	
turn-canaries	
\.
COPY kfarm.tokens (id, sha256, role, name, machine_id, created_at, expires_at, revoked_at) FROM stdin;
1	\\xf1de872817292413cebaaaa0184cf2a636ec59bb3642386f3185b40002b7ecf7	admin	admin.token	\N	2026-12-25 17:03:20.262276+00	\N	\N
2	\\xba539e99ded644f07142c15d30414009a7baa4446d92f4bedb94401ecec4f51a	enroll		\N	2026-12-25 17:03:30.887733+00	\N	\N
3	\\xc047e7dd87a8f0fd6b5984b5cb9d12cdcd03c3b506053aefc79de8cc3b199bfb	worker	box	47b74bea-cb42-4b02-9eec-1e57baaad554	2026-12-25 17:03:31.665113+00	\N	\N
\.
SELECT pg_catalog.setval('kfarm.canaries_id_seq', 3, true);
SELECT pg_catalog.setval('kfarm.incidents_id_seq', 1, false);
SELECT pg_catalog.setval('kfarm.jobs_id_seq', 6, true);
SELECT pg_catalog.setval('kfarm.lanes_id_seq', 4, true);
SELECT pg_catalog.setval('kfarm.machine_events_id_seq', 2, true);
SELECT pg_catalog.setval('kfarm.migrations_id_seq', 5, true);
SELECT pg_catalog.setval('kfarm.results_id_seq', 26, true);
SELECT pg_catalog.setval('kfarm.runs_id_seq', 24, true);
SELECT pg_catalog.setval('kfarm.series_id_seq', 6, true);
SELECT pg_catalog.setval('kfarm.tokens_id_seq', 3, true);
ALTER TABLE ONLY kfarm.bundle_pieces
    ADD CONSTRAINT bundle_pieces_pkey PRIMARY KEY (digest, "position");
ALTER TABLE ONLY kfarm.bundles
    ADD CONSTRAINT bundles_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY kfarm.canaries
    ADD CONSTRAINT canaries_attempt_key UNIQUE (attempt);
ALTER TABLE ONLY kfarm.canaries
    ADD CONSTRAINT canaries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.ceilings
    ADD CONSTRAINT ceilings_pkey PRIMARY KEY (machine_id, backend);
ALTER TABLE ONLY kfarm.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.lanes
    ADD CONSTRAINT lanes_run_id_machine_id_key UNIQUE (run_id, machine_id);
ALTER TABLE ONLY kfarm.machine_events
    ADD CONSTRAINT machine_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.machines
    ADD CONSTRAINT machines_name_key UNIQUE (name);
ALTER TABLE ONLY kfarm.machines
    ADD CONSTRAINT machines_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.results
    ADD CONSTRAINT results_import_key_key UNIQUE (import_key);
ALTER TABLE ONLY kfarm.results
    ADD CONSTRAINT results_job_id_part_key UNIQUE (job_id, part);
ALTER TABLE ONLY kfarm.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.results
    ADD CONSTRAINT results_run_id_arrival_key UNIQUE (run_id, arrival);
ALTER TABLE ONLY kfarm.runs
    ADD CONSTRAINT runs_import_key_key UNIQUE (import_key);
ALTER TABLE ONLY kfarm.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.series
    ADD CONSTRAINT series_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.series
    ADD CONSTRAINT series_project_suite_name_variant_dtype_backend_machine_id__key UNIQUE (project, suite, name, variant, dtype, backend, machine_id, timer, definition);
ALTER TABLE ONLY kfarm.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY kfarm.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.tokens
    ADD CONSTRAINT tokens_sha256_key UNIQUE (sha256);
CREATE INDEX canaries_machine_id_backend_id_idx ON kfarm.canaries USING btree (machine_id, backend, id);
CREATE INDEX jobs_lane_id_id_idx ON kfarm.jobs USING btree (lane_id, id);
CREATE INDEX machine_events_machine_id_id_idx ON kfarm.machine_events USING btree (machine_id, id);
CREATE UNIQUE INDEX one_live_token_a_machine ON kfarm.tokens USING btree (machine_id) WHERE (revoked_at IS NULL);
CREATE UNIQUE INDEX one_open_incident ON kfarm.incidents USING btree (machine_id, backend) WHERE (ended_at IS NULL);
CREATE INDEX open_lanes ON kfarm.lanes USING btree (machine_id) WHERE (finished_at IS NULL);
CREATE INDEX open_runs ON kfarm.runs USING btree (id) WHERE (finished_at IS NULL);
CREATE INDEX results_series_id_measured_at_idx ON kfarm.results USING btree (series_id, measured_at);
CREATE TRIGGER record_event AFTER UPDATE ON kfarm.machines FOR EACH ROW WHEN (((old.state <> new.state) OR (old.ailment IS DISTINCT FROM new.ailment))) EXECUTE FUNCTION kfarm.record_machine_event();
ALTER TABLE ONLY kfarm.bundle_pieces
    ADD CONSTRAINT bundle_pieces_digest_fkey FOREIGN KEY (digest) REFERENCES kfarm.bundles(digest) ON DELETE CASCADE;
ALTER TABLE ONLY kfarm.canaries
    ADD CONSTRAINT canaries_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.ceilings
    ADD CONSTRAINT ceilings_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.incidents
    ADD CONSTRAINT incidents_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.jobs
    ADD CONSTRAINT jobs_lane_id_fkey FOREIGN KEY (lane_id) REFERENCES kfarm.lanes(id);
ALTER TABLE ONLY kfarm.jobs
    ADD CONSTRAINT jobs_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.lanes
    ADD CONSTRAINT lanes_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.lanes
    ADD CONSTRAINT lanes_run_id_fkey FOREIGN KEY (run_id) REFERENCES kfarm.runs(id);
ALTER TABLE ONLY kfarm.machine_events
    ADD CONSTRAINT machine_events_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.results
    ADD CONSTRAINT results_job_id_fkey FOREIGN KEY (job_id) REFERENCES kfarm.jobs(id);
ALTER TABLE ONLY kfarm.results
    ADD CONSTRAINT results_run_id_fkey FOREIGN KEY (run_id) REFERENCES kfarm.runs(id);
ALTER TABLE ONLY kfarm.results
    ADD CONSTRAINT results_series_id_fkey FOREIGN KEY (series_id) REFERENCES kfarm.series(id);
ALTER TABLE ONLY kfarm.series
    ADD CONSTRAINT series_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.tokens
    ADD CONSTRAINT tokens_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
