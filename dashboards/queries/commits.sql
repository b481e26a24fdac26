-- The parameter is a JSON array of objects with a project and a sha.
SELECT project, commit_sha, subject, author, url
FROM jsonb_path_query(@commits::jsonb, '$[*]') wanted
JOIN commits ON project = wanted->>'project' AND commit_sha = wanted->>'sha'
