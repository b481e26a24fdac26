-- The main figure is in subqueries, which cost nothing unless a query asks for them.
CREATE OR REPLACE VIEW public.all_results AS
SELECT
    r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    r.status, r.reason, r.emulated, r.seconds::float8 AS seconds,
    coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12) AS tflops,
    coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9) AS gbps,
    r.spread::float8 AS spread, r.timer, r.cycles::float8 AS cycles, (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error, r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
    r.worst_row_error::float8 AS worst_row_error, r.wall_seconds::float8 AS wall_seconds,
    r.device_seconds::float8 AS device_seconds, r.build_seconds::float8 AS build_seconds,
    r.samples, r.batch, r.stop, run.seed, s.op, s.params, r.twin, r.metrics, r.metric_units, r.regression, r.conditions,
    r.series_id, r.id AS result_id, r.commit_time, r.mainline, r.excluded,
    r.trusted, r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings,
    (SELECT figure FROM kfarm.main_figure_of(r)), (SELECT value FROM kfarm.main_figure_of(r)),
    (SELECT unit FROM kfarm.main_figure_of(r)), (SELECT better FROM kfarm.main_figure_of(r)),
    r.conditions->'defines' AS defines,
    r.reproduce,
    r.conditions->'facts' AS facts, r.conditions->>'code' AS code, r.profile
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id;

COMMENT ON VIEW public.all_results IS 'Every outcome of every job, with its samples, seed and conditions: failed, untimed, emulated and excluded ones too.';
CALL kfarm.inherit_comments('public.all_results');
COMMENT ON COLUMN public.all_results.status IS 'ok, incorrect, crashed, timeout, unsupported, lost or cancelled.';
COMMENT ON COLUMN public.all_results.reason IS 'Why the status is not ok.';
COMMENT ON COLUMN public.all_results.emulated IS 'Whether a stand-in ran it, in which case its time means nothing.';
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
COMMENT ON COLUMN public.all_results.facts IS 'What the compiler and the device tell of the kernel, such as registers, spill_bytes and code_bytes.';
COMMENT ON COLUMN public.all_results.code IS 'Digest of the kernel''s machine code and launches.';
COMMENT ON COLUMN public.all_results.profile IS 'With --profile, its functions'' shares of the time, and counters.';
COMMENT ON COLUMN public.all_results.excluded IS 'Whether its run is excluded from history.';
COMMENT ON COLUMN public.all_results.figure IS 'The main figure: the first that it is judged by of seconds, cycles, tflops, gbps and its metrics in order of name.';
COMMENT ON COLUMN public.all_results.value IS 'The figure''s value.';
COMMENT ON COLUMN public.all_results.unit IS 'The figure''s unit.';
COMMENT ON COLUMN public.all_results.better IS 'Which way the figure improves: lower or higher.';
COMMENT ON COLUMN public.all_results.reproduce IS 'The command that repeats a failure.';
