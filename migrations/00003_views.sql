-- +goose Up

-- Views are the SQL interface. Later migrations may add columns at the end, but never drop or rename one.

CREATE VIEW public.tflops_history AS
SELECT
    r.measured_at,
    run.project,
    run.branch,
    run.commit_sha,
    run.dirty,
    r.run_id,
    m.name AS machine,
    r.conditions->>'device' AS chip,
    s.backend,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    r.seconds::float8 AS seconds,
    coalesce(r.flops, s.flops) / r.seconds / 1e12 AS tflops,
    coalesce(r.bytes, s.bytes) / r.seconds / 1e9 AS gbps,
    100 * greatest(
        coalesce(r.flops, s.flops) / CASE WHEN s.dtype = 'f16' AND s.backend <> 'cpu' THEN c.f16_flops ELSE c.f32_flops END,
        coalesce(r.bytes, s.bytes) / c.bytes_per_second) / r.seconds AS pct_of_peak,
    r.spread::float8 AS spread,
    r.timer,
    r.cycles::float8 AS cycles,
    (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error,
    r.conditions @> '{"throttled": true}' AS throttled,
    r.suspect,
    r.conditions->>'path' AS code_path,
    r.conditions->>'os' AS os,
    r.conditions->>'driver' AS driver,
    r.series_id,
    r.id AS result_id
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id
-- An auto result may have been routed to another device than its back end's.
LEFT JOIN kfarm.ceilings c ON (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'
WHERE r.status = 'ok' AND r.seconds IS NOT NULL AND NOT r.emulated;
COMMENT ON VIEW public.tflops_history IS 'Every right answer that was timed on a real device.';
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

CREATE VIEW public.all_results AS
SELECT
    r.measured_at,
    run.project,
    run.branch,
    run.commit_sha,
    run.dirty,
    r.run_id,
    m.name AS machine,
    r.conditions->>'device' AS chip,
    s.backend,
    s.suite,
    s.name,
    s.variant,
    s.dtype,
    r.status,
    r.reason,
    r.emulated,
    r.seconds::float8 AS seconds,
    coalesce(r.flops, s.flops) / r.seconds / 1e12 AS tflops,
    coalesce(r.bytes, s.bytes) / r.seconds / 1e9 AS gbps,
    r.spread::float8 AS spread,
    r.timer,
    r.cycles::float8 AS cycles,
    (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error,
    r.conditions @> '{"throttled": true}' AS throttled,
    r.suspect,
    r.worst_row_error::float8 AS worst_row_error,
    r.wall_seconds::float8 AS wall_seconds,
    r.device_seconds::float8 AS device_seconds,
    r.build_seconds::float8 AS build_seconds,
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
    r.id AS result_id
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id;
COMMENT ON VIEW public.all_results IS 'Every outcome of every job, with its samples, seed and conditions: failed, untimed and emulated ones too.';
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

CREATE VIEW public.runs AS
SELECT
    id AS run_id,
    created_at,
    finished_at,
    project,
    suite,
    branch,
    commit_sha,
    dirty,
    state,
    verdict,
    priority,
    seed,
    planned_jobs,
    finished_jobs,
    notes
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

CREATE VIEW public.machines AS
SELECT
    name AS machine,
    id AS machine_id,
    labels->>'chip' AS chip,
    state,
    state_since,
    reason,
    ailment,
    reserved_until,
    backends,
    labels,
    version,
    last_seen,
    health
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

CREATE VIEW public.machine_events AS
SELECT
    e.changed_at,
    m.name AS machine,
    e.old_state,
    e.new_state,
    e.reason,
    e.id AS event_id
FROM kfarm.machine_events e
JOIN kfarm.machines m ON m.id = e.machine_id;
COMMENT ON VIEW public.machine_events IS 'Every change of a machine''s state or warning.';
COMMENT ON COLUMN public.machine_events.changed_at IS 'When.';
COMMENT ON COLUMN public.machine_events.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.machine_events.old_state IS 'State before.';
COMMENT ON COLUMN public.machine_events.new_state IS 'State after.';
COMMENT ON COLUMN public.machine_events.reason IS 'Why, or the warning on an online machine.';
COMMENT ON COLUMN public.machine_events.event_id IS 'Order of the changes.';

CREATE VIEW public.canary_history AS
SELECT
    c.measured_at,
    m.name AS machine,
    c.backend,
    c.grade,
    c.seconds::float8 AS seconds,
    c.usual_seconds::float8 AS usual_seconds
FROM kfarm.canaries c
JOIN kfarm.machines m ON m.id = c.machine_id;
COMMENT ON VIEW public.canary_history IS 'Readings of the fixed kernel that tells whether a machine has changed.';
COMMENT ON COLUMN public.canary_history.measured_at IS 'When.';
COMMENT ON COLUMN public.canary_history.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.canary_history.backend IS 'The back end.';
COMMENT ON COLUMN public.canary_history.grade IS 'good, unsure, slow, failed or wrong.';
COMMENT ON COLUMN public.canary_history.seconds IS 'The fastest sample.';
COMMENT ON COLUMN public.canary_history.usual_seconds IS 'What it was compared with.';
