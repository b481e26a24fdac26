-- The request of a schedule that follows a branch, with the commit and the bundle of the newest commit that the farm has the files of.
-- A fork's branch has a name of its own. Chosen files serve only the suite that they were sent for.
CREATE OR REPLACE FUNCTION kfarm.followed_request(scheduled jsonb, of_suite text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    first_place constant timestamptz := (SELECT commit_time FROM kfarm.commits WHERE (project, sha) = (scheduled->>'project', scheduled->>'commit'));
BEGIN
    RETURN scheduled || coalesce((
        SELECT jsonb_build_object('commit', run.commit_sha, 'bundle', run.request->>'bundle', 'some_files', run.request ? 'some_files')
        FROM kfarm.runs run
        WHERE run.project = scheduled->>'project' AND coalesce(run.branch, '') = scheduled->>'branch' AND run.commit_time > coalesce(first_place, '-infinity')
            AND run.commit_sha IS NOT NULL AND NOT run.dirty AND run.pull_request IS NULL AND (run.suite = of_suite OR NOT run.request ? 'some_files')
            AND EXISTS (SELECT FROM kfarm.bundles WHERE digest = run.request->>'bundle')
        ORDER BY run.commit_time DESC, run.suite = of_suite DESC, run.id LIMIT 1), '{}');
END $$;
