CREATE OR REPLACE VIEW public.commits AS
SELECT
    c.project, c.sha AS commit_sha, c.commit_time, c.committed_at, c.parents, c.same_as,
    nullif(coalesce(target.subject, c.subject), '') AS subject, nullif(coalesce(target.author, c.author), '') AS author,
    p.commit_url || substring(coalesce(c.same_as, c.sha) FROM '^[0-9a-fA-F]{7,64}$') AS url
FROM kfarm.commits c
LEFT JOIN kfarm.commits target ON (target.project, target.sha) = (c.project, c.same_as)
LEFT JOIN kfarm.projects p ON p.project = c.project;

COMMENT ON VIEW public.commits IS 'The commits that runs name, and those of their ancestors that clients have described.';
CALL kfarm.inherit_comments('public.commits');
COMMENT ON COLUMN public.commits.committed_at IS 'The committer''s date, as git has it. Null until a client has described the commit.';
COMMENT ON COLUMN public.commits.parents IS 'Its parents, once a client has described it.';
COMMENT ON COLUMN public.commits.same_as IS 'The commit that this tag or abbreviation stands for.';
COMMENT ON COLUMN public.commits.subject IS 'The start of its message, once a client has described it.';
COMMENT ON COLUMN public.commits.author IS 'Its author''s name, likewise.';
COMMENT ON COLUMN public.commits.url IS 'Its page on the project''s forge, if that is known and the commit is named by a hash.';
