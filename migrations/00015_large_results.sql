-- +goose Up

-- Results that are too large for Temporal

CREATE TABLE kfarm.uploads (
    job_id bigint NOT NULL REFERENCES kfarm.jobs,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    digest text NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (job_id, machine_id)
);
-- The content is compressed already.
ALTER TABLE kfarm.uploads ALTER content SET STORAGE EXTERNAL;
COMMENT ON TABLE kfarm.uploads IS 'Large results on their way from workers. Each goes when its job has an outcome.';
COMMENT ON COLUMN kfarm.uploads.job_id IS 'The job.';
COMMENT ON COLUMN kfarm.uploads.machine_id IS 'The machine that ran it.';
COMMENT ON COLUMN kfarm.uploads.digest IS 'SHA-256 of the content, by which the workflow knows it.';
COMMENT ON COLUMN kfarm.uploads.content IS 'The result as gzipped JSON.';

-- Storing many results at once

ALTER TABLE kfarm.results DROP CONSTRAINT results_job_id_part_key;
CREATE UNIQUE INDEX results_of_a_job ON kfarm.results (job_id, part) WHERE job_id IS NOT NULL;

-- Imports

-- A repeated result is now recognised by its figures, which outlast a change to the way that files are read.
ALTER TABLE kfarm.results
    DROP CONSTRAINT results_import_key_key,
    DROP CONSTRAINT results_check,
    ADD CONSTRAINT kernels_have_jobs CHECK (external OR job_id IS NOT NULL);
COMMENT ON COLUMN kfarm.results.import_key IS 'Set only on results that were imported up to schema 11.';

ALTER TABLE kfarm.runs ADD unfinished_imports text[] NOT NULL DEFAULT '{}';
CREATE INDEX runs_of_unfinished_imports ON kfarm.runs (id) WHERE unfinished_imports <> '{}';
COMMENT ON COLUMN kfarm.runs.unfinished_imports IS 'The imports that have added to it, and whose last request has not come.';
COMMENT ON COLUMN kfarm.runs.import_key IS 'Hash of the project, suite, machine, commit, branch and date of an imported run, which has no jobs. Random if it has neither commit nor date.';

-- In an import, a result that was missing is now made good by a later one of its series.
UPDATE kfarm.runs run SET verdict = (
    SELECT CASE
        WHEN bool_or(status IN ('incorrect', 'crashed', 'timeout')) THEN 'incorrect'
        WHEN bool_or(status = 'ok') AND NOT bool_or(last AND status IN ('lost', 'cancelled')) THEN 'pass'
        ELSE 'incomplete' END
    FROM (SELECT status, arrival = max(arrival) OVER (PARTITION BY series_id) AS last FROM kfarm.results WHERE run_id = run.id) r)
WHERE import_key IS NOT NULL AND verdict = 'incomplete';

-- An import that is dated in the future moves to just after the runs that were stored before it, or else to just before the later ones.
CREATE TEMPORARY TABLE redated ON COMMIT DROP AS
SELECT id, project, commit_sha, least(now(),
    coalesce(latest_before, earliest_after - interval '1 second', now() - interval '1 second')
        + row_number() OVER (ORDER BY created_at, id) * interval '1 microsecond') AS date
FROM (
    SELECT id, project, commit_sha, created_at, import_key,
        max(created_at) FILTER (WHERE created_at <= now()) OVER (ORDER BY id) AS latest_before,
        min(created_at) FILTER (WHERE created_at <= now()) OVER (ORDER BY id DESC) AS earliest_after
    FROM kfarm.runs) run
WHERE import_key IS NOT NULL AND created_at > now();
UPDATE kfarm.results r SET measured_at = redated.date FROM redated WHERE r.run_id = redated.id;
UPDATE kfarm.runs run SET created_at = redated.date, finished_at = redated.date,
    commit_time = CASE WHEN run.commit_sha IS NULL THEN redated.date ELSE run.commit_time END
FROM redated WHERE run.id = redated.id;
UPDATE kfarm.commits c SET commit_time = earliest.date
FROM (SELECT project, commit_sha, min(date) AS date FROM redated GROUP BY project, commit_sha) earliest
WHERE (c.project, c.sha) = (earliest.project, earliest.commit_sha) AND c.commit_time > now() AND c.committed_at IS NULL AND c.same_as IS NULL;
