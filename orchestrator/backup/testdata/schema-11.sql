-- Rows as schema 11 stores them.
INSERT INTO kfarm.settings VALUES ('farm-id', 'released'), ('signing-key', 'key');
INSERT INTO kfarm.machines (name, protocol, canary_due_at, labels, backends) VALUES ('old', 1, '2020-01-01', '{"chip": "M1"}', '{cpu}');
INSERT INTO kfarm.canaries (machine_id, backend, attempt, class, seconds, grade, measured_at) SELECT id, 'cpu', 'a', 'c', 1, 'good', '2020-01-01' FROM kfarm.machines;
INSERT INTO kfarm.ceilings SELECT id, 'cpu', 4e12, NULL, 1e11 FROM kfarm.machines;
UPDATE kfarm.machines SET hold = 'drained';

INSERT INTO kfarm.runs (project, suite, commit_sha, branch, dirty, seed, priority, attended, request, created_at, state, planned_jobs, finished_jobs, result_count)
SELECT 'p', 's', sha, branch, dirty, 1, 3, false, '{}', day::timestamptz, 'running', 4, 4, 4 FROM (VALUES
    ('a', 'main', false, '2020-01-01Z'), ('b', 'main', false, '2020-01-03Z'), (NULL, NULL, false, '2020-01-02Z'),
    ('a', 'topic', true, '2020-01-04Z'), ('c', 'main', false, '2020-01-03Z')) AS run (sha, branch, dirty, day);
INSERT INTO kfarm.lanes (run_id, machine_id, pool) SELECT run.id, m.id, ARRAY[m.id] FROM kfarm.runs run, kfarm.machines m ORDER BY run.id;
INSERT INTO kfarm.jobs (lane_id, spec, log)
SELECT l.id, jsonb_build_object('name', name, 'variant', 'tuned', 'dtype', 'f32', 'backend', 'cpu', 'timer', 'wall', 'definition', 'd',
    'op', 'matmul', 'params', '{}'::jsonb, 'work', '{"flops": 1e12, "bytes": 1e9}'::jsonb), E'a tab\t, a \\N and\n\\.\n'
FROM kfarm.lanes l, unnest('{timed,emulated,wrong,lost}'::text[]) AS name ORDER BY l.id, name;

INSERT INTO kfarm.results (run_id, job_id, arrival, series_id, measured_at, status, reason, max_error, conditions, metrics,
    seconds, spread, timer, stop, batch, samples)
SELECT run.id, j.id, row_number() OVER (PARTITION BY run.id ORDER BY j.id), kfarm.series_of(run, j.spec, l.machine_id), run.created_at,
    outcome.status, outcome.reason, 1e-7, outcome.conditions::jsonb, '{"hits": 3}', timing.*
FROM kfarm.runs run JOIN kfarm.lanes l ON l.run_id = run.id JOIN kfarm.jobs j ON j.lane_id = l.id
JOIN (VALUES
    ('timed', 'ok', NULL, '{"device": "M1", "os": "é"}'), ('emulated', 'ok', NULL, '{"emulated": true}'),
    ('wrong', 'incorrect', 'it differs', '{}'), ('lost', 'lost', 'it went', '{}')
) AS outcome (name, status, reason, conditions) ON outcome.name = j.spec->>'name'
LEFT JOIN (VALUES (1 / 3::float8, 0, 'wall', 'stable', 1, ARRAY[1 / 3::float8])) AS timing ON outcome.status = 'ok'
ORDER BY j.id;

INSERT INTO kfarm.runs (project, suite, dirty, priority, attended, request, import_key, created_at, finished_at, state, verdict, result_count)
VALUES ('p', 'imported', false, 3, false, '{}', 'run', '2019-01-01Z', '2019-01-01Z', 'finished', 'pass', 1);
INSERT INTO kfarm.results (run_id, import_key, external, arrival, series_id, measured_at, status, seconds, timer)
SELECT run.id, 'result', true, 1, kfarm.series_of(run, '{"name": "timed", "variant": "pytorch", "dtype": "f32", "backend": "cpu",
    "timer": "harness", "definition": "command", "op": "command", "params": {}}', m.id), run.created_at, 'ok', 1, 'harness'
FROM kfarm.runs run, kfarm.machines m WHERE run.suite = 'imported';

INSERT INTO kfarm.bundles VALUES (repeat('a', 64));
INSERT INTO kfarm.bundle_pieces VALUES (repeat('a', 64), 0, '\x00ff5c0a');
