CREATE OR REPLACE VIEW public.commits AS
SELECT project, sha AS commit_sha, commit_time, committed_at, parents, same_as FROM kfarm.commits;

COMMENT ON VIEW public.commits IS 'The commits that runs name, and those of their ancestors that clients have described.';
CALL kfarm.inherit_comments('public.commits');
COMMENT ON COLUMN public.commits.committed_at IS 'The committer''s date, as git has it. Null until a client has described the commit.';
COMMENT ON COLUMN public.commits.parents IS 'Its parents, once a client has described it.';
COMMENT ON COLUMN public.commits.same_as IS 'The commit that this tag or abbreviation stands for.';
