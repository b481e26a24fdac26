CREATE OR REPLACE VIEW public.tflops_history AS
SELECT
    r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    r.seconds::float8 AS seconds,
    coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12) AS tflops,
    coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9) AS gbps,
    kfarm.pct_of_peak(r.tflops, r.gbps, coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), r.seconds,
        kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops), c.bytes_per_second) AS pct_of_peak,
    r.spread::float8 AS spread, r.timer, r.cycles::float8 AS cycles, (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error, r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
    r.conditions->>'path' AS code_path, r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
    r.series_id, r.id AS result_id, r.commit_time, r.mainline,
    r.trusted, r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings,
    r.conditions->'defines' AS defines
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id
-- An auto result may have been routed to another device than its back end's.
LEFT JOIN kfarm.ceilings c ON (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'
WHERE r.counts AND coalesce(r.seconds::float8, r.cycles, r.tflops, r.gbps) IS NOT NULL;

COMMENT ON VIEW public.tflops_history IS 'Every right answer on a real device that has a time, cycles, TFLOP/s or GB/s, but for those of excluded runs.';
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
COMMENT ON COLUMN public.tflops_history.tflops IS '10^12 floating-point operations a second, by the formula or as the program stated them.';
COMMENT ON COLUMN public.tflops_history.gbps IS '10^9 bytes a second, counting each input and output once, or as the program stated them.';
COMMENT ON COLUMN public.tflops_history.pct_of_peak IS 'Percent of the roofline: of peak FLOPs or of read bandwidth, whichever is nearer. Null until the ceilings suite has run on the machine.';
COMMENT ON COLUMN public.tflops_history.spread IS 'Interquartile range of the samples over their median.';
COMMENT ON COLUMN public.tflops_history.timer IS 'The clock that seconds was read from: device, wall or cycles; or harness, for a user''s own program.';
COMMENT ON COLUMN public.tflops_history.cycles IS 'Median count of device cycles, where the device counts them.';
COMMENT ON COLUMN public.tflops_history.clock_mhz IS 'The device''s clock.';
COMMENT ON COLUMN public.tflops_history.max_error IS 'Largest relative L2 error of any output against the float64 reference.';
COMMENT ON COLUMN public.tflops_history.throttled IS 'Whether heat or a fault of the power supply held the device back.';
COMMENT ON COLUMN public.tflops_history.suspect IS 'Whether the machine''s canary was slow or wrong at the time.';
COMMENT ON COLUMN public.tflops_history.code_path IS 'The code path, such as avx2.';
COMMENT ON COLUMN public.tflops_history.os IS 'The operating system''s version.';
COMMENT ON COLUMN public.tflops_history.driver IS 'The driver''s or SDK''s version.';
COMMENT ON COLUMN public.tflops_history.series_id IS 'The same for all results that can be compared over time.';
COMMENT ON COLUMN public.tflops_history.result_id IS 'Identifies the result in every view.';
COMMENT ON COLUMN public.tflops_history.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.tflops_history.mainline IS 'Whether it measured a clean tree on what was then the project''s default branch.';
COMMENT ON COLUMN public.tflops_history.trusted IS 'Whether it ran on a real device and is not throttled, suspect or excluded. Only then does it rank, serve as a baseline or raise an alert.';
COMMENT ON COLUMN public.tflops_history.toolchain IS 'The compilers and interpreters that a user''s program was built and run with.';
COMMENT ON COLUMN public.tflops_history.version IS 'The version of kfarm whose built-in kernel ran.';
COMMENT ON COLUMN public.tflops_history.settings IS 'The settings that affect speed and were not at their defaults. They make a series of their own.';
COMMENT ON COLUMN public.tflops_history.defines IS 'The defines that it ran with, tuned or not.';
