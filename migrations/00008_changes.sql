-- +goose Up

CREATE TABLE kfarm.unexamined_results (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint NOT NULL,
    after_arrival integer NOT NULL DEFAULT 0,
    former_place timestamptz
);
COMMENT ON TABLE kfarm.unexamined_results IS 'Results that change detection has yet to see. Writers only append, so they never wait for it.';
COMMENT ON COLUMN kfarm.unexamined_results.id IS 'Order in the queue.';
COMMENT ON COLUMN kfarm.unexamined_results.run_id IS 'The run.';
COMMENT ON COLUMN kfarm.unexamined_results.after_arrival IS 'How many of its first results are not meant.';
COMMENT ON COLUMN kfarm.unexamined_results.former_place IS 'Where in commit order they lay before, if they were there already.';

-- +goose StatementBegin
CREATE FUNCTION kfarm.queue_new_results() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, after_arrival) VALUES (NEW.id, OLD.result_count);
    RETURN NULL;
END $$;

CREATE FUNCTION kfarm.queue_moved_results() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, former_place) VALUES (NEW.id, OLD.commit_time);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER queue_new_results AFTER UPDATE OF result_count ON kfarm.runs FOR EACH ROW
WHEN (NEW.result_count > OLD.result_count AND NOT NEW.dirty)
EXECUTE FUNCTION kfarm.queue_new_results();
CREATE TRIGGER queue_moved_results AFTER UPDATE OF commit_time, excluded_at ON kfarm.runs FOR EACH ROW
WHEN ((OLD.commit_time, OLD.excluded_at IS NULL) <> (NEW.commit_time, NEW.excluded_at IS NULL) AND NEW.result_count > 0 AND NOT NEW.dirty)
EXECUTE FUNCTION kfarm.queue_moved_results();

CREATE INDEX runs_of_a_branch ON kfarm.runs (project, coalesce(branch, ''), commit_time);
CREATE INDEX canaries_by_time ON kfarm.canaries (machine_id, backend, measured_at);

INSERT INTO kfarm.unexamined_results (run_id) SELECT id FROM kfarm.runs WHERE result_count > 0 AND NOT dirty ORDER BY id;

CREATE TABLE kfarm.stale_series (
    series_id bigint NOT NULL REFERENCES kfarm.series,
    branch text NOT NULL,
    since_place timestamptz NOT NULL,
    since_measured_at timestamptz NOT NULL,
    since_result_id bigint NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (series_id, branch)
);
CREATE INDEX ON kfarm.stale_series (queued_at, series_id);
COMMENT ON TABLE kfarm.stale_series IS 'Series whose steps have to be looked for again.';
COMMENT ON COLUMN kfarm.stale_series.series_id IS 'The series.';
COMMENT ON COLUMN kfarm.stale_series.branch IS 'The branch, or empty if it is not known.';
COMMENT ON COLUMN kfarm.stale_series.since_place IS 'Where in commit order the earliest result lies that came or went.';
COMMENT ON COLUMN kfarm.stale_series.since_measured_at IS 'When that result was measured.';
COMMENT ON COLUMN kfarm.stale_series.since_result_id IS 'That result.';
COMMENT ON COLUMN kfarm.stale_series.queued_at IS 'When it became stale.';

CREATE TABLE kfarm.stale_branches (
    project text NOT NULL,
    branch text NOT NULL,
    first_place timestamptz NOT NULL,
    last_place timestamptz NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project, branch)
);
COMMENT ON TABLE kfarm.stale_branches IS 'Stretches of history whose steps have to be grouped into alerts again.';
COMMENT ON COLUMN kfarm.stale_branches.project IS 'The project.';
COMMENT ON COLUMN kfarm.stale_branches.branch IS 'The branch, or empty.';
COMMENT ON COLUMN kfarm.stale_branches.first_place IS 'Start of the stretch, in commit order.';
COMMENT ON COLUMN kfarm.stale_branches.last_place IS 'Its end.';
COMMENT ON COLUMN kfarm.stale_branches.queued_at IS 'When it became stale. It waits for the series that were stale by then.';

CREATE TABLE kfarm.alerts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project text NOT NULL,
    branch text NOT NULL,
    commit_sha text NOT NULL DEFAULT '',
    place timestamptz NOT NULL,
    first_place timestamptz NOT NULL,
    last_place timestamptz NOT NULL,
    good_commit text NOT NULL DEFAULT '',
    bad_commit text NOT NULL DEFAULT '',
    slower integer NOT NULL DEFAULT 0 CHECK (slower >= 0),
    faster integer NOT NULL DEFAULT 0 CHECK (faster >= 0),
    lead_id bigint,
    cause text NOT NULL DEFAULT 'code' CHECK (cause IN ('code', 'machine')),
    reason text NOT NULL DEFAULT '',
    bisect_command text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now(),
    withdrawn_at timestamptz,
    acknowledged_at timestamptz,
    acknowledged_by text CHECK ((acknowledged_by IS NULL) = (acknowledged_at IS NULL)),
    note text NOT NULL DEFAULT '',
    state text NOT NULL GENERATED ALWAYS AS (CASE WHEN withdrawn_at IS NOT NULL THEN 'withdrawn'
        WHEN acknowledged_at IS NOT NULL THEN 'acknowledged' ELSE 'open' END) STORED,
    news_since timestamptz,
    notify_attempts integer NOT NULL DEFAULT 0,
    notify_after timestamptz,
    notified_at timestamptz
);
CREATE INDEX ON kfarm.alerts (project, branch, last_place);
CREATE INDEX ON kfarm.alerts (state, place);
CREATE INDEX unsent_alerts ON kfarm.alerts (news_since) WHERE notified_at IS NULL;
CREATE INDEX ON kfarm.alerts (notified_at);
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

CREATE TABLE kfarm.change_points (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    alert_id bigint REFERENCES kfarm.alerts,
    series_id bigint NOT NULL REFERENCES kfarm.series,
    branch text NOT NULL,
    result_id bigint NOT NULL REFERENCES kfarm.results,
    commit_sha text NOT NULL,
    place timestamptz NOT NULL,
    within_commit boolean NOT NULL,
    good_result_id bigint NOT NULL REFERENCES kfarm.results,
    good_commit text NOT NULL,
    good_place timestamptz NOT NULL,
    bad_result_id bigint NOT NULL REFERENCES kfarm.results,
    bad_commit text NOT NULL,
    bad_place timestamptz NOT NULL,
    before_seconds kfarm.positive NOT NULL,
    after_seconds kfarm.positive NOT NULL,
    news boolean NOT NULL,
    detected_at timestamptz NOT NULL DEFAULT now(),
    withdrawn boolean NOT NULL DEFAULT false,
    CONSTRAINT steps_lie_in_their_range CHECK (place BETWEEN good_place AND bad_place)
);
CREATE INDEX ON kfarm.change_points (series_id, branch, place);
CREATE INDEX ON kfarm.change_points (alert_id);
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

CREATE VIEW public.change_points AS
SELECT
    r.measured_at,
    s.project,
    nullif(c.branch, '') AS branch,
    nullif(c.commit_sha, '') AS commit_sha,
    m.name AS machine,
    r.conditions->>'device' AS chip,
    s.backend,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    c.before_seconds::float8 AS before_seconds,
    c.after_seconds::float8 AS after_seconds,
    100 * (c.after_seconds / c.before_seconds - 1) AS change_pct,
    nullif(c.good_commit, '') AS good_commit,
    nullif(c.bad_commit, '') AS bad_commit,
    a.cause,
    a.state,
    c.detected_at,
    c.alert_id,
    r.run_id,
    c.series_id,
    c.result_id,
    c.id AS change_point_id
FROM kfarm.change_points c
JOIN kfarm.alerts a ON a.id = c.alert_id
JOIN kfarm.results r ON r.id = c.result_id
JOIN kfarm.series s ON s.id = c.series_id
JOIN kfarm.machines m ON m.id = s.machine_id
WHERE NOT c.withdrawn;
COMMENT ON VIEW public.change_points IS 'Every lasting step in the time of a series, branch by branch.';
COMMENT ON COLUMN public.change_points.measured_at IS 'When the first result after the step was measured.';
COMMENT ON COLUMN public.change_points.commit_sha IS 'The likeliest first commit after the step, if known.';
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
COMMENT ON COLUMN public.change_points.result_id IS 'The first result after the step.';
COMMENT ON COLUMN public.change_points.change_point_id IS 'Stays the same when more results shift the step.';
CALL kfarm.inherit_comments('public.change_points');

CREATE VIEW public.alerts AS
SELECT
    a.id AS alert_id,
    a.state,
    a.place AS commit_time,
    a.project,
    nullif(a.branch, '') AS branch,
    nullif(a.commit_sha, '') AS commit_sha,
    nullif(a.good_commit, '') AS good_commit,
    nullif(a.bad_commit, '') AS bad_commit,
    a.slower,
    a.faster,
    m.name AS machine,
    s.suite,
    s.name,
    s.variant,
    100 * (c.after_seconds / c.before_seconds - 1) AS change_pct,
    c.series_id,
    a.cause,
    a.reason,
    nullif(a.bisect_command, '') AS bisect_command,
    a.created_at,
    a.acknowledged_at,
    a.acknowledged_by,
    nullif(a.note, '') AS note,
    a.withdrawn_at,
    a.notified_at
FROM kfarm.alerts a
JOIN kfarm.change_points c ON c.id = a.lead_id
JOIN kfarm.series s ON s.id = c.series_id
JOIN kfarm.machines m ON m.id = s.machine_id;
COMMENT ON VIEW public.alerts IS 'The steps at one commit of one branch, with their likelier cause.';
COMMENT ON COLUMN public.alerts.alert_id IS 'The alert''s number, as in "kfarm changes show".';
COMMENT ON COLUMN public.alerts.state IS 'open, acknowledged, or withdrawn once it has no steps left.';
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
CALL kfarm.inherit_comments('public.alerts');
