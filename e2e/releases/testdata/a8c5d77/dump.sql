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
CREATE FUNCTION kfarm.free_commit_time(of_project text, of_sha text, wanted timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    AS $$
BEGIN
    PERFORM FROM (SELECT * FROM kfarm.commits WHERE commit_time = wanted OFFSET 0) rival
    WHERE project = of_project AND sha <> of_sha AND same_as IS NULL;
    IF NOT FOUND THEN
        RETURN wanted;
    END IF;
    RETURN (SELECT commit_time + interval '1 microsecond' FROM kfarm.commits
        WHERE project = of_project AND commit_time >= wanted AND commit_time < wanted + interval '0.5 seconds' ORDER BY commit_time DESC LIMIT 1);
END $$;
CREATE PROCEDURE kfarm.inherit_comments(IN target regclass)
    LANGUAGE plpgsql
    AS $$
DECLARE
    namesake record;
BEGIN
    FOR namesake IN
        SELECT DISTINCT ON (bare.attname) bare.attname, col_description(other.attrelid, other.attnum) AS comment
        FROM pg_attribute bare JOIN pg_attribute other USING (attname) JOIN pg_class c ON c.oid = other.attrelid
        WHERE bare.attrelid = target AND col_description(target, bare.attnum) IS NULL
            AND c.relkind = 'v' AND c.relnamespace = 'public'::regnamespace AND col_description(other.attrelid, other.attnum) IS NOT NULL
        ORDER BY bare.attname, c.relname NOT IN ('tflops_history', 'all_results'), c.oid
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', target, namesake.attname, namesake.comment);
    END LOOP;
END $$;
CREATE FUNCTION kfarm.move_with_commit() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    UPDATE kfarm.commits SET commit_time = NEW.commit_time WHERE (project, same_as) = (NEW.project, NEW.sha);
    UPDATE kfarm.runs SET commit_time = NEW.commit_time WHERE (project, commit_sha) = (NEW.project, NEW.sha);
    RETURN NULL;
END $$;
CREATE FUNCTION kfarm.move_with_run() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    UPDATE kfarm.results SET commit_time = NEW.commit_time, mainline = NEW.mainline, excluded = NEW.excluded_at IS NOT NULL
    WHERE run_id = NEW.id;
    RETURN NULL;
END $$;
CREATE FUNCTION kfarm.peak_flops(backend text, dtype text, f32_flops double precision, f16_flops double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN ((dtype = 'f16'::text) AND (backend <> 'cpu'::text)) THEN f16_flops ELSE f32_flops END;
CREATE FUNCTION kfarm.place_result() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    SELECT commit_time, mainline, excluded_at IS NOT NULL INTO NEW.commit_time, NEW.mainline, NEW.excluded
    FROM kfarm.runs WHERE id = NEW.run_id;
    RETURN NEW;
END $$;
CREATE FUNCTION kfarm.place_run() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    NEW.commit_time := NEW.created_at;
    IF NEW.commit_sha IS NOT NULL THEN
        -- The conflict locks the row, so the commit cannot move before this run is there to move with it.
        INSERT INTO kfarm.commits AS c (project, sha, commit_time)
        VALUES (NEW.project, NEW.commit_sha, kfarm.free_commit_time(NEW.project, NEW.commit_sha, NEW.created_at))
        ON CONFLICT (project, sha) DO UPDATE SET commit_time = excluded.commit_time
        WHERE c.committed_at IS NULL AND c.same_as IS NULL AND excluded.commit_time < c.commit_time;
        SELECT commit_time INTO NEW.commit_time FROM kfarm.commits WHERE (project, sha) = (NEW.project, NEW.commit_sha);
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION kfarm.queue_moved_results() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, former_place) VALUES (NEW.id, OLD.commit_time);
    RETURN NULL;
END $$;
CREATE FUNCTION kfarm.queue_new_results() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, after_arrival) VALUES (NEW.id, OLD.result_count);
    RETURN NULL;
END $$;
CREATE FUNCTION kfarm.record_machine_event() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO kfarm.machine_events (machine_id, old_state, new_state, reason)
    VALUES (NEW.id, OLD.state, NEW.state, coalesce(NEW.reason, NEW.ailment));
    UPDATE kfarm.machines SET state_since = now() WHERE id = NEW.id AND OLD.state <> NEW.state;
    RETURN NULL;
END $$;
CREATE FUNCTION kfarm.series_of(of_project text, of_suite text, spec jsonb, machine uuid) RETURNS bigint
    LANGUAGE plpgsql
    SET enable_sort TO 'off'
    AS $$
DECLARE
    found_id bigint;
BEGIN
    LOOP
        SELECT id INTO found_id FROM (
            SELECT * FROM kfarm.series
            WHERE (project, suite, name, variant, dtype, backend, machine_id, timer, definition) >=
                (of_project, of_suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition')
            ORDER BY project, suite, name, variant, dtype, backend, machine_id, timer, definition LIMIT 1) nearest
        WHERE (project, suite, name, variant, dtype, backend, machine_id, timer, definition) =
            (of_project, of_suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition');
        IF NOT FOUND THEN
            INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes)
            VALUES (of_project, of_suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition',
                spec->>'op', spec->'params', (spec->'work'->>'flops')::float8, (spec->'work'->>'bytes')::float8)
            ON CONFLICT DO NOTHING RETURNING id INTO found_id;
        END IF;
        IF FOUND THEN
            RETURN found_id;
        END IF;
    END LOOP;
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
    gate text,
    base_commit text,
    pull_request integer,
    superseded_by bigint,
    commit_time timestamp with time zone NOT NULL,
    mainline boolean GENERATED ALWAYS AS (((NOT dirty) AND (COALESCE(branch, ''::text) = ANY (ARRAY['main'::text, 'master'::text, 'trunk'::text])))) STORED NOT NULL,
    excluded_at timestamp with time zone,
    excluded_reason text,
    CONSTRAINT ended_runs_account_for_every_job CHECK (((verdict IS NULL) OR (finished_jobs = planned_jobs))),
    CONSTRAINT ended_runs_have_verdicts CHECK ((((state = ANY (ARRAY['finished'::text, 'cancelled'::text])) = (verdict IS NOT NULL)) AND ((verdict IS NULL) = (finished_at IS NULL)))),
    CONSTRAINT exclusions_say_why CHECK (((excluded_at IS NULL) = (excluded_reason IS NULL))),
    CONSTRAINT no_pass_without_results CHECK (((verdict <> 'pass'::text) OR (result_count > 0))),
    CONSTRAINT runs_base_commit_check CHECK ((base_commit <> ''::text)),
    CONSTRAINT runs_branch_check CHECK ((branch <> ''::text)),
    CONSTRAINT runs_check CHECK (((finished_jobs >= 0) AND (finished_jobs <= planned_jobs))),
    CONSTRAINT runs_check1 CHECK ((result_count >= finished_jobs)),
    CONSTRAINT runs_check2 CHECK (((import_key IS NULL) <> (seed IS NULL))),
    CONSTRAINT runs_check3 CHECK (((superseded_by IS NULL) OR cancel_requested)),
    CONSTRAINT runs_commit_sha_check CHECK ((commit_sha <> ''::text)),
    CONSTRAINT runs_excluded_reason_check CHECK ((excluded_reason <> ''::text)),
    CONSTRAINT runs_gate_check CHECK ((gate = ANY (ARRAY['paired'::text, 'history'::text, 'self-test'::text]))),
    CONSTRAINT runs_priority_check CHECK (((priority >= 1) AND (priority <= 5))),
    CONSTRAINT runs_project_check CHECK ((project <> ''::text)),
    CONSTRAINT runs_pull_request_check CHECK ((pull_request > 0)),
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
COMMENT ON COLUMN kfarm.runs.gate IS 'What its times are held against, if anything.';
COMMENT ON COLUMN kfarm.runs.base_commit IS 'The commit that it is compared with.';
COMMENT ON COLUMN kfarm.runs.pull_request IS 'Number of the pull or merge request, if the run is of one.';
COMMENT ON COLUMN kfarm.runs.superseded_by IS 'The run of a newer push, for whose sake this one was asked to stop.';
COMMENT ON COLUMN kfarm.runs.commit_time IS 'The commit''s place in history, or created_at if there is no commit.';
COMMENT ON COLUMN kfarm.runs.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN kfarm.runs.excluded_at IS 'When it was excluded from history.';
COMMENT ON COLUMN kfarm.runs.excluded_reason IS 'Why.';
CREATE FUNCTION kfarm.series_of(run kfarm.runs, spec jsonb, machine uuid) RETURNS bigint
    LANGUAGE sql
    RETURN kfarm.series_of((run).project, (run).suite, spec, machine);
CREATE TABLE kfarm.alerts (
    id bigint NOT NULL,
    project text NOT NULL,
    branch text NOT NULL,
    commit_sha text DEFAULT ''::text NOT NULL,
    place timestamp with time zone NOT NULL,
    first_place timestamp with time zone NOT NULL,
    last_place timestamp with time zone NOT NULL,
    good_commit text DEFAULT ''::text NOT NULL,
    bad_commit text DEFAULT ''::text NOT NULL,
    slower integer DEFAULT 0 NOT NULL,
    faster integer DEFAULT 0 NOT NULL,
    lead_id bigint,
    cause text DEFAULT 'code'::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    bisect_command text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    withdrawn_at timestamp with time zone,
    acknowledged_at timestamp with time zone,
    acknowledged_by text,
    note text DEFAULT ''::text NOT NULL,
    state text GENERATED ALWAYS AS (
CASE
    WHEN (withdrawn_at IS NOT NULL) THEN 'withdrawn'::text
    WHEN (acknowledged_at IS NOT NULL) THEN 'acknowledged'::text
    ELSE 'open'::text
END) STORED NOT NULL,
    news_since timestamp with time zone,
    notify_attempts integer DEFAULT 0 NOT NULL,
    notify_after timestamp with time zone,
    notified_at timestamp with time zone,
    CONSTRAINT alerts_cause_check CHECK ((cause = ANY (ARRAY['code'::text, 'machine'::text]))),
    CONSTRAINT alerts_check CHECK (((acknowledged_by IS NULL) = (acknowledged_at IS NULL))),
    CONSTRAINT alerts_faster_check CHECK ((faster >= 0)),
    CONSTRAINT alerts_slower_check CHECK ((slower >= 0))
);
COMMENT ON TABLE kfarm.alerts IS 'The steps at one commit of one branch. None is ever deleted.';
COMMENT ON COLUMN kfarm.alerts.id IS 'The alert''s number.';
COMMENT ON COLUMN kfarm.alerts.project IS 'The project.';
COMMENT ON COLUMN kfarm.alerts.branch IS 'The branch, or empty.';
COMMENT ON COLUMN kfarm.alerts.commit_sha IS 'The likeliest first commit after the steps, or empty.';
COMMENT ON COLUMN kfarm.alerts.place IS 'Where that commit lies in commit order.';
COMMENT ON COLUMN kfarm.alerts.first_place IS 'Where the earliest range of its steps starts.';
COMMENT ON COLUMN kfarm.alerts.last_place IS 'Where the latest ends.';
COMMENT ON COLUMN kfarm.alerts.good_commit IS 'The last commit that is surely before the clearest of its steps.';
COMMENT ON COLUMN kfarm.alerts.bad_commit IS 'The first commit that is surely after it.';
COMMENT ON COLUMN kfarm.alerts.slower IS 'How many steps made a series slower.';
COMMENT ON COLUMN kfarm.alerts.faster IS 'How many made one faster.';
COMMENT ON COLUMN kfarm.alerts.lead_id IS 'The leading step: the largest slowdown, or else the largest speed-up.';
COMMENT ON COLUMN kfarm.alerts.cause IS 'The likelier cause.';
COMMENT ON COLUMN kfarm.alerts.reason IS 'The evidence for it.';
COMMENT ON COLUMN kfarm.alerts.bisect_command IS 'Finds the commit within the range, or empty if there is no range.';
COMMENT ON COLUMN kfarm.alerts.created_at IS 'When it was raised.';
COMMENT ON COLUMN kfarm.alerts.withdrawn_at IS 'Since when it has had no steps.';
COMMENT ON COLUMN kfarm.alerts.acknowledged_at IS 'When it was acknowledged.';
COMMENT ON COLUMN kfarm.alerts.acknowledged_by IS 'The token that did so.';
COMMENT ON COLUMN kfarm.alerts.note IS 'What was said then.';
COMMENT ON COLUMN kfarm.alerts.state IS 'Withdrawal and acknowledgement in one word.';
COMMENT ON COLUMN kfarm.alerts.news_since IS 'Since when it has been worth sending to the webhook. Old history never is.';
COMMENT ON COLUMN kfarm.alerts.notify_attempts IS 'How often sending has begun.';
COMMENT ON COLUMN kfarm.alerts.notify_after IS 'When sending may begin again.';
COMMENT ON COLUMN kfarm.alerts.notified_at IS 'When the webhook took it.';
ALTER TABLE kfarm.alerts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.bisection_steps (
    bisection_id bigint NOT NULL,
    "position" integer NOT NULL,
    phase text NOT NULL,
    base integer NOT NULL,
    head integer NOT NULL,
    run_id bigint NOT NULL,
    reading jsonb,
    CONSTRAINT bisection_steps_base_check CHECK ((base >= 0)),
    CONSTRAINT bisection_steps_check CHECK ((head >= base)),
    CONSTRAINT bisection_steps_phase_check CHECK ((phase = ANY (ARRAY['confirm'::text, 'halve'::text, 'verify'::text]))),
    CONSTRAINT bisection_steps_position_check CHECK (("position" >= 0))
);
COMMENT ON TABLE kfarm.bisection_steps IS 'The comparisons of a bisection. They are all of its state.';
COMMENT ON COLUMN kfarm.bisection_steps.bisection_id IS 'The bisection.';
COMMENT ON COLUMN kfarm.bisection_steps."position" IS 'Order within it, from 0.';
COMMENT ON COLUMN kfarm.bisection_steps.phase IS 'What the comparison is for.';
COMMENT ON COLUMN kfarm.bisection_steps.base IS 'Position of the older commit in the line.';
COMMENT ON COLUMN kfarm.bisection_steps.head IS 'Position of the newer one.';
COMMENT ON COLUMN kfarm.bisection_steps.run_id IS 'The run that compares them.';
COMMENT ON COLUMN kfarm.bisection_steps.reading IS 'What the run found, once it has ended.';
CREATE TABLE kfarm.bisections (
    id bigint NOT NULL,
    key uuid DEFAULT gen_random_uuid() NOT NULL,
    machine_id uuid NOT NULL,
    project text NOT NULL,
    suite text NOT NULL,
    request jsonb NOT NULL,
    commits jsonb NOT NULL,
    history text NOT NULL,
    bundles jsonb DEFAULT '{}'::jsonb NOT NULL,
    case_glob text NOT NULL,
    subject jsonb,
    conclusion jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT bisections_case_glob_check CHECK ((case_glob <> ''::text)),
    CONSTRAINT bisections_check CHECK (((finished_at IS NULL) = (conclusion IS NULL))),
    CONSTRAINT bisections_commits_check CHECK ((jsonb_array_length(commits) >= 2))
);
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
ALTER TABLE kfarm.bisections ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.bisections_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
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
CREATE TABLE kfarm.change_points (
    id bigint NOT NULL,
    alert_id bigint,
    series_id bigint NOT NULL,
    branch text NOT NULL,
    result_id bigint NOT NULL,
    commit_sha text NOT NULL,
    place timestamp with time zone NOT NULL,
    within_commit boolean NOT NULL,
    good_result_id bigint NOT NULL,
    good_commit text NOT NULL,
    good_place timestamp with time zone NOT NULL,
    bad_result_id bigint NOT NULL,
    bad_commit text NOT NULL,
    bad_place timestamp with time zone NOT NULL,
    before_seconds kfarm.positive NOT NULL,
    after_seconds kfarm.positive NOT NULL,
    news boolean NOT NULL,
    detected_at timestamp with time zone DEFAULT now() NOT NULL,
    withdrawn boolean DEFAULT false NOT NULL,
    CONSTRAINT steps_lie_in_their_range CHECK (((place >= good_place) AND (place <= bad_place)))
);
COMMENT ON TABLE kfarm.change_points IS 'Lasting steps in the time of a series on a branch.';
COMMENT ON COLUMN kfarm.change_points.id IS 'Stays the same when more results shift the step.';
COMMENT ON COLUMN kfarm.change_points.alert_id IS 'Its alert. Null until its branch is next grouped.';
COMMENT ON COLUMN kfarm.change_points.series_id IS 'The series.';
COMMENT ON COLUMN kfarm.change_points.branch IS 'The branch, or empty.';
COMMENT ON COLUMN kfarm.change_points.result_id IS 'The likeliest first result after the step.';
COMMENT ON COLUMN kfarm.change_points.commit_sha IS 'Its commit, or empty.';
COMMENT ON COLUMN kfarm.change_points.place IS 'Its place in commit order.';
COMMENT ON COLUMN kfarm.change_points.within_commit IS 'Whether the result before it is of the same commit.';
COMMENT ON COLUMN kfarm.change_points.good_result_id IS 'The last result that is surely before the step.';
COMMENT ON COLUMN kfarm.change_points.good_commit IS 'Its commit, or empty.';
COMMENT ON COLUMN kfarm.change_points.good_place IS 'Its place in commit order.';
COMMENT ON COLUMN kfarm.change_points.bad_result_id IS 'The first result that is surely after the step.';
COMMENT ON COLUMN kfarm.change_points.bad_commit IS 'Its commit, or empty.';
COMMENT ON COLUMN kfarm.change_points.bad_place IS 'Its place in commit order.';
COMMENT ON COLUMN kfarm.change_points.before_seconds IS 'The typical time before.';
COMMENT ON COLUMN kfarm.change_points.after_seconds IS 'The typical time after.';
COMMENT ON COLUMN kfarm.change_points.news IS 'Whether it was found near the end of a series that is still being measured.';
COMMENT ON COLUMN kfarm.change_points.detected_at IS 'When it was first found.';
COMMENT ON COLUMN kfarm.change_points.withdrawn IS 'Whether later results spoke against it. It is kept in case it comes back.';
ALTER TABLE kfarm.change_points ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.change_points_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.commits (
    project text NOT NULL,
    sha text NOT NULL,
    committed_at timestamp with time zone,
    parents text[] DEFAULT '{}'::text[] NOT NULL,
    same_as text,
    commit_time timestamp with time zone NOT NULL,
    CONSTRAINT commits_check CHECK (((same_as IS NULL) OR (committed_at IS NULL))),
    CONSTRAINT commits_project_check CHECK ((project <> ''::text)),
    CONSTRAINT commits_sha_check CHECK ((sha <> ''::text))
);
COMMENT ON TABLE kfarm.commits IS 'The commits that runs name, and those of their ancestors that clients have described.';
COMMENT ON COLUMN kfarm.commits.project IS 'The project.';
COMMENT ON COLUMN kfarm.commits.sha IS 'The commit, as runs name it.';
COMMENT ON COLUMN kfarm.commits.committed_at IS 'The committer''s date, once a client has described the commit.';
COMMENT ON COLUMN kfarm.commits.parents IS 'Its parents, likewise.';
COMMENT ON COLUMN kfarm.commits.same_as IS 'The commit that this tag or abbreviation stands for.';
COMMENT ON COLUMN kfarm.commits.commit_time IS 'Its place in history: committed_at, moved past its parents; failing that, the time of its earliest run.';
CREATE TABLE kfarm.comparisons (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    machine_id uuid NOT NULL,
    name text NOT NULL,
    variant text NOT NULL,
    dtype text NOT NULL,
    backend text NOT NULL,
    change text NOT NULL,
    reason text,
    ratio kfarm.positive,
    ratio_low kfarm.positive,
    ratio_high kfarm.positive,
    base_seconds kfarm.positive,
    head_seconds kfarm.positive,
    rounds integer NOT NULL,
    min_effect kfarm.non_negative NOT NULL,
    detectable kfarm.non_negative,
    base_samples double precision[],
    head_samples double precision[],
    planted text,
    CONSTRAINT comparisons_change_check CHECK ((change = ANY (ARRAY['faster'::text, 'slower'::text, 'same'::text, 'inconclusive'::text, 'new'::text, 'vanished'::text]))),
    CONSTRAINT comparisons_planted_check CHECK ((planted = ANY (ARRAY['faster'::text, 'slower'::text, 'same'::text, 'inconclusive'::text]))),
    CONSTRAINT comparisons_reason_check CHECK ((reason <> ''::text)),
    CONSTRAINT comparisons_rounds_check CHECK ((rounds >= 0)),
    CONSTRAINT decisions_have_evidence CHECK (((change <> ALL (ARRAY['faster'::text, 'slower'::text, 'same'::text])) OR ((ratio IS NOT NULL) AND (rounds > 0))))
);
COMMENT ON TABLE kfarm.comparisons IS 'Each benchmark of a run with a gate, at the head against the base.';
COMMENT ON COLUMN kfarm.comparisons.id IS 'The comparison''s number.';
COMMENT ON COLUMN kfarm.comparisons.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.comparisons.machine_id IS 'The machine that measured both sides.';
COMMENT ON COLUMN kfarm.comparisons.name IS 'The result''s name.';
COMMENT ON COLUMN kfarm.comparisons.variant IS 'The implementation.';
COMMENT ON COLUMN kfarm.comparisons.dtype IS 'The data type.';
COMMENT ON COLUMN kfarm.comparisons.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.comparisons.change IS 'The judgement.';
COMMENT ON COLUMN kfarm.comparisons.reason IS 'Why it could not be compared.';
COMMENT ON COLUMN kfarm.comparisons.ratio IS 'The head''s time over the base''s.';
COMMENT ON COLUMN kfarm.comparisons.ratio_low IS 'Lower end of the ratio''s interval.';
COMMENT ON COLUMN kfarm.comparisons.ratio_high IS 'Upper end.';
COMMENT ON COLUMN kfarm.comparisons.base_seconds IS 'Median of base_samples.';
COMMENT ON COLUMN kfarm.comparisons.head_seconds IS 'Median of head_samples.';
COMMENT ON COLUMN kfarm.comparisons.rounds IS 'Rounds that the judgement rests on.';
COMMENT ON COLUMN kfarm.comparisons.min_effect IS 'The smallest change that counts, as a share.';
COMMENT ON COLUMN kfarm.comparisons.detectable IS 'The smallest change that could have been seen, as a share.';
COMMENT ON COLUMN kfarm.comparisons.base_samples IS 'The base''s seconds in each round, or its stored results.';
COMMENT ON COLUMN kfarm.comparisons.head_samples IS 'The head''s seconds in each round.';
COMMENT ON COLUMN kfarm.comparisons.planted IS 'In a self-test, the judgement with a planted slowdown.';
ALTER TABLE kfarm.comparisons ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.comparisons_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.firings (
    schedule_id bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    triggered boolean NOT NULL,
    run_id bigint,
    skipped text,
    CONSTRAINT firings_check CHECK (((skipped IS NULL) <> (run_id IS NULL)))
);
COMMENT ON TABLE kfarm.firings IS 'The times at which schedules fired.';
COMMENT ON COLUMN kfarm.firings.schedule_id IS 'The schedule.';
COMMENT ON COLUMN kfarm.firings.due_at IS 'When it was due, which is what makes a firing happen only once.';
COMMENT ON COLUMN kfarm.firings.triggered IS 'Whether a person asked for it.';
COMMENT ON COLUMN kfarm.firings.run_id IS 'The run that it made.';
COMMENT ON COLUMN kfarm.firings.skipped IS 'Why it made none.';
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
    rounds integer DEFAULT 0 NOT NULL,
    CONSTRAINT jobs_check CHECK (((started_at IS NULL) = (machine_id IS NULL)))
);
COMMENT ON TABLE kfarm.jobs IS 'One case and variant for one lane.';
COMMENT ON COLUMN kfarm.jobs.id IS 'The job''s number, which is also its order in the lane.';
COMMENT ON COLUMN kfarm.jobs.lane_id IS 'The lane.';
COMMENT ON COLUMN kfarm.jobs.spec IS 'What the runner is given.';
COMMENT ON COLUMN kfarm.jobs.machine_id IS 'The machine that it was last handed to.';
COMMENT ON COLUMN kfarm.jobs.started_at IS 'When.';
COMMENT ON COLUMN kfarm.jobs.log IS 'What the runner printed, capped.';
COMMENT ON COLUMN kfarm.jobs.rounds IS 'Rounds that it has had, in a run with a gate.';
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
    commit_time timestamp with time zone NOT NULL,
    mainline boolean DEFAULT false NOT NULL,
    excluded boolean DEFAULT false NOT NULL,
    counts boolean GENERATED ALWAYS AS (((NOT excluded) AND (status = ANY (ARRAY['ok'::text, 'incorrect'::text, 'crashed'::text, 'timeout'::text])) AND (NOT (conditions @> '{"emulated": true}'::jsonb)))) STORED NOT NULL,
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
COMMENT ON COLUMN kfarm.results.regression IS 'How it misses one of the suite''s thresholds, or how much slower than the base it is.';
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
COMMENT ON COLUMN kfarm.results.commit_time IS 'The run''s, kept so by triggers.';
COMMENT ON COLUMN kfarm.results.mainline IS 'The run''s, kept so by triggers.';
COMMENT ON COLUMN kfarm.results.excluded IS 'Whether the run is excluded, kept so by triggers.';
COMMENT ON COLUMN kfarm.results.counts IS 'Whether it says something of the code on a real device, and is not excluded.';
ALTER TABLE kfarm.results ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.rounds (
    job_id bigint NOT NULL,
    round integer NOT NULL,
    result jsonb NOT NULL,
    CONSTRAINT rounds_round_check CHECK ((round >= 0))
);
COMMENT ON TABLE kfarm.rounds IS 'The measurements of jobs that have not been judged yet.';
COMMENT ON COLUMN kfarm.rounds.job_id IS 'The job.';
COMMENT ON COLUMN kfarm.rounds.round IS 'Its order, from 0.';
COMMENT ON COLUMN kfarm.rounds.result IS 'The head''s result, with the base''s within it.';
ALTER TABLE kfarm.runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE kfarm.schedules (
    id bigint NOT NULL,
    name text NOT NULL,
    key text NOT NULL,
    cron text,
    time_zone text,
    every_seconds kfarm.positive,
    suite text NOT NULL,
    request jsonb NOT NULL,
    paused boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT schedules_check CHECK (((time_zone IS NULL) = (cron IS NULL))),
    CONSTRAINT schedules_check1 CHECK (((every_seconds IS NULL) <> (cron IS NULL))),
    CONSTRAINT schedules_cron_check CHECK ((cron <> ''::text)),
    CONSTRAINT schedules_name_check CHECK ((name <> ''::text))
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
ALTER TABLE kfarm.schedules ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.schedules_id_seq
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
CREATE TABLE kfarm.sessions (
    sha256 bytea NOT NULL,
    token_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT sessions_sha256_check CHECK ((length(sha256) = 32))
);
COMMENT ON TABLE kfarm.sessions IS 'Browsers that have signed in to the dashboard. The secret itself is never stored.';
COMMENT ON COLUMN kfarm.sessions.sha256 IS 'Hash of the secret.';
COMMENT ON COLUMN kfarm.sessions.token_id IS 'The token that it signed in with, whose role and end it shares.';
COMMENT ON COLUMN kfarm.sessions.expires_at IS 'When the browser has to sign in again.';
CREATE TABLE kfarm.settings (
    key text NOT NULL,
    value text NOT NULL
);
COMMENT ON TABLE kfarm.settings IS 'Values that all orchestrators of a farm share, some of them secret.';
COMMENT ON COLUMN kfarm.settings.key IS 'Name of the value.';
COMMENT ON COLUMN kfarm.settings.value IS 'The value.';
CREATE TABLE kfarm.stale_branches (
    project text NOT NULL,
    branch text NOT NULL,
    first_place timestamp with time zone NOT NULL,
    last_place timestamp with time zone NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL
);
COMMENT ON TABLE kfarm.stale_branches IS 'Stretches of history whose steps have to be grouped into alerts again.';
COMMENT ON COLUMN kfarm.stale_branches.project IS 'The project.';
COMMENT ON COLUMN kfarm.stale_branches.branch IS 'The branch, or empty.';
COMMENT ON COLUMN kfarm.stale_branches.first_place IS 'Start of the stretch, in commit order.';
COMMENT ON COLUMN kfarm.stale_branches.last_place IS 'Its end.';
COMMENT ON COLUMN kfarm.stale_branches.queued_at IS 'When it became stale. It waits for the series that were stale by then.';
CREATE TABLE kfarm.stale_series (
    series_id bigint NOT NULL,
    branch text NOT NULL,
    since_place timestamp with time zone NOT NULL,
    since_measured_at timestamp with time zone NOT NULL,
    since_result_id bigint NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL
);
COMMENT ON TABLE kfarm.stale_series IS 'Series whose steps have to be looked for again.';
COMMENT ON COLUMN kfarm.stale_series.series_id IS 'The series.';
COMMENT ON COLUMN kfarm.stale_series.branch IS 'The branch, or empty if it is not known.';
COMMENT ON COLUMN kfarm.stale_series.since_place IS 'Where in commit order the earliest result lies that came or went.';
COMMENT ON COLUMN kfarm.stale_series.since_measured_at IS 'When that result was measured.';
COMMENT ON COLUMN kfarm.stale_series.since_result_id IS 'That result.';
COMMENT ON COLUMN kfarm.stale_series.queued_at IS 'When it became stale.';
CREATE TABLE kfarm.submissions (
    idempotency_key text NOT NULL,
    attempt text NOT NULL,
    fingerprint text NOT NULL,
    run_id bigint NOT NULL,
    CONSTRAINT submissions_idempotency_key_check CHECK ((idempotency_key <> ''::text))
);
COMMENT ON TABLE kfarm.submissions IS 'The runs that were started under an idempotency key. A key never expires.';
COMMENT ON COLUMN kfarm.submissions.idempotency_key IS 'The key.';
COMMENT ON COLUMN kfarm.submissions.attempt IS 'The try of the CI job that started the run, or empty.';
COMMENT ON COLUMN kfarm.submissions.fingerprint IS 'Hash of the request as it was sent, before its defaults were filled in.';
COMMENT ON COLUMN kfarm.submissions.run_id IS 'The run.';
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
CREATE TABLE kfarm.unexamined_results (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    after_arrival integer DEFAULT 0 NOT NULL,
    former_place timestamp with time zone
);
COMMENT ON TABLE kfarm.unexamined_results IS 'Results that change detection has yet to see. Writers only append, so they never wait for it.';
COMMENT ON COLUMN kfarm.unexamined_results.id IS 'Order in the queue.';
COMMENT ON COLUMN kfarm.unexamined_results.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.unexamined_results.after_arrival IS 'How many of its first results are not meant.';
COMMENT ON COLUMN kfarm.unexamined_results.former_place IS 'Where in commit order they lay before, if they were there already.';
ALTER TABLE kfarm.unexamined_results ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME kfarm.unexamined_results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.alerts AS
 SELECT a.id AS alert_id,
    a.state,
    a.place AS commit_time,
    a.project,
    NULLIF(a.branch, ''::text) AS branch,
    NULLIF(a.commit_sha, ''::text) AS commit_sha,
    NULLIF(a.good_commit, ''::text) AS good_commit,
    NULLIF(a.bad_commit, ''::text) AS bad_commit,
    a.slower,
    a.faster,
    m.name AS machine,
    s.suite,
    s.name,
    s.variant,
    ((100)::double precision * (((c.after_seconds)::double precision / (c.before_seconds)::double precision) - (1)::double precision)) AS change_pct,
    c.series_id,
    a.cause,
    a.reason,
    NULLIF(a.bisect_command, ''::text) AS bisect_command,
    a.created_at,
    a.acknowledged_at,
    a.acknowledged_by,
    NULLIF(a.note, ''::text) AS note,
    a.withdrawn_at,
    a.notified_at
   FROM (((kfarm.alerts a
     JOIN kfarm.change_points c ON ((c.id = a.lead_id)))
     JOIN kfarm.series s ON ((s.id = c.series_id)))
     JOIN kfarm.machines m ON ((m.id = s.machine_id)));
COMMENT ON VIEW public.alerts IS 'The steps at one commit of one branch, with their likelier cause.';
COMMENT ON COLUMN public.alerts.alert_id IS 'The alert''s number, as in "kfarm changes show".';
COMMENT ON COLUMN public.alerts.state IS 'open, acknowledged, or withdrawn once it has no steps left.';
COMMENT ON COLUMN public.alerts.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.alerts.project IS 'The project.';
COMMENT ON COLUMN public.alerts.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.alerts.commit_sha IS 'The likeliest first commit after the steps, if known.';
COMMENT ON COLUMN public.alerts.good_commit IS 'The last commit that is surely before the clearest of its steps.';
COMMENT ON COLUMN public.alerts.bad_commit IS 'The first commit that is surely after it.';
COMMENT ON COLUMN public.alerts.slower IS 'How many steps made a series slower.';
COMMENT ON COLUMN public.alerts.faster IS 'How many made one faster.';
COMMENT ON COLUMN public.alerts.machine IS 'The machine of the leading step: the largest slowdown, or else the largest speed-up.';
COMMENT ON COLUMN public.alerts.suite IS 'The leading step''s suite.';
COMMENT ON COLUMN public.alerts.name IS 'The leading step''s result name.';
COMMENT ON COLUMN public.alerts.variant IS 'The leading step''s variant.';
COMMENT ON COLUMN public.alerts.change_pct IS 'The leading step''s change in time, in percent. Above 0 is slower.';
COMMENT ON COLUMN public.alerts.series_id IS 'The leading step''s series.';
COMMENT ON COLUMN public.alerts.cause IS 'The likelier cause: code or machine.';
COMMENT ON COLUMN public.alerts.reason IS 'The evidence for it, as a sentence.';
COMMENT ON COLUMN public.alerts.bisect_command IS 'A shell command that finds the commit within the range. Null if there is no range of commits.';
COMMENT ON COLUMN public.alerts.created_at IS 'When it was raised.';
COMMENT ON COLUMN public.alerts.acknowledged_at IS 'When it was acknowledged.';
COMMENT ON COLUMN public.alerts.acknowledged_by IS 'The name of the token that did so.';
COMMENT ON COLUMN public.alerts.note IS 'What was said then.';
COMMENT ON COLUMN public.alerts.withdrawn_at IS 'Since when it has had no steps.';
COMMENT ON COLUMN public.alerts.notified_at IS 'When the webhook took it.';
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
    r.id AS result_id,
    r.commit_time,
    r.mainline,
    r.excluded
   FROM (((kfarm.results r
     JOIN kfarm.series s ON ((s.id = r.series_id)))
     JOIN kfarm.runs run ON ((run.id = r.run_id)))
     JOIN kfarm.machines m ON ((m.id = s.machine_id)));
COMMENT ON VIEW public.all_results IS 'Every outcome of every job, with its samples, seed and conditions: failed, untimed, emulated and excluded ones too.';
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
COMMENT ON COLUMN public.all_results.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.all_results.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN public.all_results.excluded IS 'Whether its run is excluded from history.';
CREATE VIEW public.baseline_ratios AS
 SELECT DISTINCT ON (s.id, other.variant) m.name AS machine,
    s.backend,
    s.project,
    s.suite,
    s.name,
    s.dtype,
    s.variant,
    other.variant AS baseline,
    (ours.seconds)::double precision AS seconds,
    (theirs.seconds)::double precision AS baseline_seconds,
    ((theirs.seconds)::double precision / (ours.seconds)::double precision) AS ratio,
    ours.measured_at,
    (ours.run_id = theirs.run_id) AS same_run
   FROM ((kfarm.series s
     JOIN kfarm.series other USING (machine_id, backend, name, dtype))
     JOIN kfarm.machines m ON ((m.id = s.machine_id))),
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
            results.measured_at,
            results.commit_time,
            results.mainline,
            results.excluded,
            results.counts
           FROM kfarm.results
          WHERE ((results.series_id = s.id) AND results.counts AND (results.seconds IS NOT NULL))
          ORDER BY results.commit_time DESC, results.measured_at DESC, results.id DESC
         LIMIT 1) ours,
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
            results.measured_at,
            results.commit_time,
            results.mainline,
            results.excluded,
            results.counts
           FROM kfarm.results
          WHERE ((results.series_id = other.id) AND results.counts AND (results.seconds IS NOT NULL))
          ORDER BY results.commit_time DESC, results.measured_at DESC, results.id DESC
         LIMIT 1) theirs
  WHERE ((s.op <> 'command'::text) AND (other.op = 'command'::text))
  ORDER BY s.id, other.variant, theirs.measured_at DESC;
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
    (c.usual_seconds)::double precision AS usual_seconds,
    c.machine_id
   FROM (kfarm.canaries c
     JOIN kfarm.machines m ON ((m.id = c.machine_id)));
COMMENT ON VIEW public.canary_history IS 'Readings of the fixed kernel that tells whether a machine has changed.';
COMMENT ON COLUMN public.canary_history.measured_at IS 'When.';
COMMENT ON COLUMN public.canary_history.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.canary_history.backend IS 'The back end.';
COMMENT ON COLUMN public.canary_history.grade IS 'good, unsure, slow, failed or wrong.';
COMMENT ON COLUMN public.canary_history.seconds IS 'The fastest sample.';
COMMENT ON COLUMN public.canary_history.usual_seconds IS 'What it was compared with.';
COMMENT ON COLUMN public.canary_history.machine_id IS 'Stays the same across restarts and renames.';
CREATE VIEW public.ceilings AS
 SELECT m.name AS machine,
    c.backend,
    ((c.f32_flops)::double precision / ('1000000000000'::numeric)::double precision) AS f32_tflops,
    ((c.f16_flops)::double precision / ('1000000000000'::numeric)::double precision) AS f16_tflops,
    ((c.bytes_per_second)::double precision / ('1000000000'::numeric)::double precision) AS read_gbps
   FROM (kfarm.ceilings c
     JOIN kfarm.machines m ON ((m.id = c.machine_id)));
COMMENT ON VIEW public.ceilings IS 'The best that the ceilings suite has measured on each device, which pct_of_peak is a percent of.';
COMMENT ON COLUMN public.ceilings.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.ceilings.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.ceilings.f32_tflops IS 'Peak of the FMA units.';
COMMENT ON COLUMN public.ceilings.f16_tflops IS 'Peak of the matrix units.';
COMMENT ON COLUMN public.ceilings.read_gbps IS 'Read bandwidth, in 10^9 bytes a second.';
CREATE VIEW public.change_points AS
 SELECT r.measured_at,
    s.project,
    NULLIF(c.branch, ''::text) AS branch,
    NULLIF(c.commit_sha, ''::text) AS commit_sha,
    m.name AS machine,
    (r.conditions ->> 'device'::text) AS chip,
    s.backend,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    (c.before_seconds)::double precision AS before_seconds,
    (c.after_seconds)::double precision AS after_seconds,
    ((100)::double precision * (((c.after_seconds)::double precision / (c.before_seconds)::double precision) - (1)::double precision)) AS change_pct,
    NULLIF(c.good_commit, ''::text) AS good_commit,
    NULLIF(c.bad_commit, ''::text) AS bad_commit,
    a.cause,
    a.state,
    c.detected_at,
    c.alert_id,
    r.run_id,
    c.series_id,
    c.result_id,
    c.id AS change_point_id
   FROM ((((kfarm.change_points c
     JOIN kfarm.alerts a ON ((a.id = c.alert_id)))
     JOIN kfarm.results r ON ((r.id = c.result_id)))
     JOIN kfarm.series s ON ((s.id = c.series_id)))
     JOIN kfarm.machines m ON ((m.id = s.machine_id)))
  WHERE (NOT c.withdrawn);
COMMENT ON VIEW public.change_points IS 'Every lasting step in the time of a series, branch by branch.';
COMMENT ON COLUMN public.change_points.measured_at IS 'When the first result after the step was measured.';
COMMENT ON COLUMN public.change_points.project IS 'The project.';
COMMENT ON COLUMN public.change_points.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.change_points.commit_sha IS 'The likeliest first commit after the step, if known.';
COMMENT ON COLUMN public.change_points.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.change_points.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.change_points.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.change_points.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.change_points.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.change_points.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.change_points.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.change_points.before_seconds IS 'The typical time before the step.';
COMMENT ON COLUMN public.change_points.after_seconds IS 'The typical time after it.';
COMMENT ON COLUMN public.change_points.change_pct IS 'The change in time, in percent. Above 0 is slower.';
COMMENT ON COLUMN public.change_points.good_commit IS 'The last commit that is surely before the step.';
COMMENT ON COLUMN public.change_points.bad_commit IS 'The first commit that is surely after it.';
COMMENT ON COLUMN public.change_points.cause IS 'The likelier cause of its alert: code or machine.';
COMMENT ON COLUMN public.change_points.state IS 'The state of its alert: open or acknowledged.';
COMMENT ON COLUMN public.change_points.detected_at IS 'When the step was first found.';
COMMENT ON COLUMN public.change_points.alert_id IS 'Its alert.';
COMMENT ON COLUMN public.change_points.run_id IS 'The run of the first result after the step.';
COMMENT ON COLUMN public.change_points.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.change_points.result_id IS 'The first result after the step.';
COMMENT ON COLUMN public.change_points.change_point_id IS 'Stays the same when more results shift the step.';
CREATE VIEW public.commits AS
 SELECT commits.project,
    commits.sha AS commit_sha,
    commits.commit_time,
    commits.committed_at,
    commits.parents,
    commits.same_as
   FROM kfarm.commits;
COMMENT ON VIEW public.commits IS 'The commits that runs name, and those of their ancestors that clients have described.';
COMMENT ON COLUMN public.commits.project IS 'The project.';
COMMENT ON COLUMN public.commits.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.commits.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.commits.committed_at IS 'The committer''s date, as git has it. Null until a client has described the commit.';
COMMENT ON COLUMN public.commits.parents IS 'Its parents, once a client has described it.';
COMMENT ON COLUMN public.commits.same_as IS 'The commit that this tag or abbreviation stands for.';
CREATE VIEW public.comparisons AS
 SELECT c.run_id,
    run.created_at,
    run.project,
    run.suite,
    run.gate,
    run.branch,
    run.commit_sha,
    run.base_commit,
    m.name AS machine,
    c.backend,
    c.name,
    c.variant,
    c.dtype,
    c.change,
    c.reason,
    (c.ratio)::double precision AS ratio,
    (c.ratio_low)::double precision AS ratio_low,
    (c.ratio_high)::double precision AS ratio_high,
    (c.base_seconds)::double precision AS base_seconds,
    (c.head_seconds)::double precision AS head_seconds,
    c.rounds,
    (c.min_effect)::double precision AS min_effect,
    (c.detectable)::double precision AS detectable,
    c.base_samples,
    c.head_samples
   FROM ((kfarm.comparisons c
     JOIN kfarm.runs run ON ((run.id = c.run_id)))
     JOIN kfarm.machines m ON ((m.id = c.machine_id)));
COMMENT ON VIEW public.comparisons IS 'Each benchmark on each machine of a comparison, at the head against the base.';
COMMENT ON COLUMN public.comparisons.run_id IS 'The run.';
COMMENT ON COLUMN public.comparisons.created_at IS 'When the run was submitted.';
COMMENT ON COLUMN public.comparisons.project IS 'The project.';
COMMENT ON COLUMN public.comparisons.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.comparisons.gate IS 'paired for compare and bisect, history for run --baseline, or self-test.';
COMMENT ON COLUMN public.comparisons.branch IS 'The head''s branch, if known.';
COMMENT ON COLUMN public.comparisons.commit_sha IS 'The head.';
COMMENT ON COLUMN public.comparisons.base_commit IS 'The base, or the fork point of a baseline.';
COMMENT ON COLUMN public.comparisons.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.comparisons.backend IS 'The back end.';
COMMENT ON COLUMN public.comparisons.name IS 'The result''s name.';
COMMENT ON COLUMN public.comparisons.variant IS 'The implementation.';
COMMENT ON COLUMN public.comparisons.dtype IS 'The data type.';
COMMENT ON COLUMN public.comparisons.change IS 'faster, slower, same, inconclusive, new or vanished.';
COMMENT ON COLUMN public.comparisons.reason IS 'Why it could not be compared.';
COMMENT ON COLUMN public.comparisons.ratio IS 'The head''s time over the base''s: 1.1 is 10% slower.';
COMMENT ON COLUMN public.comparisons.ratio_low IS 'Lower end of the ratio''s confidence interval, if it has one.';
COMMENT ON COLUMN public.comparisons.ratio_high IS 'Upper end of the ratio''s confidence interval, if it has one.';
COMMENT ON COLUMN public.comparisons.base_seconds IS 'Median of base_samples.';
COMMENT ON COLUMN public.comparisons.head_seconds IS 'Median of head_samples.';
COMMENT ON COLUMN public.comparisons.rounds IS 'Rounds that the judgement rests on.';
COMMENT ON COLUMN public.comparisons.min_effect IS 'The smallest change that counts, as a share: 0.03 is 3%.';
COMMENT ON COLUMN public.comparisons.detectable IS 'The smallest change that these rounds could have shown, as a share.';
COMMENT ON COLUMN public.comparisons.base_samples IS 'The base''s seconds in each round, or the stored results of a baseline.';
COMMENT ON COLUMN public.comparisons.head_samples IS 'The head''s seconds in each round.';
CREATE VIEW public.correctness_history AS
 SELECT all_results.commit_time,
    all_results.measured_at,
    all_results.project,
    all_results.branch,
    all_results.commit_sha,
    all_results.dirty,
    all_results.mainline,
    all_results.run_id,
    all_results.machine,
    all_results.chip,
    all_results.backend,
    all_results.suite,
    all_results.name,
    all_results.variant,
    all_results.dtype,
    (all_results.status = 'ok'::text) AS correct,
    all_results.status,
    all_results.reason,
    all_results.max_error,
    all_results.worst_row_error,
    all_results.emulated,
    all_results.seed,
    all_results.series_id,
    all_results.result_id
   FROM public.all_results
  WHERE ((all_results.status = ANY (ARRAY['ok'::text, 'incorrect'::text, 'crashed'::text, 'timeout'::text])) AND (NOT all_results.excluded));
COMMENT ON VIEW public.correctness_history IS 'Every right or wrong answer, crash and time-out, emulated ones too, but for those of excluded runs.';
COMMENT ON COLUMN public.correctness_history.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.correctness_history.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.correctness_history.project IS 'The project.';
COMMENT ON COLUMN public.correctness_history.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.correctness_history.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.correctness_history.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN public.correctness_history.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN public.correctness_history.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.correctness_history.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.correctness_history.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.correctness_history.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.correctness_history.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.correctness_history.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.correctness_history.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.correctness_history.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.correctness_history.correct IS 'Whether the status is ok.';
COMMENT ON COLUMN public.correctness_history.status IS 'ok, incorrect, crashed or timeout.';
COMMENT ON COLUMN public.correctness_history.reason IS 'Why the status is not ok.';
COMMENT ON COLUMN public.correctness_history.max_error IS 'Largest relative L2 error of any output against the float64 reference.';
COMMENT ON COLUMN public.correctness_history.worst_row_error IS 'Largest relative error of any one row.';
COMMENT ON COLUMN public.correctness_history.emulated IS 'Whether a stand-in ran it, in which case its time means nothing.';
COMMENT ON COLUMN public.correctness_history.seed IS 'Seed of the inputs; --seed repeats them.';
COMMENT ON COLUMN public.correctness_history.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.correctness_history.result_id IS 'Identifies the result in every view.';
CREATE VIEW public.firings AS
 SELECT s.name AS schedule,
    f.due_at,
    f.triggered,
    f.run_id,
    r.verdict,
    f.skipped
   FROM ((kfarm.firings f
     JOIN kfarm.schedules s ON ((s.id = f.schedule_id)))
     LEFT JOIN kfarm.runs r ON ((r.id = f.run_id)));
COMMENT ON VIEW public.firings IS 'Each time that a schedule fired, with its run.';
COMMENT ON COLUMN public.firings.schedule IS 'The schedule''s name.';
COMMENT ON COLUMN public.firings.due_at IS 'When it was due.';
COMMENT ON COLUMN public.firings.triggered IS 'Whether a person asked for it.';
COMMENT ON COLUMN public.firings.run_id IS 'The run that it made.';
COMMENT ON COLUMN public.firings.verdict IS 'The run''s verdict, once it has ended.';
COMMENT ON COLUMN public.firings.skipped IS 'Why it made no run. Such rows are kept for 30 days.';
CREATE VIEW public.incidents AS
 SELECT m.name AS machine,
    i.backend,
    i.reason,
    i.began_at,
    i.ended_at
   FROM (kfarm.incidents i
     JOIN kfarm.machines m ON ((m.id = i.machine_id)));
COMMENT ON VIEW public.incidents IS 'Spans in which a back end''s canary was slow or wrong.';
COMMENT ON COLUMN public.incidents.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.incidents.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.incidents.reason IS 'What the canary did.';
COMMENT ON COLUMN public.incidents.began_at IS 'The last reading before the trouble.';
COMMENT ON COLUMN public.incidents.ended_at IS 'When it recovered. Null while it lasts.';
CREATE VIEW public.latest_results AS
 SELECT s.project,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    s.backend,
    m.name AS machine,
    (r.conditions ->> 'device'::text) AS chip,
    r.status,
    r.reason,
    (r.seconds)::double precision AS seconds,
    (((COALESCE(r.flops, s.flops))::double precision / (r.seconds)::double precision) / ('1000000000000'::numeric)::double precision) AS tflops,
    (((COALESCE(r.bytes, s.bytes))::double precision / (r.seconds)::double precision) / ('1000000000'::numeric)::double precision) AS gbps,
    (((100)::double precision * GREATEST(((COALESCE(r.flops, s.flops))::double precision / kfarm.peak_flops(s.backend, s.dtype, (c.f32_flops)::double precision, (c.f16_flops)::double precision)), ((COALESCE(r.bytes, s.bytes))::double precision / (c.bytes_per_second)::double precision))) / (r.seconds)::double precision) AS pct_of_peak,
    (r.spread)::double precision AS spread,
    (r.max_error)::double precision AS max_error,
    (r.conditions @> '{"throttled": true}'::jsonb) AS throttled,
    r.suspect,
    (r.conditions ->> 'os'::text) AS os,
    (r.conditions ->> 'driver'::text) AS driver,
    (COALESCE(r.flops, s.flops))::double precision AS flops,
    (COALESCE(r.bytes, s.bytes))::double precision AS bytes,
    s.op,
    s.params,
    r.metrics,
    r.twin,
    r.conditions,
    run.branch,
    run.commit_sha,
    run.dirty,
    r.mainline,
    r.commit_time,
    r.measured_at,
    r.run_id,
    s.id AS series_id,
    r.id AS result_id,
    ((s.op = 'command'::text) AND (EXISTS ( SELECT
           FROM kfarm.series whole,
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
                    results.measured_at,
                    results.commit_time,
                    results.mainline,
                    results.excluded,
                    results.counts
                   FROM kfarm.results
                  WHERE ((results.series_id = whole.id) AND results.counts)
                  ORDER BY results.commit_time DESC, results.measured_at DESC, results.id DESC
                 LIMIT 1) other
          WHERE (((whole.project = s.project) AND (whole.suite = s.suite) AND (whole.name = ( SELECT (jobs.spec ->> 'name'::text)
                   FROM kfarm.jobs
                  WHERE (jobs.id = r.job_id))) AND (whole.variant = s.variant) AND (whole.dtype = s.dtype) AND (whole.backend = s.backend) AND (whole.machine_id = s.machine_id)) AND (other.status <> 'ok'::text) AND (ROW(other.commit_time, other.measured_at, other.id) > ROW(r.commit_time, r.measured_at, r.id)))))) AS failed_since
   FROM ((((kfarm.series s
     JOIN kfarm.machines m ON ((m.id = s.machine_id)))
     LEFT JOIN kfarm.ceilings c ON ((((c.machine_id = s.machine_id) AND (c.backend = s.backend)) AND (s.variant <> 'auto'::text))))
     CROSS JOIN LATERAL ( SELECT results.id,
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
            results.measured_at,
            results.commit_time,
            results.mainline,
            results.excluded,
            results.counts
           FROM kfarm.results
          WHERE ((results.series_id = s.id) AND results.counts)
          ORDER BY results.commit_time DESC, results.measured_at DESC, results.id DESC
         LIMIT 1) r)
     LEFT JOIN kfarm.runs run ON ((run.id = r.run_id)))
  WHERE ((r.status = 'ok'::text) OR (s.op <> 'command'::text) OR (NOT (EXISTS ( SELECT
           FROM kfarm.series part,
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
                    results.measured_at,
                    results.commit_time,
                    results.mainline,
                    results.excluded,
                    results.counts
                   FROM kfarm.results
                  WHERE ((results.series_id = part.id) AND results.counts)
                  ORDER BY results.commit_time DESC, results.measured_at DESC, results.id DESC
                 LIMIT 1) other
          WHERE (((part.project = s.project) AND (part.suite = s.suite) AND (part.variant = s.variant) AND (part.dtype = s.dtype) AND (part.backend = s.backend) AND (part.machine_id = s.machine_id)) AND (part.op = 'command'::text) AND (part.name ~>=~ (s.name || '/'::text)) AND (part.name ~<~ (s.name || '0'::text)) AND (ROW(other.commit_time, other.measured_at, other.id) > ROW(r.commit_time, r.measured_at, r.id)) AND (( SELECT (jobs.spec ->> 'name'::text)
                   FROM kfarm.jobs
                  WHERE (jobs.id = other.job_id)) = s.name))))));
COMMENT ON VIEW public.latest_results IS 'The last result of each series in commit order, on any branch, right or wrong. Lost, cancelled, unsupported, emulated and excluded results are passed over.';
COMMENT ON COLUMN public.latest_results.project IS 'The project.';
COMMENT ON COLUMN public.latest_results.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.latest_results.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.latest_results.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.latest_results.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.latest_results.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.latest_results.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.latest_results.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.latest_results.status IS 'ok, incorrect, crashed or timeout.';
COMMENT ON COLUMN public.latest_results.reason IS 'Why the status is not ok.';
COMMENT ON COLUMN public.latest_results.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN public.latest_results.tflops IS '10^12 floating-point operations a second, by the operation''s formula.';
COMMENT ON COLUMN public.latest_results.gbps IS '10^9 bytes a second, counting each input and output once.';
COMMENT ON COLUMN public.latest_results.pct_of_peak IS 'Percent of the roofline: of peak FLOPs or of read bandwidth, whichever is nearer. Null until the ceilings suite has run on the machine.';
COMMENT ON COLUMN public.latest_results.spread IS 'Interquartile range of the samples over their median.';
COMMENT ON COLUMN public.latest_results.max_error IS 'Largest relative L2 error of any output against the float64 reference.';
COMMENT ON COLUMN public.latest_results.throttled IS 'Whether heat, a power mode or a CPU quota held the device back.';
COMMENT ON COLUMN public.latest_results.suspect IS 'Whether the machine''s canary was slow or wrong at the time.';
COMMENT ON COLUMN public.latest_results.os IS 'The operating system''s version.';
COMMENT ON COLUMN public.latest_results.driver IS 'The driver''s or SDK''s version.';
COMMENT ON COLUMN public.latest_results.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.latest_results.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.latest_results.op IS 'The operation.';
COMMENT ON COLUMN public.latest_results.params IS 'Its parameters.';
COMMENT ON COLUMN public.latest_results.metrics IS 'Further figures, by name.';
COMMENT ON COLUMN public.latest_results.twin IS 'Difference from the twin variant, with that variant''s seconds and cycles.';
COMMENT ON COLUMN public.latest_results.conditions IS 'State of the machine: code path, threads, load, thermal and power state, clocks and versions.';
COMMENT ON COLUMN public.latest_results.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.latest_results.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.latest_results.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN public.latest_results.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN public.latest_results.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.latest_results.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.latest_results.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.latest_results.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.latest_results.result_id IS 'Identifies the result in every view.';
COMMENT ON COLUMN public.latest_results.failed_since IS 'Whether the command that printed it has since failed its build or its check, crashed or timed out.';
CREATE VIEW public.mainline_results AS
 SELECT s.project,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    s.backend,
    m.name AS machine,
    (r.conditions ->> 'device'::text) AS chip,
    r.status,
    r.reason,
    (r.seconds)::double precision AS seconds,
    (((COALESCE(r.flops, s.flops))::double precision / (r.seconds)::double precision) / ('1000000000000'::numeric)::double precision) AS tflops,
    (((COALESCE(r.bytes, s.bytes))::double precision / (r.seconds)::double precision) / ('1000000000'::numeric)::double precision) AS gbps,
    (((100)::double precision * GREATEST(((COALESCE(r.flops, s.flops))::double precision / kfarm.peak_flops(s.backend, s.dtype, (c.f32_flops)::double precision, (c.f16_flops)::double precision)), ((COALESCE(r.bytes, s.bytes))::double precision / (c.bytes_per_second)::double precision))) / (r.seconds)::double precision) AS pct_of_peak,
    (r.spread)::double precision AS spread,
    (r.max_error)::double precision AS max_error,
    (r.conditions @> '{"throttled": true}'::jsonb) AS throttled,
    r.suspect,
    (r.conditions ->> 'os'::text) AS os,
    (r.conditions ->> 'driver'::text) AS driver,
    (COALESCE(r.flops, s.flops))::double precision AS flops,
    (COALESCE(r.bytes, s.bytes))::double precision AS bytes,
    s.op,
    s.params,
    r.metrics,
    r.twin,
    r.conditions,
    run.branch,
    run.commit_sha,
    run.dirty,
    r.mainline,
    r.commit_time,
    r.measured_at,
    r.run_id,
    s.id AS series_id,
    r.id AS result_id,
    ((s.op = 'command'::text) AND (EXISTS ( SELECT
           FROM kfarm.series whole,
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
                    results.measured_at,
                    results.commit_time,
                    results.mainline,
                    results.excluded,
                    results.counts
                   FROM kfarm.results
                  WHERE ((results.series_id = whole.id) AND results.counts)
                  ORDER BY results.mainline DESC, results.commit_time DESC, results.measured_at DESC, results.id DESC
                 LIMIT 1) other
          WHERE (((whole.project = s.project) AND (whole.suite = s.suite) AND (whole.name = ( SELECT (jobs.spec ->> 'name'::text)
                   FROM kfarm.jobs
                  WHERE (jobs.id = r.job_id))) AND (whole.variant = s.variant) AND (whole.dtype = s.dtype) AND (whole.backend = s.backend) AND (whole.machine_id = s.machine_id)) AND (other.status <> 'ok'::text) AND (ROW(other.mainline, other.commit_time, other.measured_at, other.id) > ROW(r.mainline, r.commit_time, r.measured_at, r.id)))))) AS failed_since
   FROM ((((kfarm.series s
     JOIN kfarm.machines m ON ((m.id = s.machine_id)))
     LEFT JOIN kfarm.ceilings c ON ((((c.machine_id = s.machine_id) AND (c.backend = s.backend)) AND (s.variant <> 'auto'::text))))
     CROSS JOIN LATERAL ( SELECT results.id,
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
            results.measured_at,
            results.commit_time,
            results.mainline,
            results.excluded,
            results.counts
           FROM kfarm.results
          WHERE ((results.series_id = s.id) AND results.counts)
          ORDER BY results.mainline DESC, results.commit_time DESC, results.measured_at DESC, results.id DESC
         LIMIT 1) r)
     LEFT JOIN kfarm.runs run ON ((run.id = r.run_id)))
  WHERE ((r.status = 'ok'::text) OR (s.op <> 'command'::text) OR (NOT (EXISTS ( SELECT
           FROM kfarm.series part,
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
                    results.measured_at,
                    results.commit_time,
                    results.mainline,
                    results.excluded,
                    results.counts
                   FROM kfarm.results
                  WHERE ((results.series_id = part.id) AND results.counts)
                  ORDER BY results.mainline DESC, results.commit_time DESC, results.measured_at DESC, results.id DESC
                 LIMIT 1) other
          WHERE (((part.project = s.project) AND (part.suite = s.suite) AND (part.variant = s.variant) AND (part.dtype = s.dtype) AND (part.backend = s.backend) AND (part.machine_id = s.machine_id)) AND (part.op = 'command'::text) AND (part.name ~>=~ (s.name || '/'::text)) AND (part.name ~<~ (s.name || '0'::text)) AND (ROW(other.mainline, other.commit_time, other.measured_at, other.id) > ROW(r.mainline, r.commit_time, r.measured_at, r.id)) AND (( SELECT (jobs.spec ->> 'name'::text)
                   FROM kfarm.jobs
                  WHERE (jobs.id = other.job_id)) = s.name))))));
COMMENT ON VIEW public.mainline_results IS 'Like latest_results, but of a clean tree on main, master or trunk wherever the series has such a result.';
COMMENT ON COLUMN public.mainline_results.project IS 'The project.';
COMMENT ON COLUMN public.mainline_results.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.mainline_results.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.mainline_results.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.mainline_results.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.mainline_results.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.mainline_results.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.mainline_results.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.mainline_results.status IS 'ok, incorrect, crashed or timeout.';
COMMENT ON COLUMN public.mainline_results.reason IS 'Why the status is not ok.';
COMMENT ON COLUMN public.mainline_results.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN public.mainline_results.tflops IS '10^12 floating-point operations a second, by the operation''s formula.';
COMMENT ON COLUMN public.mainline_results.gbps IS '10^9 bytes a second, counting each input and output once.';
COMMENT ON COLUMN public.mainline_results.pct_of_peak IS 'Percent of the roofline: of peak FLOPs or of read bandwidth, whichever is nearer. Null until the ceilings suite has run on the machine.';
COMMENT ON COLUMN public.mainline_results.spread IS 'Interquartile range of the samples over their median.';
COMMENT ON COLUMN public.mainline_results.max_error IS 'Largest relative L2 error of any output against the float64 reference.';
COMMENT ON COLUMN public.mainline_results.throttled IS 'Whether heat, a power mode or a CPU quota held the device back.';
COMMENT ON COLUMN public.mainline_results.suspect IS 'Whether the machine''s canary was slow or wrong at the time.';
COMMENT ON COLUMN public.mainline_results.os IS 'The operating system''s version.';
COMMENT ON COLUMN public.mainline_results.driver IS 'The driver''s or SDK''s version.';
COMMENT ON COLUMN public.mainline_results.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.mainline_results.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.mainline_results.op IS 'The operation.';
COMMENT ON COLUMN public.mainline_results.params IS 'Its parameters.';
COMMENT ON COLUMN public.mainline_results.metrics IS 'Further figures, by name.';
COMMENT ON COLUMN public.mainline_results.twin IS 'Difference from the twin variant, with that variant''s seconds and cycles.';
COMMENT ON COLUMN public.mainline_results.conditions IS 'State of the machine: code path, threads, load, thermal and power state, clocks and versions.';
COMMENT ON COLUMN public.mainline_results.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.mainline_results.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.mainline_results.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN public.mainline_results.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN public.mainline_results.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.mainline_results.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.mainline_results.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.mainline_results.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.mainline_results.result_id IS 'Identifies the result in every view.';
COMMENT ON COLUMN public.mainline_results.failed_since IS 'Whether the command that printed it has since failed its build or its check, crashed or timed out.';
CREATE VIEW public.leaderboard AS
 SELECT best.project,
    best.suite,
    best.name,
    best.dtype,
    rank() OVER (PARTITION BY best.project, best.suite, best.name, best.dtype ORDER BY best.tflops DESC NULLS LAST, best.gbps DESC NULLS LAST, best.seconds) AS rank,
    best.chip,
    best.backend,
    best.variant,
    best.machine,
    best.seconds,
    best.tflops,
    best.gbps,
    best.pct_of_peak,
    best.flops,
    best.bytes,
    best.throttled,
    best.suspect,
    best.commit_sha,
    best.commit_time,
    best.measured_at,
    best.run_id,
    best.series_id,
    best.result_id
   FROM ( SELECT DISTINCT ON (present.project, present.suite, present.name, present.dtype, present.chip, present.backend) present.project,
            present.suite,
            present.name,
            present.dtype,
            present.chip,
            present.backend,
            present.variant,
            present.machine,
            present.seconds,
            present.tflops,
            present.gbps,
            present.pct_of_peak,
            present.flops,
            present.bytes,
            present.throttled,
            present.suspect,
            present.commit_sha,
            present.commit_time,
            present.measured_at,
            present.run_id,
            present.series_id,
            present.result_id,
            present.failed_since
           FROM ( SELECT DISTINCT ON (mainline_results.project, mainline_results.suite, mainline_results.name, mainline_results.dtype, mainline_results.backend, mainline_results.variant, mainline_results.machine) mainline_results.project,
                    mainline_results.suite,
                    mainline_results.name,
                    mainline_results.dtype,
                    COALESCE(mainline_results.chip, mainline_results.machine) AS chip,
                    mainline_results.backend,
                    mainline_results.variant,
                    mainline_results.machine,
                    mainline_results.seconds,
                    mainline_results.tflops,
                    mainline_results.gbps,
                    mainline_results.pct_of_peak,
                    mainline_results.flops,
                    mainline_results.bytes,
                    mainline_results.throttled,
                    mainline_results.suspect,
                    mainline_results.commit_sha,
                    mainline_results.commit_time,
                    mainline_results.measured_at,
                    mainline_results.run_id,
                    mainline_results.series_id,
                    mainline_results.result_id,
                    mainline_results.failed_since
                   FROM public.mainline_results
                  WHERE (mainline_results.variant <> 'auto'::text)
                  ORDER BY mainline_results.project, mainline_results.suite, mainline_results.name, mainline_results.dtype, mainline_results.backend, mainline_results.variant, mainline_results.machine, mainline_results.mainline DESC, mainline_results.commit_time DESC, mainline_results.result_id DESC) present
          WHERE ((present.seconds IS NOT NULL) AND (NOT present.failed_since))
          ORDER BY present.project, present.suite, present.name, present.dtype, present.chip, present.backend, present.tflops DESC NULLS LAST, present.gbps DESC NULLS LAST, present.seconds, present.series_id) best;
COMMENT ON VIEW public.leaderboard IS 'For each case, chip and back end, the fastest variant and machine among mainline_results. A kernel that is wrong now has no place, nor has the variant auto, which chooses its own device.';
COMMENT ON COLUMN public.leaderboard.project IS 'The project.';
COMMENT ON COLUMN public.leaderboard.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.leaderboard.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.leaderboard.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.leaderboard.rank IS 'Place among the rows of this project, suite, name and dtype. 1 is the fastest.';
COMMENT ON COLUMN public.leaderboard.chip IS 'The device''s hardware class, or the machine''s name where that is unknown.';
COMMENT ON COLUMN public.leaderboard.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.leaderboard.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.leaderboard.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.leaderboard.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN public.leaderboard.tflops IS '10^12 floating-point operations a second, by the operation''s formula.';
COMMENT ON COLUMN public.leaderboard.gbps IS '10^9 bytes a second, counting each input and output once.';
COMMENT ON COLUMN public.leaderboard.pct_of_peak IS 'Percent of the roofline: of peak FLOPs or of read bandwidth, whichever is nearer. Null until the ceilings suite has run on the machine.';
COMMENT ON COLUMN public.leaderboard.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.leaderboard.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.leaderboard.throttled IS 'Whether heat, a power mode or a CPU quota held the device back.';
COMMENT ON COLUMN public.leaderboard.suspect IS 'Whether the machine''s canary was slow or wrong at the time.';
COMMENT ON COLUMN public.leaderboard.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.leaderboard.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.leaderboard.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.leaderboard.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.leaderboard.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.leaderboard.result_id IS 'Identifies the result in every view.';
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
CREATE VIEW public.machine_health AS
 SELECT m.name AS machine,
    (m.labels ->> 'chip'::text) AS chip,
    b.backend,
    m.state,
    m.state_since,
    m.reason,
    m.ailment,
    m.last_seen,
    canary.grade AS canary_grade,
    ((canary.seconds)::double precision / (canary.usual_seconds)::double precision) AS canary_ratio,
    canary.measured_at AS canary_at,
    ( SELECT count(*) AS count
           FROM kfarm.incidents
          WHERE (((incidents.machine_id = m.id) AND (incidents.backend = b.backend)) AND (COALESCE(incidents.ended_at, now()) > (now() - '30 days'::interval)))) AS incidents_30d,
    COALESCE(recent.failed, (0)::bigint) AS failed_7d,
    COALESCE(recent.lost, (0)::bigint) AS lost_7d
   FROM (((kfarm.machines m
     LEFT JOIN LATERAL unnest(m.backends) b(backend) ON (true))
     LEFT JOIN LATERAL ( SELECT canaries.id,
            canaries.machine_id,
            canaries.backend,
            canaries.attempt,
            canaries.class,
            canaries.seconds,
            canaries.usual_seconds,
            canaries.grade,
            canaries.measured_at
           FROM kfarm.canaries
          WHERE ((canaries.machine_id = m.id) AND (canaries.backend = b.backend))
          ORDER BY canaries.id DESC
         LIMIT 1) canary ON (true))
     LEFT JOIN ( SELECT s.machine_id,
            s.backend,
            count(*) FILTER (WHERE (r.status = ANY (ARRAY['incorrect'::text, 'crashed'::text, 'timeout'::text]))) AS failed,
            count(*) FILTER (WHERE (r.status = 'lost'::text)) AS lost
           FROM (kfarm.results r
             JOIN kfarm.series s ON ((s.id = r.series_id)))
          WHERE ((r.status <> 'ok'::text) AND (r.measured_at > (now() - '7 days'::interval)) AND (NOT r.excluded))
          GROUP BY s.machine_id, s.backend) recent ON (((recent.machine_id = m.id) AND (recent.backend = b.backend))))
  WHERE (m.state <> 'retired'::text);
COMMENT ON VIEW public.machine_health IS 'Each back end of each machine that is not retired: its state, its last canary and its recent trouble.';
COMMENT ON COLUMN public.machine_health.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.machine_health.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.machine_health.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.machine_health.state IS 'queued, running, finished or cancelled.';
COMMENT ON COLUMN public.machine_health.state_since IS 'When the state last changed.';
COMMENT ON COLUMN public.machine_health.reason IS 'Why the machine is not online.';
COMMENT ON COLUMN public.machine_health.ailment IS 'What is wrong with its canary now.';
COMMENT ON COLUMN public.machine_health.last_seen IS 'Time of the last heartbeat.';
COMMENT ON COLUMN public.machine_health.canary_grade IS 'good, unsure, slow, failed or wrong.';
COMMENT ON COLUMN public.machine_health.canary_ratio IS 'The last canary''s time over its usual time. Above 1 is slower.';
COMMENT ON COLUMN public.machine_health.canary_at IS 'When that canary ran.';
COMMENT ON COLUMN public.machine_health.incidents_30d IS 'Incidents that were open in the last 30 days.';
COMMENT ON COLUMN public.machine_health.failed_7d IS 'Wrong answers, crashes and time-outs in the last 7 days.';
COMMENT ON COLUMN public.machine_health.lost_7d IS 'Jobs lost in the last 7 days.';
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
CREATE VIEW public.metric_history AS
 SELECT all_results.commit_time,
    all_results.measured_at,
    all_results.project,
    all_results.branch,
    all_results.commit_sha,
    all_results.dirty,
    all_results.mainline,
    all_results.run_id,
    all_results.machine,
    all_results.chip,
    all_results.backend,
    all_results.suite,
    all_results.name,
    all_results.variant,
    all_results.dtype,
    metric.key AS metric,
    (metric.value)::double precision AS value,
    ((all_results.metric_units -> metric.key) ->> 'unit'::text) AS unit,
    ((all_results.metric_units -> metric.key) ->> 'better'::text) AS better,
    all_results.series_id,
    all_results.result_id
   FROM public.all_results,
    LATERAL jsonb_each(
        CASE
            WHEN (jsonb_typeof(all_results.metrics) = 'object'::text) THEN all_results.metrics
            ELSE NULL::jsonb
        END) metric(key, value)
  WHERE ((all_results.status = 'ok'::text) AND (NOT all_results.emulated) AND (NOT all_results.excluded));
COMMENT ON VIEW public.metric_history IS 'Each further figure, such as tokens a second, of every right answer on a real device, but for those of excluded runs.';
COMMENT ON COLUMN public.metric_history.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.metric_history.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.metric_history.project IS 'The project.';
COMMENT ON COLUMN public.metric_history.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.metric_history.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.metric_history.dirty IS 'Whether the working tree differed from the commit.';
COMMENT ON COLUMN public.metric_history.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN public.metric_history.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.metric_history.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.metric_history.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.metric_history.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.metric_history.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.metric_history.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.metric_history.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.metric_history.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.metric_history.metric IS 'The figure''s name.';
COMMENT ON COLUMN public.metric_history.value IS 'The figure.';
COMMENT ON COLUMN public.metric_history.unit IS 'Its unit, if stated.';
COMMENT ON COLUMN public.metric_history.better IS 'lower or higher, if stated.';
COMMENT ON COLUMN public.metric_history.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.metric_history.result_id IS 'Identifies the result in every view.';
CREATE VIEW public.run_jobs AS
 SELECT l.run_id,
    j.id AS job_id,
    m.name AS machine,
    (j.spec ->> 'name'::text) AS name,
    (j.spec ->> 'variant'::text) AS variant,
    (j.spec ->> 'dtype'::text) AS dtype,
    (j.spec ->> 'backend'::text) AS backend,
        CASE
            WHEN (r.result_ids IS NOT NULL) THEN 'done'::text
            WHEN (l.waiting_for IS NOT NULL) THEN 'waiting'::text
            WHEN (j.machine_id = l.machine_id) THEN 'running'::text
            ELSE 'queued'::text
        END AS state,
        CASE
            WHEN (r.result_ids IS NULL) THEN l.waiting_for
            ELSE NULL::text
        END AS waiting_for,
    j.started_at,
    COALESCE(r.result_ids, '{}'::bigint[]) AS result_ids,
    j.log
   FROM (((kfarm.lanes l
     JOIN kfarm.jobs j ON ((j.lane_id = l.id)))
     CROSS JOIN LATERAL ( SELECT array_agg(results.id ORDER BY results.part) AS result_ids
           FROM kfarm.results
          WHERE (results.job_id = j.id)) r)
     JOIN kfarm.machines m ON ((m.id = COALESCE(
        CASE
            WHEN (r.result_ids IS NOT NULL) THEN j.machine_id
            ELSE NULL::uuid
        END, l.machine_id))));
COMMENT ON VIEW public.run_jobs IS 'Every job of every run, finished or not, with its log.';
COMMENT ON COLUMN public.run_jobs.run_id IS 'The run.';
COMMENT ON COLUMN public.run_jobs.job_id IS 'The job''s number, which is also its order on its machine.';
COMMENT ON COLUMN public.run_jobs.machine IS 'The machine that ran it, or is to run it.';
COMMENT ON COLUMN public.run_jobs.name IS 'The case, or the name of a user''s command.';
COMMENT ON COLUMN public.run_jobs.variant IS 'The implementation.';
COMMENT ON COLUMN public.run_jobs.dtype IS 'The data type.';
COMMENT ON COLUMN public.run_jobs.backend IS 'The back end.';
COMMENT ON COLUMN public.run_jobs.state IS 'queued, waiting (no machine can take it now), running or done.';
COMMENT ON COLUMN public.run_jobs.waiting_for IS 'Why it is waiting.';
COMMENT ON COLUMN public.run_jobs.started_at IS 'When it was last handed to a machine.';
COMMENT ON COLUMN public.run_jobs.result_ids IS 'Its results in all_results. A command gives any number.';
COMMENT ON COLUMN public.run_jobs.log IS 'What it printed, capped.';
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
    runs.notes,
    runs.commit_time,
    runs.mainline,
    runs.excluded_at,
    runs.excluded_reason,
    runs.pull_request,
    runs.superseded_by,
    runs.gate,
    runs.base_commit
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
COMMENT ON COLUMN public.runs.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.runs.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN public.runs.excluded_at IS 'When it was excluded from history.';
COMMENT ON COLUMN public.runs.excluded_reason IS 'Why it was excluded.';
COMMENT ON COLUMN public.runs.pull_request IS 'The pull or merge request that it measured.';
COMMENT ON COLUMN public.runs.superseded_by IS 'The newer run that cancelled it.';
COMMENT ON COLUMN public.runs.gate IS 'paired for compare and bisect, history for run --baseline, or self-test.';
COMMENT ON COLUMN public.runs.base_commit IS 'The base, or the fork point of a baseline.';
CREATE VIEW public.samples AS
 SELECT all_results.result_id,
    (sample."position")::integer AS sample,
    sample.seconds,
    all_results.batch,
    all_results.commit_time,
    all_results.measured_at,
    all_results.project,
    all_results.branch,
    all_results.commit_sha,
    all_results.run_id,
    all_results.machine,
    all_results.chip,
    all_results.backend,
    all_results.suite,
    all_results.name,
    all_results.variant,
    all_results.dtype,
    all_results.series_id
   FROM public.all_results,
    LATERAL unnest(all_results.samples) WITH ORDINALITY sample(seconds, "position")
  WHERE ((all_results.status = 'ok'::text) AND (NOT all_results.emulated) AND (NOT all_results.excluded));
COMMENT ON VIEW public.samples IS 'Each timed sample of the results in tflops_history.';
COMMENT ON COLUMN public.samples.result_id IS 'Identifies the result in every view.';
COMMENT ON COLUMN public.samples.sample IS 'Its position in the result, from 1.';
COMMENT ON COLUMN public.samples.seconds IS 'Time of one iteration in this sample.';
COMMENT ON COLUMN public.samples.batch IS 'Iterations in each sample.';
COMMENT ON COLUMN public.samples.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.samples.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.samples.project IS 'The project.';
COMMENT ON COLUMN public.samples.branch IS 'The branch, if known.';
COMMENT ON COLUMN public.samples.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.samples.run_id IS 'The run, as in "kfarm runs show".';
COMMENT ON COLUMN public.samples.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.samples.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.samples.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.samples.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.samples.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.samples.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.samples.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.samples.series_id IS 'The same for all results that can be compared over time.';
CREATE VIEW public.series AS
 SELECT s.id AS series_id,
    s.project,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    s.backend,
    m.name AS machine,
    s.op,
    s.params,
    (s.flops)::double precision AS flops,
    (s.bytes)::double precision AS bytes,
    s.definition
   FROM (kfarm.series s
     JOIN kfarm.machines m ON ((m.id = s.machine_id)));
COMMENT ON VIEW public.series IS 'Every series: the results that can be compared over time.';
COMMENT ON COLUMN public.series.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.series.project IS 'The project.';
COMMENT ON COLUMN public.series.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.series.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.series.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.series.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.series.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.series.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.series.op IS 'The operation.';
COMMENT ON COLUMN public.series.params IS 'Its parameters.';
COMMENT ON COLUMN public.series.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.series.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.series.definition IS 'Hash of the operation, its formula''s version and its parameters.';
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
    (((100)::double precision * GREATEST(((COALESCE(r.flops, s.flops))::double precision / kfarm.peak_flops(s.backend, s.dtype, (c.f32_flops)::double precision, (c.f16_flops)::double precision)), ((COALESCE(r.bytes, s.bytes))::double precision / (c.bytes_per_second)::double precision))) / (r.seconds)::double precision) AS pct_of_peak,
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
    r.id AS result_id,
    r.commit_time,
    r.mainline
   FROM ((((kfarm.results r
     JOIN kfarm.series s ON ((s.id = r.series_id)))
     JOIN kfarm.runs run ON ((run.id = r.run_id)))
     JOIN kfarm.machines m ON ((m.id = s.machine_id)))
     LEFT JOIN kfarm.ceilings c ON ((((c.machine_id = s.machine_id) AND (c.backend = s.backend)) AND (s.variant <> 'auto'::text))))
  WHERE (r.counts AND (r.seconds IS NOT NULL));
COMMENT ON VIEW public.tflops_history IS 'Every right answer that was timed on a real device, but for those of excluded runs.';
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
COMMENT ON COLUMN public.tflops_history.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.tflops_history.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
CREATE VIEW public.variant_speedups AS
 WITH present AS NOT MATERIALIZED (
         SELECT DISTINCT ON (mainline_results.project, mainline_results.suite, mainline_results.name, mainline_results.dtype, mainline_results.backend, mainline_results.variant, mainline_results.machine) mainline_results.project,
            mainline_results.suite,
            mainline_results.name,
            mainline_results.dtype,
            mainline_results.backend,
            mainline_results.variant,
            mainline_results.machine,
            mainline_results.chip,
            mainline_results.op,
            mainline_results.params,
            mainline_results.seconds,
            mainline_results.failed_since,
            mainline_results.run_id,
            mainline_results.commit_sha,
            mainline_results.commit_time,
            mainline_results.measured_at,
            mainline_results.series_id
           FROM public.mainline_results
          ORDER BY mainline_results.project, mainline_results.suite, mainline_results.name, mainline_results.dtype, mainline_results.backend, mainline_results.variant, mainline_results.machine, mainline_results.mainline DESC, mainline_results.commit_time DESC, mainline_results.result_id DESC
        )
 SELECT ours.project,
    ours.suite,
    ours.name,
    ours.dtype,
    ours.backend,
    ours.machine,
    ours.chip,
    ours.variant,
    theirs.variant AS baseline,
    ours.seconds,
    theirs.seconds AS baseline_seconds,
    (theirs.seconds / ours.seconds) AS speedup,
    (ours.run_id = theirs.run_id) AS same_run,
    ours.commit_sha,
    ours.commit_time,
    ours.measured_at,
    ours.series_id
   FROM (present ours
     JOIN present theirs USING (project, suite, name, dtype, backend, machine, op, params))
  WHERE ((ours.variant <> theirs.variant) AND (ours.seconds IS NOT NULL) AND (theirs.seconds IS NOT NULL) AND (NOT ours.failed_since) AND (NOT theirs.failed_since));
COMMENT ON VIEW public.variant_speedups IS 'Each variant in mainline_results beside each other variant of the same case, back end and machine. A series that an edit of its case has replaced is left out.';
COMMENT ON COLUMN public.variant_speedups.project IS 'The project.';
COMMENT ON COLUMN public.variant_speedups.suite IS 'The suite''s name.';
COMMENT ON COLUMN public.variant_speedups.name IS 'The result''s name, such as gpt-10m/forward.';
COMMENT ON COLUMN public.variant_speedups.dtype IS 'The data type, such as f32.';
COMMENT ON COLUMN public.variant_speedups.backend IS 'cpu, metal, ipu or cuda.';
COMMENT ON COLUMN public.variant_speedups.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.variant_speedups.chip IS 'The device''s hardware class.';
COMMENT ON COLUMN public.variant_speedups.variant IS 'The implementation, such as scalar or tuned.';
COMMENT ON COLUMN public.variant_speedups.baseline IS 'The variant that it is compared with.';
COMMENT ON COLUMN public.variant_speedups.seconds IS 'Median time of one iteration.';
COMMENT ON COLUMN public.variant_speedups.baseline_seconds IS 'That variant''s time.';
COMMENT ON COLUMN public.variant_speedups.speedup IS 'How many times as fast as the baseline the variant is.';
COMMENT ON COLUMN public.variant_speedups.same_run IS 'Whether one run measured both, which makes the ratio more trustworthy.';
COMMENT ON COLUMN public.variant_speedups.commit_sha IS 'The commit, if known.';
COMMENT ON COLUMN public.variant_speedups.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.variant_speedups.measured_at IS 'When the result was measured.';
COMMENT ON COLUMN public.variant_speedups.series_id IS 'The same for all results that can be compared over time.';
COPY kfarm.alerts (id, project, branch, commit_sha, place, first_place, last_place, good_commit, bad_commit, slower, faster, lead_id, cause, reason, bisect_command, created_at, withdrawn_at, acknowledged_at, acknowledged_by, note, news_since, notify_attempts, notify_after, notified_at) FROM stdin;
1	kernelfarm	main	c11	2026-01-11 00:00:00+00	2026-01-10 00:00:00+00	2026-01-11 00:00:00+00	c10	c11	1	0	1	code	1 of 1 benchmarks moved on old-mac; nothing points at the machine	kfarm bisect kfarm.yaml --good c10 --bad c11 --case copy --variant default --dtype none --backend cpu --select name=old-mac --project kernelfarm	2026-12-31 07:56:20.042696+00	\N	\N	\N		\N	0	\N	\N
\.
COPY kfarm.bisection_steps (bisection_id, "position", phase, base, head, run_id, reading) FROM stdin;
1	0	confirm	0	1	26	{"ratio": 2.000000000000001, "finding": "slower", "ratio_low": 2.000000000000001, "ratio_high": 2.000000000000001}
1	1	verify	0	1	27	{"ratio": 2.000000000000001, "finding": "slower", "ratio_low": 2.000000000000001, "ratio_high": 2.000000000000001}
\.
COPY kfarm.bisections (id, key, machine_id, project, suite, request, commits, history, bundles, case_glob, subject, conclusion, created_at, finished_at) FROM stdin;
1	a63b6a3d-16db-4e37-b631-5a0314a2362a	04250eec-178d-46ca-b230-b1ed733a33cc	lab	kept	{"per": "any", "seed": 1163194560156231, "grace": 60, "commit": "618e6ff5be94e986b69ff9842602dc47804b02b3", "filter": {"cases": ["own"]}, "compare": {"max_rounds": 60}, "project": "lab", "priority": 3, "suite_file": "kfarm.yaml", "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200}	[{"sha": "0dab974ae77c6c8ac73391c971f5ad99f625f768", "subject": "Change"}, {"sha": "618e6ff5be94e986b69ff9842602dc47804b02b3", "subject": "Change"}]	52f214ef633bd888daea945a5d94b763d9041c0cd11bb7659df86a550dcb8be6	{"0": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c", "1": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df"}	own	{"name": "own/copy", "dtype": "none", "backend": "cpu", "variant": "default"}	{"last": {"ratio": 2.000000000000001, "finding": "slower", "ratio_low": 2.000000000000001, "ratio_high": 2.000000000000001}, "total": {"ratio": 2.000000000000001, "finding": "slower", "ratio_low": 2.000000000000001, "ratio_high": 2.000000000000001}, "outcome": "found", "first_bad": 1, "last_good": 0}	2026-12-31 07:56:22.956503+00	2026-12-31 07:56:24.998787+00
\.
COPY kfarm.bundle_pieces (digest, "position", content) FROM stdin;
f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c	0	\\x1f8b08000000000000ffec93cb6ee230148659e7297eb19a913ce81865a0f2cb54278e1169e2d8f2a505a1bc7b452a514a175d541455e4db1cdb8bf3fbf6b51b0e76b167dbcdae0611d1aa2cc74a4497954a5a9fc6e3ba9472bd9c81aeb7a577724c1c66f4edaccbc3fd127c704f4627858eab22e6261985d6f85454b9e96a85790ad9cc8bcaf47a6b39b45115c03f1c7ab646c10757679d049c57b09c6cee043c07b651e160151e047a855529d01ecb2050b16e4d5f4705edf370deccbdf402da59cb7dada0392135d6c4858ecf021b172c2785b749e77c5490662590b6c1c4adebea3191778fd16837f6a705c9ffc387882ab8d69ca7985d932087e2d6cf70334e577cc58caffca7e527ffa99cfcff118e5e88e327c01f1bff16daf9bd9074bf3e4c4c4c4cdc0baf010000ffff55ac251d000c0000
7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df	0	\\x1f8b08000000000000ffec93cb4ec3301045bbce575c750592a9265568917f064d1c570d8963cb0f6855e5df5183544a59b040a142cdd98cedc55cbf4eb3616f167b36ed6c3488885645315422baac54d0fa341ed6f33c5f2f67a0f1b6f4490a91fd8c7e9d7579b87f82f3f645ab28d172998554472dd16817b332d56d25318f3ee97956ea4e6d0dfb26c80c78c0a163a3259cb7555251c03a09c3d1a456c0b16713240e46e249a093581502cdb1f40225ab46775590502ef5e7cdec5b27a0ac31dc55128a23626d7458a8f02ab0b1de7094f898b4d605895caf04e2d6ebb0b56d3524f2ee39686587feb4a0fcb1ff12517adbe8f314bdab23f23ebbf6335c8dd3158f98f193ffb4fce63f1593ff7fc2d10b71fc04b833e13e53d6edc5926ed787898989895be13d0000ffff93857be8000c0000
52f214ef633bd888daea945a5d94b763d9041c0cd11bb7659df86a550dcb8be6	0	\\x1f8b08000000000000ffec95516bc23010c77deea7387cda20cac5d53af2e43719d73462d7a60949ba29d2ef3eecc0a91b0c36aa6ce6f7726d1feedf24f723d58a9c9e6e49d74b9cf0d12020226669da57443caf98e2e2f0dc7fe77cce710438ccef9cd2fa406e84bfce3a5fdc1fc13af3ac641050539ef8b60c4a40a56c48f2b6ac0b01e3e05a354e72d5c8b526577991004c60d7905602ac33452b03036305680abaad195872a4bd809d16f0c8a01190a50caa7de918e4242bd5145e80b46d77dcccbc360ca4d19a9a4280a400a1d4ca4fa57f61b0324e5310f0fe521beb05709531086ba7fcdad4459f489b27afa4e9fbe314f9bc3b89c89da9d4718ada940178975cfb18aec6618b9738196a68bff31f679ffc7f982fa2ff9760ef05db0f01dc697f9f4863b78ce3edfa706b7cf8cf87bafe7fe47fc6a3ff97e02bff67d1ff482412f9f7bc050000fffff1f013c300100000
911af3887910ea34bb2628e5f5ebd06d785c9cc6000019ff04853b157bddaab5	0	\\x1f8b08000000000000ffec95cb8e823014865df3142764169a54736050277d9949293532d04b7af112c3bb4fc4eb380b17133463f8368712d21f68bfd36ac1ac9c6c99ac079d818838cbb2b622e26dc50ce7e7ebf67e9224f37400d8dd2b5d08ce333bc03f67dd7edc3fc158fd25b8a750b33c72a1f48242258c8ff250d60585d8db20e228178a2f25b395a311c018768a4941c1585d04ee09684341322f434dc030cba4a3b093143e08280ab38c40b52f0d819cf14aa8c251e02634d793e9b522c0b5944c151438f3e04b29dc84bb158185b692790a8741ad8da390881901bfb4c22d755db4896cf3e904d7edfc38c164dafc88c8adaec4758ad8941e92267af6323c0dbd56631b9412b6bb2670cffff4fdd6ff34c569efff23382a7fd90627f1b981f86d781405c62bf0cc8c62383e7428f434ecac3d3cfbf7bc3ce716db61c63dff31fd75fe63d69fff0f612f2ad96f02184a378ab8365b9262ef5d4f4f4fcfabf31d0000ffffb4e40ae100100000
\.
COPY kfarm.bundles (digest, used_at) FROM stdin;
52f214ef633bd888daea945a5d94b763d9041c0cd11bb7659df86a550dcb8be6	2026-12-31 07:56:22.9556+00
7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df	2026-12-31 07:56:23.986188+00
f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c	2026-12-31 07:56:23.986626+00
911af3887910ea34bb2628e5f5ebd06d785c9cc6000019ff04853b157bddaab5	2026-12-31 07:56:26.20182+00
\.
COPY kfarm.canaries (id, machine_id, backend, attempt, class, seconds, usual_seconds, grade, measured_at) FROM stdin;
1	04250eec-178d-46ca-b230-b1ed733a33cc	cpu	01a2cb19-8eb1-7a97-add2-8d43a060bd88/cpu	AMD EPYC, portable, 1 threads, c9801ecbb3f9bce3	0.015829232	\N	good	2026-12-31 07:56:20.233132+00
2	04250eec-178d-46ca-b230-b1ed733a33cc	cpu	01a2cb19-91e9-7c92-aca2-fc092f9354ca/cpu	AMD EPYC, portable, 1 threads, c9801ecbb3f9bce3	0.015872933	\N	good	2026-12-31 07:56:21.198088+00
3	04250eec-178d-46ca-b230-b1ed733a33cc	cpu	01a2cb19-95b4-75bb-b6f8-977b32e36fac/cpu	AMD EPYC, portable, 1 threads, c9801ecbb3f9bce3	0.015864077	\N	good	2026-12-31 07:56:21.620859+00
4	04250eec-178d-46ca-b230-b1ed733a33cc	cpu	01a2cb19-981d-7927-955e-faf1074ec688/cpu	AMD EPYC, portable, 1 threads, c9801ecbb3f9bce3	0.015898431	\N	good	2026-12-31 07:56:22.84514+00
5	04250eec-178d-46ca-b230-b1ed733a33cc	cpu	01a2cb19-9c4b-73b2-8bdc-74b881d55c16/cpu		\N	\N	failed	2026-12-31 07:56:23.931707+00
6	04250eec-178d-46ca-b230-b1ed733a33cc	cpu	01a2cb19-a03e-7c2d-97e3-2d6d683c25c3/cpu	AMD EPYC, portable, 1 threads, c9801ecbb3f9bce3	0.016031781	\N	good	2026-12-31 07:56:24.970901+00
7	04250eec-178d-46ca-b230-b1ed733a33cc	cpu	01a2cb19-a8ec-7b65-9052-73cdc687de12/cpu	AMD EPYC, portable, 1 threads, c9801ecbb3f9bce3	0.01588667	0.015872933	good	2026-12-31 07:56:26.939312+00
\.
COPY kfarm.ceilings (machine_id, backend, f32_flops, f16_flops, bytes_per_second) FROM stdin;
\.
COPY kfarm.change_points (id, alert_id, series_id, branch, result_id, commit_sha, place, within_commit, good_result_id, good_commit, good_place, bad_result_id, bad_commit, bad_place, before_seconds, after_seconds, news, detected_at, withdrawn) FROM stdin;
1	1	1	main	11	c11	2026-01-11 00:00:00+00	f	10	c10	2026-01-10 00:00:00+00	11	c11	2026-01-11 00:00:00+00	0.0020099999999999996	0.0030099999999999997	f	2026-12-31 07:56:20.042696+00	f
\.
COPY kfarm.commits (project, sha, committed_at, parents, same_as, commit_time) FROM stdin;
kernelfarm	c01	\N	{}	\N	2026-01-01 00:00:00+00
kernelfarm	c02	\N	{}	\N	2026-01-02 00:00:00+00
kernelfarm	c03	\N	{}	\N	2026-01-03 00:00:00+00
kernelfarm	c04	\N	{}	\N	2026-01-04 00:00:00+00
kernelfarm	c05	\N	{}	\N	2026-01-05 00:00:00+00
kernelfarm	c06	\N	{}	\N	2026-01-06 00:00:00+00
kernelfarm	c07	\N	{}	\N	2026-01-07 00:00:00+00
kernelfarm	c08	\N	{}	\N	2026-01-08 00:00:00+00
kernelfarm	c09	\N	{}	\N	2026-01-09 00:00:00+00
kernelfarm	c10	\N	{}	\N	2026-01-10 00:00:00+00
kernelfarm	c11	\N	{}	\N	2026-01-11 00:00:00+00
kernelfarm	c12	\N	{}	\N	2026-01-12 00:00:00+00
kernelfarm	c13	\N	{}	\N	2026-01-13 00:00:00+00
kernelfarm	c14	\N	{}	\N	2026-01-14 00:00:00+00
kernelfarm	c15	\N	{}	\N	2026-01-15 00:00:00+00
kernelfarm	c16	\N	{}	\N	2026-01-16 00:00:00+00
kernelfarm	c17	\N	{}	\N	2026-01-17 00:00:00+00
kernelfarm	c18	\N	{}	\N	2026-01-18 00:00:00+00
kernelfarm	c19	\N	{}	\N	2026-01-19 00:00:00+00
kernelfarm	c20	\N	{}	\N	2026-01-20 00:00:00+00
kernelfarm	0dab974ae77c6c8ac73391c971f5ad99f625f768	2026-12-31 07:56:19+00	{}	\N	2026-12-31 07:56:19+00
lab	0dab974ae77c6c8ac73391c971f5ad99f625f768	2026-12-31 07:56:19+00	{}	\N	2026-12-31 07:56:19+00
lab	618e6ff5be94e986b69ff9842602dc47804b02b3	2026-12-31 07:56:21+00	{0dab974ae77c6c8ac73391c971f5ad99f625f768}	\N	2026-12-31 07:56:21+00
kernelfarm	618e6ff5be94e986b69ff9842602dc47804b02b3	2026-12-31 07:56:21+00	{0dab974ae77c6c8ac73391c971f5ad99f625f768}	\N	2026-12-31 07:56:21+00
kernelfarm	9b3124ba9a1c768fe5c85b91aa322af0649d2a62	2026-12-31 07:56:26+00	{618e6ff5be94e986b69ff9842602dc47804b02b3}	\N	2026-12-31 07:56:26+00
\.
COPY kfarm.comparisons (id, run_id, machine_id, name, variant, dtype, backend, change, reason, ratio, ratio_low, ratio_high, base_seconds, head_seconds, rounds, min_effect, detectable, base_samples, head_samples, planted) FROM stdin;
1	25	04250eec-178d-46ca-b230-b1ed733a33cc	own/copy	default	none	cpu	slower	\N	2.000000000000001	2.000000000000001	2.000000000000001	0.01	0.02	5	0.03	0.03	{0.01,0.01,0.01,0.01,0.01}	{0.02,0.02,0.02,0.02,0.02}	\N
2	26	04250eec-178d-46ca-b230-b1ed733a33cc	own/copy	default	none	cpu	slower	\N	2.000000000000001	2.000000000000001	2.000000000000001	0.01	0.02	5	0.03	0.03	{0.01,0.01,0.01,0.01,0.01}	{0.02,0.02,0.02,0.02,0.02}	\N
3	27	04250eec-178d-46ca-b230-b1ed733a33cc	own/copy	default	none	cpu	slower	\N	2.000000000000001	2.000000000000001	2.000000000000001	0.01	0.02	5	0.03	0.03	{0.01,0.01,0.01,0.01,0.01}	{0.02,0.02,0.02,0.02,0.02}	\N
\.
COPY kfarm.firings (schedule_id, due_at, triggered, run_id, skipped) FROM stdin;
\.
COPY kfarm.incidents (id, machine_id, backend, reason, began_at, ended_at) FROM stdin;
\.
COPY kfarm.jobs (id, lane_id, spec, machine_id, started_at, log, rounds) FROM stdin;
1	1	{"op": "attention-forward", "name": "odd-length/forward", "seed": 6170921002009990, "work": {"bytes": 1563912, "flops": 79121280, "elements": 97440}, "dtype": "f32", "timer": "device", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}, "backend": "cpu", "variant": "tuned", "definition": "285e08c2088fd262"}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:19.527787+00	\N	0
2	2	{"op": "matmul", "name": "product", "seed": 8785693730682551, "work": {"bytes": 20480, "flops": 65536}, "dtype": "f32", "timer": "device", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {"k": 64, "m": 8, "n": 64}, "backend": "cpu", "variant": "tuned", "definition": "bc6650fae676dd35"}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:20.351261+00	\N	0
3	2	{"op": "command", "name": "own", "seed": 8785693730682551, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 984260990259849, "build": "true", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:20.783684+00	name,time (ms)\ncopy,10\n	0
4	2	{"op": "command", "name": "broken", "seed": 8785693730682551, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "exit 1"}, "variant": "default", "workspace": {"run": 984260990259849, "build": "true", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c"}, "definition": "external"}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:20.891364+00	\N	0
6	4	{"op": "attention-forward", "name": "odd-length/forward", "seed": 6233406760798075, "work": {"bytes": 1563912, "flops": 79121280, "elements": 97440}, "dtype": "f32", "timer": "device", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}, "backend": "ipu", "variant": "tuned", "definition": "285e08c2088fd262"}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:21.746316+00	\N	0
5	3	{"op": "command", "name": "own", "seed": 8068711921588675, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 2600479971283882, "build": "true", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:21.313192+00	name,time (ms)\ncopy,20\n	0
7	5	{"op": "command", "base": {"op": "command", "name": "own", "seed": 1465968746651497, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 346179646284311, "build": "true", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}, "name": "own", "seed": 1465968746651497, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 5323201863544840, "build": "true", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:22.519847+00	-- base\nname,time (ms)\ncopy,10\n-- head\nname,time (ms)\ncopy,20\n	6
8	6	{"op": "command", "base": {"op": "command", "name": "own", "seed": 1163194560156231, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 7761322122882634, "build": "true", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}, "name": "own", "seed": 1163194560156231, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 3670018879391692, "build": "true", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:23.597022+00	-- base\nname,time (ms)\ncopy,10\n-- head\nname,time (ms)\ncopy,20\n	6
10	8	{"op": "matmul", "name": "product", "seed": 8181333991280835, "work": {"bytes": 20480, "flops": 65536}, "dtype": "f32", "timer": "device", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {"k": 64, "m": 8, "n": 64}, "backend": "cpu", "variant": "tuned", "workspace": {"run": 4833621177586551, "build": "cp \\"$(command -v tap)\\" runner", "bundle": "911af3887910ea34bb2628e5f5ebd06d785c9cc6000019ff04853b157bddaab5", "runner": "runner"}, "definition": "bc6650fae676dd35"}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:26.247201+00	\N	0
9	7	{"op": "command", "base": {"op": "command", "name": "own", "seed": 1163194560156231, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 2016421189796115, "build": "true", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}, "name": "own", "seed": 1163194560156231, "work": {}, "dtype": "none", "timer": "harness", "budget": {"timeout": 600, "warm_up": 0.1, "max_sampling": 1.5, "min_sampling": 0.25, "build_timeout": 900}, "params": {}, "backend": "cpu", "command": {"run": "cat times.csv", "flops": "1e6", "format": "csv"}, "variant": "default", "workspace": {"run": 5399797741517831, "build": "true", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df"}, "definition": "external", "thresholds": {"max_seconds": 0.015}}	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:24.645149+00	-- base\nname,time (ms)\ncopy,10\n-- head\nname,time (ms)\ncopy,20\n	6
\.
COPY kfarm.lanes (id, run_id, machine_id, pool, waiting_since, waiting_for, finished_at) FROM stdin;
1	21	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:20.236459+00
2	22	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:21.20051+00
3	23	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:21.623209+00
4	24	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:21.801414+00
5	25	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:22.847558+00
6	26	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:23.935708+00
7	27	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:24.972963+00
8	28	04250eec-178d-46ca-b230-b1ed733a33cc	{04250eec-178d-46ca-b230-b1ed733a33cc}	\N	\N	2026-12-31 07:56:26.941703+00
\.
COPY kfarm.machine_events (id, machine_id, changed_at, old_state, new_state, reason) FROM stdin;
1	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:18.894852+00	stopped	online	\N
2	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:26.960858+00	online	stopped	\N
\.
COPY kfarm.machines (id, name, labels, backends, devices, version, protocol, host_id, health, last_seen, presence, hold, hold_reason, reserved_until, ailment, quarantined, state_since, canary_due_at, accepted_at) FROM stdin;
5b10bbe0-3458-437e-88a0-8e968d15c0dc	old-mac	{}	{}	[]		1		{}	\N	stopped	retired	known only from imports	\N	\N	f	2026-12-31 07:56:19.384232+00	2026-12-31 07:56:19.384232+00	\N
04250eec-178d-46ca-b230-b1ed733a33cc	box	{"os": "linux", "cpu": "AMD EPYC", "arch": "amd64", "chip": "AMD EPYC", "name": "box", "rack": "1", "cores": "2", "cpu-path": "portable", "memory-gb": "24", "os-version": "debian 12.11 (Linux 7.3.0-fc-v793)", "cpu-threads": "1"}	{cpu}	[{"chip": "AMD EPYC", "labels": {"cpu-path": "portable", "cpu-threads": "1"}, "backend": "cpu"}, {"chip": "", "absent": "no Poplar SDK: source its enable script, or set the option ipu.sdk to its directory", "backend": "ipu"}, {"chip": "", "absent": "no working NVIDIA driver: cannot load libcuda.so.1 (libcuda.so.1: cannot open shared object file: No such file or directory)", "backend": "cuda"}, {"chip": "", "absent": "no Metal device: this machine runs linux, and Metal needs macOS", "backend": "metal"}]	devel	1	b0fe08cd58ad4cc04b5db5f4fd442a88	{"load": 1.96, "power": "ac", "clock_mhz": 2445.406, "disk_free_bytes": 67660423168}	2026-12-31 07:56:26.960858+00	stopped	\N	\N	\N	\N	f	2026-12-31 07:56:26.960858+00	2026-12-31 08:11:26.938987+00	\N
\.
COPY kfarm.migrations (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2026-12-31 07:56:15.269601
2	1	t	2026-12-31 07:56:15.277578
3	2	t	2026-12-31 07:56:15.53814
4	3	t	2026-12-31 07:56:15.568704
5	4	t	2026-12-31 07:56:15.583528
6	5	t	2026-12-31 07:56:15.590467
7	6	t	2026-12-31 07:56:15.601754
8	7	t	2026-12-31 07:56:15.605725
9	8	t	2026-12-31 07:56:15.697345
10	9	t	2026-12-31 07:56:15.733424
11	10	t	2026-12-31 07:56:15.752546
12	11	t	2026-12-31 07:56:15.757201
\.
COPY kfarm.results (id, run_id, job_id, part, import_key, external, arrival, series_id, status, reason, fault, regression, seconds, spread, timer, stop, batch, samples, wall_seconds, device_seconds, cycles, flops, bytes, max_error, worst_row_error, twin, build_seconds, metrics, metric_units, conditions, suspect, measured_at, commit_time, mainline, excluded) FROM stdin;
2	2	\N	0	\\xc38a5932008f41b9341a8d76f10ff6037564a12ff12a340edaa3b32310d466e4	t	1	1	ok	\N	\N	\N	0.00202	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-02 00:00:00+00	2026-01-02 00:00:00+00	t	f
3	3	\N	0	\\x57fa7c44697cdb415d3be8a139d32ecd56faab6814cc18100a1413ba3105b914	t	1	1	ok	\N	\N	\N	0.002	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-03 00:00:00+00	2026-01-03 00:00:00+00	t	f
4	4	\N	0	\\x76314452d44f99d1ad651166021901f5db25c4fee1b091561fb5613e55aff621	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-04 00:00:00+00	2026-01-04 00:00:00+00	t	f
5	5	\N	0	\\xc61a936259e5980a74c04a8b6134ca7ed6c7d8ffefd566d32b6c9031e41b095e	t	1	1	ok	\N	\N	\N	0.00202	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-05 00:00:00+00	2026-01-05 00:00:00+00	t	f
6	6	\N	0	\\x4fe94897b53f39347c1a2add77c28cdacdc8f8ed998ed6fd73012ac9993e1079	t	1	1	ok	\N	\N	\N	0.002	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-06 00:00:00+00	2026-01-06 00:00:00+00	t	f
7	7	\N	0	\\x26799af695528949f0b118fb943dddeccc07fa5b46e0bfa074f4b55d8f9214a5	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-07 00:00:00+00	2026-01-07 00:00:00+00	t	f
8	8	\N	0	\\xb7d42001d404c9a677f308f79695d3cf7742dc4cde377f34819c259119efeea0	t	1	1	ok	\N	\N	\N	0.00202	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-08 00:00:00+00	2026-01-08 00:00:00+00	t	f
9	9	\N	0	\\x3c49f18255262758fadd46de29e0406526134a7e40c5d3b847195c8d1404a681	t	1	1	ok	\N	\N	\N	0.002	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-09 00:00:00+00	2026-01-09 00:00:00+00	t	f
10	10	\N	0	\\x2dea9b9394655cfb4058e7d5f3deaa448358d88b884eef464e604f53fe8e2f78	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-10 00:00:00+00	2026-01-10 00:00:00+00	t	f
11	11	\N	0	\\x2ec2871cfaadf7c55467f3f9aaee9e999730d1e8ea1ffdcde669165568857abd	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-11 00:00:00+00	2026-01-11 00:00:00+00	t	f
12	12	\N	0	\\x14878c29482547a1910e1662777f87d8b88b720a94deebca624a4e4c4381d69d	t	1	1	ok	\N	\N	\N	0.003	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-12 00:00:00+00	2026-01-12 00:00:00+00	t	f
13	13	\N	0	\\x83be8080504b81b131b8b03f55a609c0dc4497377ce33a62887d6f991b11fbd3	t	1	1	ok	\N	\N	\N	0.0030099999999999997	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-13 00:00:00+00	2026-01-13 00:00:00+00	t	f
14	14	\N	0	\\x0a5bc5187e9498b29654d40712bfda5d8caf8e81ba4ee97059afb4459612d68c	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-14 00:00:00+00	2026-01-14 00:00:00+00	t	f
15	15	\N	0	\\x35df3f949a27a58c8bf4c5811232fb73bae53cad2b806d9f33457e53416c60d4	t	1	1	ok	\N	\N	\N	0.003	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-15 00:00:00+00	2026-01-15 00:00:00+00	t	f
16	16	\N	0	\\xa394e50373ca1eb20d8a2939148d6aee35dec73280489de3689846bdac408a6e	t	1	1	ok	\N	\N	\N	0.0030099999999999997	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-16 00:00:00+00	2026-01-16 00:00:00+00	t	f
17	17	\N	0	\\x1a9d51142c6ce195689ddca32b70b11b201135144a1417ee97893b0b705f66d2	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-17 00:00:00+00	2026-01-17 00:00:00+00	t	f
18	18	\N	0	\\xee49cfaa0fd376b1640005910940555a9a23c55a22607618e53920cda91f2d94	t	1	1	ok	\N	\N	\N	0.003	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-18 00:00:00+00	2026-01-18 00:00:00+00	t	f
19	19	\N	0	\\xf5566617e65e70191dc2c9a676ee393df0962291c6b399ea8efaf7edf11e1c3e	t	1	1	ok	\N	\N	\N	0.0030099999999999997	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-19 00:00:00+00	2026-01-19 00:00:00+00	t	f
20	20	\N	0	\\xc5b5c85ce7cfd8de58d48557ab781dbf283bb316388974d76e94cb1186914520	t	1	1	ok	\N	\N	\N	0.00302	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-20 00:00:00+00	2026-01-20 00:00:00+00	t	f
21	21	1	0	\N	f	1	2	ok	\N	\N	\N	0.025199482	0.007891372529006725	wall	stable	1	{0.025081501,0.02504888,0.025263212,0.025552053,0.025193982,0.025609681,0.025143557,0.02508152,0.025311913,0.025310881,0.025199482}	0.025199482	\N	\N	\N	\N	3.721969804936057e-07	8.728284549211292e-07	\N	0.000195977	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.23, "path": "portable", "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "AMD EPYC", "threads": 1, "clock_mhz": 2445.406}	f	2026-12-31 07:56:20.017519+00	2026-12-31 07:56:19+00	t	f
22	22	2	0	\N	f	1	3	ok	\N	\N	\N	1.3627400000000001e-05	0.006032811722084711	wall	stable	130	{1.4677746153846155e-05,1.371186923076923e-05,1.3655446153846153e-05,1.3837484615384615e-05,1.3615223076923078e-05,1.362246923076923e-05,1.3796253846153846e-05,1.3597423076923078e-05,1.3610907692307693e-05,1.3627246153846155e-05,1.3883423076923076e-05,1.3585246153846153e-05,1.3725276923076922e-05,1.3554876923076923e-05,1.359826923076923e-05,1.377536923076923e-05,1.3604353846153847e-05,1.3606823076923076e-05,1.3624315384615385e-05,1.3726353846153847e-05,1.3572069230769231e-05,1.3807123076923077e-05,1.3538461538461539e-05,1.3590869230769231e-05,1.368103846153846e-05,1.3580384615384616e-05,1.3644276923076923e-05,1.361483846153846e-05,1.3669476923076924e-05,1.3646746153846154e-05,1.3627861538461539e-05,1.3792092307692309e-05,1.361136923076923e-05,1.3790630769230769e-05,1.3592561538461539e-05,1.3658223076923077e-05,1.3610753846153846e-05,1.3664476923076923e-05,1.3574453846153846e-05,1.3620153846153848e-05,1.3619461538461539e-05,1.3616299999999999e-05,1.3653753846153845e-05,1.3632253846153847e-05,1.3720807692307692e-05,1.3643969230769231e-05,1.3723430769230769e-05,1.3581392307692307e-05,1.3624853846153846e-05,1.3603507692307692e-05,1.3601192307692307e-05,1.3688969230769231e-05,1.3588707692307692e-05,1.3650523076923077e-05,1.3606592307692307e-05,1.3731446153846153e-05,1.3614223076923077e-05,1.365383076923077e-05,1.359156923076923e-05,1.3592876923076923e-05,1.3680499999999999e-05,1.3536846153846153e-05,1.3690592307692308e-05,1.360543076923077e-05,1.3659538461538462e-05,1.360243076923077e-05,1.3612292307692307e-05,1.3714407692307691e-05,1.3606976923076922e-05,1.36721e-05,1.35306e-05,1.3653753846153845e-05,1.3599730769230769e-05,1.3652830769230768e-05,1.352813076923077e-05,1.3660076923076923e-05,1.3587015384615384e-05,1.3598346153846154e-05,1.3973738461538462e-05,1.354393076923077e-05,1.3648746153846153e-05,1.360543076923077e-05,1.3657376923076924e-05,1.352683076923077e-05,1.367556923076923e-05,1.3596107692307693e-05,1.363896153846154e-05,1.3828461538461538e-05,1.3558884615384614e-05,1.364766923076923e-05,1.3712792307692308e-05,1.3723269230769232e-05,1.35323e-05,1.368696923076923e-05,1.3602507692307692e-05,1.3622e-05,1.3712707692307693e-05,1.3569684615384614e-05,1.3697684615384616e-05,1.3607207692307692e-05,1.3711253846153846e-05,1.3616530769230768e-05,1.3660076923076923e-05,1.3673107692307692e-05,1.3629784615384616e-05,1.3686353846153847e-05,1.3523746153846154e-05,1.3790630769230769e-05,1.361953846153846e-05,1.3707553846153846e-05,1.355533846153846e-05,1.3670938461538462e-05,1.3685661538461538e-05,1.3590946153846154e-05,1.3605823076923076e-05,1.3607438461538461e-05,1.3700453846153846e-05,1.3634176923076924e-05,1.3748246153846153e-05,1.352096923076923e-05,1.358416923076923e-05,1.3674176923076922e-05,1.3564053846153847e-05,1.3618846153846154e-05,1.3689976923076923e-05,1.3679184615384614e-05,1.3590646153846153e-05,1.3639115384615385e-05,1.3529369230769232e-05,1.3627553846153847e-05,1.3679192307692308e-05,1.3564592307692308e-05,1.3647353846153846e-05,1.3594338461538461e-05,1.3733215384615385e-05,1.3768507692307691e-05,1.3622007692307694e-05,1.3606053846153845e-05,1.3588638461538463e-05,1.3685353846153847e-05,1.3623238461538462e-05,1.3677338461538462e-05}	1.3627400000000001e-05	\N	\N	\N	\N	9.334633073371369e-08	1.2779417658025456e-07	\N	0.000366137	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.23, "path": "portable", "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "AMD EPYC", "threads": 1, "clock_mhz": 2445.406}	f	2026-12-31 07:56:20.772617+00	2026-12-31 07:56:19+00	t	f
23	22	3	0	\N	t	2	4	ok	\N	\N	\N	0.01	\N	harness	\N	\N	\N	\N	\N	\N	1000000	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.13, "notes": {"worker": "devel"}, "power": "ac", "device": "AMD EPYC", "clock_mhz": 2445.406}	f	2026-12-31 07:56:20.884512+00	2026-12-31 07:56:19+00	t	f
24	22	4	0	\N	t	3	5	crashed	the command failed (exit status 1); its output is in the job's log	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.13, "notes": {"worker": "devel"}, "power": "ac", "device": "AMD EPYC", "clock_mhz": 2445.406}	f	2026-12-31 07:56:20.969866+00	2026-12-31 07:56:19+00	t	f
25	23	5	0	\N	t	1	4	ok	\N	\N	0.02 s is above the threshold of 0.015	0.02	\N	harness	\N	\N	\N	\N	\N	\N	1000000	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.13, "notes": {"worker": "devel"}, "power": "ac", "device": "AMD EPYC", "clock_mhz": 2445.406}	f	2026-12-31 07:56:21.414159+00	2026-12-31 07:56:21+00	t	f
26	24	6	0	\N	f	1	6	unsupported	no Poplar SDK: source its enable script, or set the option ipu.sdk to its directory	no-device	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{"notes": {"worker": "devel"}}	f	2026-12-31 07:56:21.797882+00	2026-12-31 07:56:21+00	t	f
27	25	7	0	\N	t	1	4	ok	\N	\N	0.02 s is above the threshold of 0.015	0.02	\N	harness	\N	\N	\N	\N	\N	\N	1000000	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.13, "notes": {"worker": "devel", "unsettled": "busy"}, "power": "ac", "device": "AMD EPYC", "clock_mhz": 2445.406}	f	2026-12-31 07:56:22.636036+00	2026-12-31 07:56:21+00	t	f
28	26	8	0	\N	t	1	4	ok	\N	\N	0.02 s is above the threshold of 0.015	0.02	\N	harness	\N	\N	\N	\N	\N	\N	1000000	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.13, "notes": {"worker": "devel"}, "power": "ac", "device": "AMD EPYC", "clock_mhz": 2445.406}	f	2026-12-31 07:56:23.723222+00	2026-12-31 07:56:21+00	f	f
29	27	9	0	\N	t	1	4	ok	\N	\N	0.02 s is above the threshold of 0.015	0.02	\N	harness	\N	\N	\N	\N	\N	\N	1000000	\N	\N	\N	\N	0	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 2.13, "notes": {"worker": "devel"}, "power": "ac", "device": "AMD EPYC", "clock_mhz": 2445.406}	f	2026-12-31 07:56:24.760329+00	2026-12-31 07:56:21+00	f	f
1	1	\N	0	\\x2a5663d08a821c13fd45c180753b9e7144c22919a87d41ae8c4621b5a5c94377	t	1	1	ok	\N	\N	\N	0.0020099999999999996	\N	harness	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	0	\N	\N	{}	f	2026-01-01 00:00:00+00	2026-01-01 00:00:00+00	t	t
30	28	10	0	\N	f	1	7	ok	\N	\N	\N	1.3718467741935485e-05	0.02358958079819412	wall	stable	124	{1.3583451612903226e-05,1.3719193548387097e-05,1.3587572580645161e-05,1.3659241935483872e-05,1.3633225806451613e-05,1.3607209677419355e-05,1.3649951612903226e-05,1.3639209677419354e-05,1.3667806451612902e-05,1.3537395161290323e-05,1.373866935483871e-05,2.0695903225806452e-05,1.5090314516129032e-05,1.5108249999999999e-05,1.3924258064516128e-05,1.402225806451613e-05,1.3819217741935484e-05,1.3852024193548387e-05,1.3652612903225806e-05,1.382875e-05,1.3567137096774192e-05,1.4525709677419355e-05,1.4105887096774193e-05,1.3634354838709678e-05,1.385291129032258e-05,1.6986612903225805e-05,1.563407258064516e-05,1.3846443548387098e-05,1.4010459677419355e-05,1.3609870967741935e-05,1.4310862903225807e-05,1.394308064516129e-05,1.3661177419354839e-05,1.4091177419354838e-05,1.3795056451612903e-05,1.3909951612903225e-05,1.3677830645161291e-05,1.3660532258064517e-05,1.4386814516129033e-05,1.3737048387096775e-05,1.4104435483870967e-05,2.023600806451613e-05,1.464116935483871e-05,1.3830854838709677e-05,1.4149024193548387e-05,1.3717741935483871e-05,1.3957709677419355e-05,1.375733064516129e-05,1.3839177419354838e-05,1.3915774193548387e-05,1.4076879032258066e-05,1.418441935483871e-05,1.4519483870967743e-05,1.3984129032258064e-05,1.3636056451612903e-05,1.3641870967741936e-05,1.4180701612903226e-05,1.362474193548387e-05,1.3893556451612902e-05,1.359549193548387e-05,1.5699032258064516e-05,1.4066459677419356e-05,1.4652233870967742e-05,1.3575209677419354e-05,1.3714104838709677e-05,1.3819137096774193e-05,1.3622879032258064e-05,1.3829564516129032e-05,1.3797733870967742e-05,1.3850161290322582e-05,1.4219491935483872e-05,1.369641129032258e-05,1.3963846774193548e-05,1.3627572580645161e-05,1.379691935483871e-05,1.3673870967741936e-05,1.3755306451612904e-05,1.3615774193548387e-05,1.3712161290322581e-05,1.4050145161290322e-05,1.359266129032258e-05,1.386357258064516e-05,1.3630637096774194e-05,1.3711032258064516e-05,1.3660048387096773e-05,1.3609145161290323e-05,1.3890314516129031e-05,1.3581524193548388e-05,1.4079379032258064e-05,1.3662475806451612e-05,1.3697782258064515e-05,1.7960612903225806e-05,1.6378862903225807e-05,1.3641467741935484e-05,1.3662072580645162e-05,1.3591862903225806e-05,1.3623362903225806e-05,1.3767024193548388e-05,1.3658516129032258e-05,1.3768e-05,1.3555500000000001e-05,1.3631201612903227e-05,1.3748274193548388e-05,1.3763709677419354e-05,1.3620620967741937e-05,1.3619564516129032e-05,1.3713370967741935e-05,1.3577395161290323e-05,1.3639846774193549e-05,1.3695596774193547e-05,1.3612943548387096e-05,1.3702225806451613e-05,1.362733064516129e-05,1.3639524193548388e-05,1.4177548387096775e-05,2.1346879032258067e-05,1.388958870967742e-05,1.366474193548387e-05,1.362999193548387e-05,1.3609153225806451e-05,1.3683967741935484e-05,1.3639282258064516e-05,1.3672733870967743e-05,1.352375e-05,1.35845e-05,1.3742862903225805e-05,1.3532879032258065e-05,1.748464516129032e-05,1.3600258064516129e-05,1.374675e-05,1.4029935483870968e-05,1.3655693548387097e-05,1.3702629032258065e-05,1.3642112903225806e-05,1.3752967741935484e-05,1.3551540322580646e-05,1.3702548387096775e-05,1.3607451612903226e-05,1.4099346774193548e-05,1.7058193548387097e-05,1.3785766129032259e-05,1.392441935483871e-05,1.3630314516129034e-05,1.3692120967741936e-05}	1.3718467741935485e-05	\N	\N	\N	\N	8.718822761359578e-08	1.296744907135802e-07	\N	0.000196549	\N	\N	{"os": "debian 12.11 (Linux 7.3.0-fc-v793)", "load": 1.96, "path": "portable", "notes": {"worker": "devel"}, "power": "ac", "device": "AMD EPYC", "threads": 1, "clock_mhz": 2445.406}	f	2026-12-31 07:56:26.718236+00	2026-12-31 07:56:26+00	t	f
\.
COPY kfarm.rounds (job_id, round, result) FROM stdin;
\.
COPY kfarm.runs (id, project, suite, commit_sha, branch, dirty, seed, priority, attended, request, state, cancel_requested, verdict, notes, planned_jobs, finished_jobs, result_count, import_key, created_at, finished_at, gate, base_commit, pull_request, superseded_by, commit_time, excluded_at, excluded_reason) FROM stdin;
2	kernelfarm	imported	c02	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x2d01275f6d12008a15703afdbed94d7ea001e4c7694c4f33fabf6b45d323f99f	2026-01-02 00:00:00+00	2026-01-02 00:00:00+00	\N	\N	\N	\N	2026-01-02 00:00:00+00	\N	\N
3	kernelfarm	imported	c03	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x39bdcae0980a1645795bbc2714f5524a59f27cd59f11305c7bb22a6bf0d5b6c4	2026-01-03 00:00:00+00	2026-01-03 00:00:00+00	\N	\N	\N	\N	2026-01-03 00:00:00+00	\N	\N
4	kernelfarm	imported	c04	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x3ceb81ade6ee867357ec5760dad96177748e43d9e5cac429fb2590f50efd8ce2	2026-01-04 00:00:00+00	2026-01-04 00:00:00+00	\N	\N	\N	\N	2026-01-04 00:00:00+00	\N	\N
5	kernelfarm	imported	c05	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x40fb0f23bbe0c7d7a5a26cc96792be0d270f8fa70d7578a5949f004f674cc1b0	2026-01-05 00:00:00+00	2026-01-05 00:00:00+00	\N	\N	\N	\N	2026-01-05 00:00:00+00	\N	\N
6	kernelfarm	imported	c06	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x0a6e603a6b7a3d210a28a14233a1c3647fd7f238834d80d01a8154ade5fe5ea8	2026-01-06 00:00:00+00	2026-01-06 00:00:00+00	\N	\N	\N	\N	2026-01-06 00:00:00+00	\N	\N
7	kernelfarm	imported	c07	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x80caae2a1fac425a790b6588897253b09afabc9a311d588dafda0bb64da57982	2026-01-07 00:00:00+00	2026-01-07 00:00:00+00	\N	\N	\N	\N	2026-01-07 00:00:00+00	\N	\N
8	kernelfarm	imported	c08	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x428c4312f22d0d2b2aa51e531a7c9260dbee9fd13267dc2fdd9aa7dbbd2fda2c	2026-01-08 00:00:00+00	2026-01-08 00:00:00+00	\N	\N	\N	\N	2026-01-08 00:00:00+00	\N	\N
9	kernelfarm	imported	c09	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xf36cdfb0386323a54c01d80036598a96f84ecf36cb141fe85bea20c37f6f0593	2026-01-09 00:00:00+00	2026-01-09 00:00:00+00	\N	\N	\N	\N	2026-01-09 00:00:00+00	\N	\N
10	kernelfarm	imported	c10	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xc72a5d228a7e7df8029e4253b0e1ebfe8fa1df093cdeca787492d7946770ffb1	2026-01-10 00:00:00+00	2026-01-10 00:00:00+00	\N	\N	\N	\N	2026-01-10 00:00:00+00	\N	\N
11	kernelfarm	imported	c11	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x4e8b2cee5ac55eea6ea1f14f014ede23378657d936f96eba6e5abbea46e78460	2026-01-11 00:00:00+00	2026-01-11 00:00:00+00	\N	\N	\N	\N	2026-01-11 00:00:00+00	\N	\N
12	kernelfarm	imported	c12	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xfdc35ede3503ce768c5108a9bc3c09fb581ee89008feb84bcd5884ab780413b6	2026-01-12 00:00:00+00	2026-01-12 00:00:00+00	\N	\N	\N	\N	2026-01-12 00:00:00+00	\N	\N
13	kernelfarm	imported	c13	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xe22f8d49a4182362ec984f08a2470e22b434e31e91ffb47152d1e3a7095bb44d	2026-01-13 00:00:00+00	2026-01-13 00:00:00+00	\N	\N	\N	\N	2026-01-13 00:00:00+00	\N	\N
14	kernelfarm	imported	c14	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x3be1201ab994402e30830e4af91d155409750fcaaa71f1b9eb4d3b3860d23a37	2026-01-14 00:00:00+00	2026-01-14 00:00:00+00	\N	\N	\N	\N	2026-01-14 00:00:00+00	\N	\N
15	kernelfarm	imported	c15	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x418f2c7ca61ef7991ea2eab8177e62d7aa95cfa7310828064fd38881403358c1	2026-01-15 00:00:00+00	2026-01-15 00:00:00+00	\N	\N	\N	\N	2026-01-15 00:00:00+00	\N	\N
16	kernelfarm	imported	c16	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xc8848c7636484b6f25436ffca9c968a08da9df575c32c98a06840e5b614d03cf	2026-01-16 00:00:00+00	2026-01-16 00:00:00+00	\N	\N	\N	\N	2026-01-16 00:00:00+00	\N	\N
17	kernelfarm	imported	c17	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x83f3f8eededb5bea92aa26b2ef532528faa6b1c1f7d1c6650f435bb4f8097250	2026-01-17 00:00:00+00	2026-01-17 00:00:00+00	\N	\N	\N	\N	2026-01-17 00:00:00+00	\N	\N
18	kernelfarm	imported	c18	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xf389a61c741c521385b0dfac2030b7156ac064856f651434d6069d71b99fa299	2026-01-18 00:00:00+00	2026-01-18 00:00:00+00	\N	\N	\N	\N	2026-01-18 00:00:00+00	\N	\N
1	kernelfarm	imported	c01	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x5eca79bd2f843b5a520e429aa81fb43eb19a4abfce306419d821343034eba008	2026-01-01 00:00:00+00	2026-01-01 00:00:00+00	\N	\N	\N	\N	2026-01-01 00:00:00+00	2026-12-31 07:56:26.013447+00	a noisy neighbour
19	kernelfarm	imported	c19	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\x844fd18c25094a71d3d4ef467011dfddfb33ba79f0b2fd2a53558cf38afdab66	2026-01-19 00:00:00+00	2026-01-19 00:00:00+00	\N	\N	\N	\N	2026-01-19 00:00:00+00	\N	\N
20	kernelfarm	imported	c20	main	f	\N	3	f	{}	finished	f	pass	{imported}	0	0	1	\\xdf35c76276a732d24e245106ee1e849ce6a788fcb894fe59dbdc13a644a8c637	2026-01-20 00:00:00+00	2026-01-20 00:00:00+00	\N	\N	\N	\N	2026-01-20 00:00:00+00	\N	\N
22	lab	kept	0dab974ae77c6c8ac73391c971f5ad99f625f768	trunk	f	8785693730682551	3	f	{"per": "machine", "seed": 8785693730682551, "grace": 60, "suite": "kept", "branch": "trunk", "bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c", "commit": "0dab974ae77c6c8ac73391c971f5ad99f625f768", "project": "lab", "priority": 3, "suite_file": "kfarm.yaml", "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200, "idempotency_key": "UYCAUD4UJSPMWFNY3ALJSVVFYA"}	finished	f	incorrect	{}	3	3	3	\N	2026-12-31 07:56:20.314075+00	2026-12-31 07:56:21.208899+00	\N	\N	\N	\N	2026-12-31 07:56:19+00	\N	\N
21	kernelfarm	smoke	0dab974ae77c6c8ac73391c971f5ad99f625f768	trunk	f	6170921002009990	3	f	{"per": "machine", "seed": 6170921002009990, "grace": 60, "suite": "smoke", "branch": "trunk", "commit": "0dab974ae77c6c8ac73391c971f5ad99f625f768", "filter": {"cases": ["odd-length/*"], "backends": ["cpu"], "variants": ["tuned"]}, "project": "kernelfarm", "priority": 3, "suite_yaml": "suite: smoke\\ndescription: A few real attention cases, to see in seconds that a farm works.\\nbenchmarks:\\n  - name: forward\\n    op: attention-forward\\n    variants: [scalar, tuned]\\n    cases:\\n      grouped-causal: {batch: 2, seq: 256, heads: 4, kv_heads: 2, head_dim: 64, causal: true, layout: bthd}\\n      odd-length: {batch: 1, seq: 203, heads: 6, head_dim: 80}\\n", "queue_timeout": 7200, "idempotency_key": "TYAZFGUZ4WL34JLL66CUEZZ2SB"}	finished	f	pass	{}	1	1	1	\N	2026-12-31 07:56:19.476146+00	2026-12-31 07:56:20.246571+00	\N	\N	\N	\N	2026-12-31 07:56:19+00	\N	\N
23	lab	kept	618e6ff5be94e986b69ff9842602dc47804b02b3	trunk	f	8068711921588675	3	f	{"per": "machine", "seed": 8068711921588675, "grace": 60, "suite": "kept", "branch": "trunk", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df", "commit": "618e6ff5be94e986b69ff9842602dc47804b02b3", "filter": {"cases": ["own"]}, "project": "lab", "priority": 3, "suite_file": "kfarm.yaml", "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200, "idempotency_key": "F3A3YXUIU5FKRBHKFOLOR4REW6"}	finished	f	regressed	{}	1	1	1	\N	2026-12-31 07:56:21.284312+00	2026-12-31 07:56:21.631414+00	\N	\N	\N	\N	2026-12-31 07:56:21+00	\N	\N
25	lab	kept	618e6ff5be94e986b69ff9842602dc47804b02b3	trunk	f	1465968746651497	3	f	{"per": "machine", "seed": 1465968746651497, "grace": 60, "suite": "kept", "branch": "trunk", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df", "commit": "618e6ff5be94e986b69ff9842602dc47804b02b3", "filter": {"cases": ["own"]}, "compare": {"max_rounds": 60, "base_bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c", "base_commit": "0dab974ae77c6c8ac73391c971f5ad99f625f768"}, "project": "lab", "priority": 3, "suite_file": "kfarm.yaml", "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200, "idempotency_key": "C3VQKHPQNIZDY3JFZY57E2UADK"}	finished	f	regressed	{}	1	1	1	\N	2026-12-31 07:56:21.902219+00	2026-12-31 07:56:22.856697+00	paired	0dab974ae77c6c8ac73391c971f5ad99f625f768	\N	\N	2026-12-31 07:56:21+00	\N	\N
24	kernelfarm	smoke	618e6ff5be94e986b69ff9842602dc47804b02b3	trunk	f	6233406760798075	3	f	{"per": "machine", "seed": 6233406760798075, "grace": 60, "suite": "smoke", "branch": "trunk", "commit": "618e6ff5be94e986b69ff9842602dc47804b02b3", "filter": {"cases": ["odd-length/*"], "backends": ["ipu"], "variants": ["tuned"]}, "project": "kernelfarm", "priority": 3, "suite_yaml": "suite: smoke\\ndescription: A few real attention cases, to see in seconds that a farm works.\\nbenchmarks:\\n  - name: forward\\n    op: attention-forward\\n    variants: [scalar, tuned]\\n    cases:\\n      grouped-causal: {batch: 2, seq: 256, heads: 4, kv_heads: 2, head_dim: 64, causal: true, layout: bthd}\\n      odd-length: {batch: 1, seq: 203, heads: 6, head_dim: 80}\\n", "queue_timeout": 7200, "idempotency_key": "Y74EGJRNGNQCDUVKTNNCGMX6VX"}	finished	f	incomplete	{}	1	1	1	\N	2026-12-31 07:56:21.701349+00	2026-12-31 07:56:21.810716+00	\N	\N	\N	\N	2026-12-31 07:56:21+00	\N	\N
26	lab	kept	618e6ff5be94e986b69ff9842602dc47804b02b3	\N	f	1163194560156231	3	f	{"per": "any", "seed": 1163194560156231, "grace": 60, "suite": "kept", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df", "commit": "618e6ff5be94e986b69ff9842602dc47804b02b3", "filter": {"cases": ["own"]}, "select": "name=box", "compare": {"max_rounds": 60, "base_bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c", "base_commit": "0dab974ae77c6c8ac73391c971f5ad99f625f768"}, "project": "lab", "priority": 3, "suite_file": "kfarm.yaml", "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200}	finished	f	regressed	{}	1	1	1	\N	2026-12-31 07:56:22.971411+00	2026-12-31 07:56:23.946011+00	paired	0dab974ae77c6c8ac73391c971f5ad99f625f768	\N	\N	2026-12-31 07:56:21+00	\N	\N
28	kernelfarm	own-runner	9b3124ba9a1c768fe5c85b91aa322af0649d2a62	trunk	f	8181333991280835	3	f	{"per": "machine", "seed": 8181333991280835, "grace": 60, "suite": "own-runner", "branch": "trunk", "bundle": "911af3887910ea34bb2628e5f5ebd06d785c9cc6000019ff04853b157bddaab5", "commit": "9b3124ba9a1c768fe5c85b91aa322af0649d2a62", "project": "kernelfarm", "priority": 3, "suite_file": "own-runner.yaml", "suite_yaml": "suite: own-runner\\nbuild: cp \\"$(command -v tap)\\" runner\\nrunner: runner\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n", "queue_timeout": 7200, "idempotency_key": "BJK5C7P7UOXLUEFXMFMFNBGV2G"}	finished	f	pass	{}	1	1	1	\N	2026-12-31 07:56:26.202526+00	2026-12-31 07:56:26.951583+00	\N	\N	\N	\N	2026-12-31 07:56:26+00	\N	\N
27	lab	kept	618e6ff5be94e986b69ff9842602dc47804b02b3	\N	f	1163194560156231	3	f	{"per": "any", "seed": 1163194560156231, "grace": 60, "suite": "kept", "bundle": "7613f89b03a9bcf4acc2a939329a6dec83df2e812058d1c37f0831902d5dc0df", "commit": "618e6ff5be94e986b69ff9842602dc47804b02b3", "filter": {"cases": ["own"], "dtypes": ["none"], "backends": ["cpu"], "variants": ["default"]}, "select": "name=box", "compare": {"max_rounds": 60, "base_bundle": "f1bd72d6e385c5cca56abeab96366d8e8edc6639c8a13ad18c64c537e370565c", "base_commit": "0dab974ae77c6c8ac73391c971f5ad99f625f768"}, "project": "lab", "priority": 3, "suite_file": "kfarm.yaml", "suite_yaml": "project: lab\\nsuite: kept\\nbuild: \\"true\\"\\nbenchmarks:\\n  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}\\n  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}\\n  - {name: broken, command: exit 1}\\n", "queue_timeout": 7200}	finished	f	regressed	{}	1	1	1	\N	2026-12-31 07:56:23.98718+00	2026-12-31 07:56:24.980985+00	paired	0dab974ae77c6c8ac73391c971f5ad99f625f768	\N	\N	2026-12-31 07:56:21+00	\N	\N
\.
COPY kfarm.schedules (id, name, key, cron, time_zone, every_seconds, suite, request, paused, created_at) FROM stdin;
1	nightly	nmnvjiymoawbb5l25i2ebzwo5d	0 3 * * *	UTC	\N	smoke	{"per": "machine", "grace": 60, "project": "kernelfarm", "priority": 3, "suite_yaml": "suite: smoke\\ndescription: A few real attention cases, to see in seconds that a farm works.\\nbenchmarks:\\n  - name: forward\\n    op: attention-forward\\n    variants: [scalar, tuned]\\n    cases:\\n      grouped-causal: {batch: 2, seq: 256, heads: 4, kv_heads: 2, head_dim: 64, causal: true, layout: bthd}\\n      odd-length: {batch: 1, seq: 203, heads: 6, head_dim: 80}\\n", "queue_timeout": 7200}	t	2026-12-31 07:56:26.079674+00
\.
COPY kfarm.series (id, project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes) FROM stdin;
1	kernelfarm	imported	copy	default	none	cpu	5b10bbe0-3458-437e-88a0-8e968d15c0dc	harness	external	command	{}	\N	\N
2	kernelfarm	smoke	odd-length/forward	tuned	f32	cpu	04250eec-178d-46ca-b230-b1ed733a33cc	device	285e08c2088fd262	attention-forward	{"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}	79121280	1563912
3	lab	kept	product	tuned	f32	cpu	04250eec-178d-46ca-b230-b1ed733a33cc	device	bc6650fae676dd35	matmul	{"k": 64, "m": 8, "n": 64}	65536	20480
4	lab	kept	own/copy	default	none	cpu	04250eec-178d-46ca-b230-b1ed733a33cc	harness	external	command	{}	\N	\N
5	lab	kept	broken	default	none	cpu	04250eec-178d-46ca-b230-b1ed733a33cc	harness	external	command	{}	\N	\N
6	kernelfarm	smoke	odd-length/forward	tuned	f32	ipu	04250eec-178d-46ca-b230-b1ed733a33cc	device	285e08c2088fd262	attention-forward	{"seq": 203, "batch": 1, "heads": 6, "scale": 0.11180339887498948, "causal": false, "layout": "bhtd", "head_dim": 80, "kv_heads": 6, "q_chunks": 1, "kv_chunks": 1}	79121280	1563912
7	kernelfarm	own-runner	product	tuned	f32	cpu	04250eec-178d-46ca-b230-b1ed733a33cc	device	bc6650fae676dd35	matmul	{"k": 64, "m": 8, "n": 64}	65536	20480
\.
COPY kfarm.sessions (sha256, token_id, expires_at) FROM stdin;
\.
COPY kfarm.settings (key, value) FROM stdin;
farm-id	zqir5nwlrt
signing-key	YX76Y6S6JA52QXWPVPCBDTJSPWWWFG34FBKZ45BOW5SVCQ76RXXJ
reader-password	7KKU5LYOLXX2FOJQACDZ2KX4SG
turn-exclusions	
turn-schedules	
turn-submissions	
turn-imports	
turn-canaries	
turn-changes	
\.
COPY kfarm.stale_branches (project, branch, first_place, last_place, queued_at) FROM stdin;
\.
COPY kfarm.stale_series (series_id, branch, since_place, since_measured_at, since_result_id, queued_at) FROM stdin;
\.
COPY kfarm.submissions (idempotency_key, attempt, fingerprint, run_id) FROM stdin;
TYAZFGUZ4WL34JLL66CUEZZ2SB		4c2e95b693d807183c0137cd76e3c327270b05fbef85706bc2cccd271af225d8	21
UYCAUD4UJSPMWFNY3ALJSVVFYA		5392bcfa1af8ab23d1197f7e99df7a7976022cdec64b5aa13bb64023ea913ca1	22
F3A3YXUIU5FKRBHKFOLOR4REW6		4ed751a6a759c2cb12855f98dc8d230555083d66308151052fecf504ac810822	23
Y74EGJRNGNQCDUVKTNNCGMX6VX		35e864dd68b8fffc88ac180c901f099520b6dfb23079bb75df3cbb8e9406a508	24
C3VQKHPQNIZDY3JFZY57E2UADK		4e0e13dd84ec2b9f2d907cd260ba66e6039c3f18bca68066ba1eb5b127fd4ccf	25
BJK5C7P7UOXLUEFXMFMFNBGV2G		ea9a08cc849d2e7cf9b8d373be6b7e1f93234eae9ce256291ed47d98e828fbe5	28
\.
COPY kfarm.tokens (id, sha256, role, name, machine_id, created_at, expires_at, revoked_at) FROM stdin;
1	\\xd5f39f4c1a0c67629eeb0cda55093c242a7f891d561bc1e347a7926700027685	admin	admin.token	\N	2026-12-31 07:56:16.029591+00	\N	\N
2	\\x46c7a3db7516f06fe5a704cf4e9b49464840d7fc52f9c0ffbf6ae6f18d4e4d22	enroll		\N	2026-12-31 07:56:18.692034+00	\N	\N
3	\\xcc2057d8b90a3f5df0873b190c146657ff0d0e3c88508b69893eadb5fb5af559	worker	box	04250eec-178d-46ca-b230-b1ed733a33cc	2026-12-31 07:56:18.889078+00	\N	\N
\.
COPY kfarm.unexamined_results (id, run_id, after_arrival, former_place) FROM stdin;
\.
SELECT pg_catalog.setval('kfarm.alerts_id_seq', 1, true);
SELECT pg_catalog.setval('kfarm.bisections_id_seq', 1, true);
SELECT pg_catalog.setval('kfarm.canaries_id_seq', 7, true);
SELECT pg_catalog.setval('kfarm.change_points_id_seq', 1, true);
SELECT pg_catalog.setval('kfarm.comparisons_id_seq', 3, true);
SELECT pg_catalog.setval('kfarm.incidents_id_seq', 1, false);
SELECT pg_catalog.setval('kfarm.jobs_id_seq', 10, true);
SELECT pg_catalog.setval('kfarm.lanes_id_seq', 8, true);
SELECT pg_catalog.setval('kfarm.machine_events_id_seq', 2, true);
SELECT pg_catalog.setval('kfarm.migrations_id_seq', 12, true);
SELECT pg_catalog.setval('kfarm.results_id_seq', 30, true);
SELECT pg_catalog.setval('kfarm.runs_id_seq', 28, true);
SELECT pg_catalog.setval('kfarm.schedules_id_seq', 1, true);
SELECT pg_catalog.setval('kfarm.series_id_seq', 7, true);
SELECT pg_catalog.setval('kfarm.tokens_id_seq', 3, true);
SELECT pg_catalog.setval('kfarm.unexamined_results_id_seq', 31, true);
ALTER TABLE ONLY kfarm.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.bisection_steps
    ADD CONSTRAINT bisection_steps_pkey PRIMARY KEY (bisection_id, "position");
ALTER TABLE ONLY kfarm.bisection_steps
    ADD CONSTRAINT bisection_steps_run_id_key UNIQUE (run_id);
ALTER TABLE ONLY kfarm.bisections
    ADD CONSTRAINT bisections_key_key UNIQUE (key);
ALTER TABLE ONLY kfarm.bisections
    ADD CONSTRAINT bisections_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY kfarm.change_points
    ADD CONSTRAINT change_points_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (sha, project);
ALTER TABLE ONLY kfarm.comparisons
    ADD CONSTRAINT comparisons_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.firings
    ADD CONSTRAINT firings_pkey PRIMARY KEY (schedule_id, due_at);
ALTER TABLE ONLY kfarm.firings
    ADD CONSTRAINT firings_run_id_key UNIQUE (run_id);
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
ALTER TABLE ONLY kfarm.rounds
    ADD CONSTRAINT rounds_pkey PRIMARY KEY (job_id, round);
ALTER TABLE ONLY kfarm.runs
    ADD CONSTRAINT runs_import_key_key UNIQUE (import_key);
ALTER TABLE ONLY kfarm.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.schedules
    ADD CONSTRAINT schedules_key_key UNIQUE (key);
ALTER TABLE ONLY kfarm.schedules
    ADD CONSTRAINT schedules_name_key UNIQUE (name);
ALTER TABLE ONLY kfarm.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.series
    ADD CONSTRAINT series_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.series
    ADD CONSTRAINT series_project_suite_name_variant_dtype_backend_machine_id__key UNIQUE (project, suite, name, variant, dtype, backend, machine_id, timer, definition);
ALTER TABLE ONLY kfarm.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY kfarm.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY kfarm.stale_branches
    ADD CONSTRAINT stale_branches_pkey PRIMARY KEY (project, branch);
ALTER TABLE ONLY kfarm.stale_series
    ADD CONSTRAINT stale_series_pkey PRIMARY KEY (series_id, branch);
ALTER TABLE ONLY kfarm.submissions
    ADD CONSTRAINT submissions_pkey PRIMARY KEY (idempotency_key, attempt);
ALTER TABLE ONLY kfarm.submissions
    ADD CONSTRAINT submissions_run_id_key UNIQUE (run_id);
ALTER TABLE ONLY kfarm.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY kfarm.tokens
    ADD CONSTRAINT tokens_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY kfarm.unexamined_results
    ADD CONSTRAINT unexamined_results_pkey PRIMARY KEY (id);
CREATE INDEX alerts_notified_at_idx ON kfarm.alerts USING btree (notified_at);
CREATE INDEX alerts_project_branch_last_place_idx ON kfarm.alerts USING btree (project, branch, last_place);
CREATE INDEX alerts_state_place_idx ON kfarm.alerts USING btree (state, place);
CREATE INDEX canaries_by_time ON kfarm.canaries USING btree (machine_id, backend, measured_at);
CREATE INDEX canaries_machine_id_backend_id_idx ON kfarm.canaries USING btree (machine_id, backend, id);
CREATE INDEX change_points_alert_id_idx ON kfarm.change_points USING btree (alert_id);
CREATE INDEX change_points_series_id_branch_place_idx ON kfarm.change_points USING btree (series_id, branch, place);
CREATE INDEX commits_commit_time_idx ON kfarm.commits USING btree (commit_time);
CREATE INDEX commits_parents_idx ON kfarm.commits USING gin (parents) WITH (fastupdate=off);
CREATE INDEX commits_same_as_idx ON kfarm.commits USING btree (same_as) WHERE (same_as IS NOT NULL);
CREATE INDEX comparisons_run_id_id_idx ON kfarm.comparisons USING btree (run_id, id);
CREATE INDEX failed_results ON kfarm.results USING btree (measured_at) WHERE (status <> 'ok'::text);
CREATE INDEX firings_schedule_id_run_id_idx ON kfarm.firings USING btree (schedule_id, run_id) WHERE (run_id IS NOT NULL);
CREATE INDEX jobs_lane_id_id_idx ON kfarm.jobs USING btree (lane_id, id);
CREATE INDEX latest_canaries ON kfarm.canaries USING btree (machine_id, measured_at);
CREATE INDEX machine_events_machine_id_id_idx ON kfarm.machine_events USING btree (machine_id, id);
CREATE UNIQUE INDEX one_live_token_a_machine ON kfarm.tokens USING btree (machine_id) WHERE (revoked_at IS NULL);
CREATE UNIQUE INDEX one_open_incident ON kfarm.incidents USING btree (machine_id, backend) WHERE (ended_at IS NULL);
CREATE UNIQUE INDEX one_step_at_a_time ON kfarm.bisection_steps USING btree (bisection_id) WHERE (reading IS NULL);
CREATE INDEX open_bisections ON kfarm.bisections USING btree (id) WHERE (finished_at IS NULL);
CREATE INDEX open_lanes ON kfarm.lanes USING btree (machine_id) WHERE (finished_at IS NULL);
CREATE INDEX open_runs ON kfarm.runs USING btree (id) WHERE (finished_at IS NULL);
CREATE INDEX results_in_commit_order ON kfarm.results USING btree (series_id, commit_time, measured_at, id) INCLUDE (run_id, mainline, seconds, flops, bytes) WHERE counts;
CREATE INDEX results_mainline_last ON kfarm.results USING btree (series_id, mainline, commit_time, measured_at, id) WHERE counts;
CREATE INDEX results_series_id_measured_at_idx ON kfarm.results USING btree (series_id, measured_at);
CREATE INDEX rows_of_a_command ON kfarm.series USING btree (machine_id, name text_pattern_ops) WHERE (op = 'command'::text);
CREATE INDEX runs_commit_sha_idx ON kfarm.runs USING btree (commit_sha);
CREATE INDEX runs_of_a_branch ON kfarm.runs USING btree (project, COALESCE(branch, ''::text), commit_time);
CREATE INDEX series_machine_id_backend_idx ON kfarm.series USING btree (machine_id, backend);
CREATE INDEX series_name_idx ON kfarm.series USING btree (name);
CREATE INDEX stale_series_queued_at_series_id_idx ON kfarm.stale_series USING btree (queued_at, series_id);
CREATE INDEX unsent_alerts ON kfarm.alerts USING btree (news_since) WHERE (notified_at IS NULL);
CREATE TRIGGER move_results AFTER UPDATE ON kfarm.runs FOR EACH ROW WHEN (((old.commit_time <> new.commit_time) OR (old.mainline <> new.mainline) OR ((old.excluded_at IS NULL) <> (new.excluded_at IS NULL)))) EXECUTE FUNCTION kfarm.move_with_run();
CREATE TRIGGER move_runs AFTER UPDATE ON kfarm.commits FOR EACH ROW WHEN ((old.commit_time <> new.commit_time)) EXECUTE FUNCTION kfarm.move_with_commit();
CREATE TRIGGER place BEFORE INSERT ON kfarm.results FOR EACH ROW EXECUTE FUNCTION kfarm.place_result();
CREATE TRIGGER place BEFORE INSERT ON kfarm.runs FOR EACH ROW EXECUTE FUNCTION kfarm.place_run();
CREATE TRIGGER queue_moved_results AFTER UPDATE OF commit_time, excluded_at ON kfarm.runs FOR EACH ROW WHEN ((((old.commit_time <> new.commit_time) OR ((old.excluded_at IS NULL) <> (new.excluded_at IS NULL))) AND (new.result_count > 0) AND (NOT new.dirty))) EXECUTE FUNCTION kfarm.queue_moved_results();
CREATE TRIGGER queue_new_results AFTER UPDATE OF result_count ON kfarm.runs FOR EACH ROW WHEN (((new.result_count > old.result_count) AND (NOT new.dirty))) EXECUTE FUNCTION kfarm.queue_new_results();
CREATE TRIGGER record_event AFTER UPDATE ON kfarm.machines FOR EACH ROW WHEN (((old.state <> new.state) OR (old.ailment IS DISTINCT FROM new.ailment))) EXECUTE FUNCTION kfarm.record_machine_event();
ALTER TABLE ONLY kfarm.bisection_steps
    ADD CONSTRAINT bisection_steps_bisection_id_fkey FOREIGN KEY (bisection_id) REFERENCES kfarm.bisections(id);
ALTER TABLE ONLY kfarm.bisection_steps
    ADD CONSTRAINT bisection_steps_run_id_fkey FOREIGN KEY (run_id) REFERENCES kfarm.runs(id);
ALTER TABLE ONLY kfarm.bisections
    ADD CONSTRAINT bisections_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.bundle_pieces
    ADD CONSTRAINT bundle_pieces_digest_fkey FOREIGN KEY (digest) REFERENCES kfarm.bundles(digest) ON DELETE CASCADE;
ALTER TABLE ONLY kfarm.canaries
    ADD CONSTRAINT canaries_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.ceilings
    ADD CONSTRAINT ceilings_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.change_points
    ADD CONSTRAINT change_points_alert_id_fkey FOREIGN KEY (alert_id) REFERENCES kfarm.alerts(id);
ALTER TABLE ONLY kfarm.change_points
    ADD CONSTRAINT change_points_bad_result_id_fkey FOREIGN KEY (bad_result_id) REFERENCES kfarm.results(id);
ALTER TABLE ONLY kfarm.change_points
    ADD CONSTRAINT change_points_good_result_id_fkey FOREIGN KEY (good_result_id) REFERENCES kfarm.results(id);
ALTER TABLE ONLY kfarm.change_points
    ADD CONSTRAINT change_points_result_id_fkey FOREIGN KEY (result_id) REFERENCES kfarm.results(id);
ALTER TABLE ONLY kfarm.change_points
    ADD CONSTRAINT change_points_series_id_fkey FOREIGN KEY (series_id) REFERENCES kfarm.series(id);
ALTER TABLE ONLY kfarm.comparisons
    ADD CONSTRAINT comparisons_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.comparisons
    ADD CONSTRAINT comparisons_run_id_fkey FOREIGN KEY (run_id) REFERENCES kfarm.runs(id);
ALTER TABLE ONLY kfarm.firings
    ADD CONSTRAINT firings_run_id_fkey FOREIGN KEY (run_id) REFERENCES kfarm.runs(id);
ALTER TABLE ONLY kfarm.firings
    ADD CONSTRAINT firings_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES kfarm.schedules(id) ON DELETE CASCADE;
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
ALTER TABLE ONLY kfarm.rounds
    ADD CONSTRAINT rounds_job_id_fkey FOREIGN KEY (job_id) REFERENCES kfarm.jobs(id);
ALTER TABLE ONLY kfarm.runs
    ADD CONSTRAINT runs_superseded_by_fkey FOREIGN KEY (superseded_by) REFERENCES kfarm.runs(id);
ALTER TABLE ONLY kfarm.series
    ADD CONSTRAINT series_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
ALTER TABLE ONLY kfarm.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES kfarm.tokens(id);
ALTER TABLE ONLY kfarm.stale_series
    ADD CONSTRAINT stale_series_series_id_fkey FOREIGN KEY (series_id) REFERENCES kfarm.series(id);
ALTER TABLE ONLY kfarm.submissions
    ADD CONSTRAINT submissions_run_id_fkey FOREIGN KEY (run_id) REFERENCES kfarm.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY kfarm.tokens
    ADD CONSTRAINT tokens_machine_id_fkey FOREIGN KEY (machine_id) REFERENCES kfarm.machines(id);
