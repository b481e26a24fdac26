-- +goose Up

-- The main line

CREATE TABLE kfarm.projects (
    project text PRIMARY KEY CHECK (project <> ''),
    default_branch text CHECK (default_branch <> ''),
    commit_url text CHECK (commit_url ~ '^https?://[^@?#]+/$'),
    commit_url_from_ci boolean NOT NULL DEFAULT false
);
COMMENT ON TABLE kfarm.projects IS 'The projects whose default branch or forge a client has named.';
COMMENT ON COLUMN kfarm.projects.project IS 'The project.';
COMMENT ON COLUMN kfarm.projects.default_branch IS 'The last one named. It holds for runs that name none.';
COMMENT ON COLUMN kfarm.projects.commit_url IS 'Followed by a hash, the address of a commit''s page on the forge.';
COMMENT ON COLUMN kfarm.projects.commit_url_from_ci IS 'Whether CI named it, in which case a clone''s remote does not replace it.';

ALTER TABLE kfarm.commits ADD subject text NOT NULL DEFAULT '', ADD author text NOT NULL DEFAULT '';
COMMENT ON COLUMN kfarm.commits.subject IS 'The start of its message, or empty.';
COMMENT ON COLUMN kfarm.commits.author IS 'Its author''s name, or empty.';

ALTER TABLE kfarm.runs ALTER mainline DROP EXPRESSION, ALTER mainline SET DEFAULT false;
COMMENT ON COLUMN kfarm.runs.mainline IS 'Whether it measured a clean tree on what was then the project''s default branch.';

-- Results that can be relied on

ALTER TABLE kfarm.results ADD trusted boolean NOT NULL GENERATED ALWAYS AS (
    NOT excluded AND status IN ('ok', 'incorrect', 'crashed', 'timeout') AND NOT conditions @> '{"emulated": true}'
    AND NOT suspect AND NOT conditions @> '{"throttled": true}') STORED;
COMMENT ON COLUMN kfarm.results.trusted IS 'Whether it counts, and is neither throttled nor suspect. Only then do its figures rank, serve as a baseline or raise an alert.';

-- Each result of a series lies on another page of the table. With these columns, its times and rates need none of them.
DROP INDEX kfarm.results_in_commit_order;
CREATE INDEX results_in_commit_order ON kfarm.results (series_id, commit_time, measured_at, id)
    INCLUDE (run_id, seconds, flops, bytes, cycles, tflops, gbps, mainline, trusted) WHERE counts;

-- A chart marks the few results of a series that are wrong or missing.
CREATE INDEX failures_in_commit_order ON kfarm.results (series_id, commit_time) WHERE status <> 'ok';

-- Steps in any figure

ALTER TABLE kfarm.change_points
    ADD figure text NOT NULL DEFAULT 'seconds',
    ADD unit text NOT NULL DEFAULT 's',
    ADD better text NOT NULL DEFAULT 'lower' CHECK (better IN ('lower', 'higher')),
    ADD before_value float8,
    ADD after_value float8,
    ADD ratio kfarm.positive;
UPDATE kfarm.change_points SET before_value = before_seconds, after_value = after_seconds, ratio = after_seconds / before_seconds;
COMMENT ON TABLE kfarm.change_points IS 'Lasting steps in a figure of a series on a branch.';
COMMENT ON COLUMN kfarm.change_points.figure IS 'The figure''s name.';
COMMENT ON COLUMN kfarm.change_points.unit IS 'The unit of both values.';
COMMENT ON COLUMN kfarm.change_points.better IS 'Which way the figure improves.';
COMMENT ON COLUMN kfarm.change_points.before_value IS 'The typical value before.';
COMMENT ON COLUMN kfarm.change_points.after_value IS 'The typical value after.';
COMMENT ON COLUMN kfarm.change_points.ratio IS 'The cost after over the cost before, by job.Scale. Above 1 is worse.';

CALL kfarm.detach_view('public.change_points');
CALL kfarm.detach_view('public.alerts');
ALTER TABLE kfarm.change_points
    DROP before_seconds, DROP after_seconds, ALTER figure DROP DEFAULT, ALTER unit DROP DEFAULT, ALTER better DROP DEFAULT,
    ALTER before_value SET NOT NULL, ALTER after_value SET NOT NULL, ALTER ratio SET NOT NULL;

-- Stored figures other than times have never been examined.
INSERT INTO kfarm.unexamined_results (run_id)
SELECT DISTINCT run_id FROM kfarm.results
WHERE external AND trusted AND (num_nonnulls(cycles, tflops, gbps) > 0 OR jsonb_typeof(metric_units) = 'object') ORDER BY 1;
