CREATE OR REPLACE VIEW public.leaderboard AS
SELECT
    project, suite, name, dtype,
    rank() OVER (PARTITION BY project, suite, name, dtype ORDER BY shared_cost, tflops DESC NULLS LAST, gbps DESC NULLS LAST, seconds, cycles, figure, unit, cost) AS rank,
    chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak, flops, bytes, false AS throttled, false AS suspect,
    (SELECT commit_sha FROM kfarm.runs WHERE id = run_id), commit_time, measured_at, run_id, series_id, result_id, settings, cycles, figure, value, unit, better,
    (SELECT branch FROM kfarm.runs WHERE id = run_id), (SELECT dirty FROM kfarm.runs WHERE id = run_id), mainline
FROM (
    SELECT DISTINCT ON (project, suite, name, dtype, chip, backend, settings) *
    FROM (
        SELECT
            project, suite, name, dtype, coalesce(chip, machine) AS chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak, flops, bytes,
            commit_time, measured_at, run_id, series_id, result_id, settings, cycles, figure, value, unit, better, mainline,
            -- A figure that all of a case's rivals have decides before one that only some state.
            CASE WHEN bool_and(tflops IS NOT NULL) OVER rivals THEN -tflops WHEN bool_and(gbps IS NOT NULL) OVER rivals THEN -gbps
                WHEN bool_and(seconds IS NOT NULL) OVER rivals THEN seconds WHEN bool_and(cycles IS NOT NULL) OVER rivals THEN cycles END AS shared_cost,
            CASE better WHEN 'higher' THEN -value ELSE value END AS cost
        FROM kfarm.ranked_results WHERE variant <> 'auto'
        WINDOW rivals AS (PARTITION BY project, suite, name, dtype)
    ) present
    ORDER BY project, suite, name, dtype, chip, backend, settings,
        shared_cost, tflops DESC NULLS LAST, gbps DESC NULLS LAST, seconds, cycles, figure, unit, cost, series_id
) best;

COMMENT ON VIEW public.leaderboard IS 'For each case, chip, back end and settings, the best variant and machine among the current ones of mainline_results, by its last trusted result. A kernel that is wrong now has no place, nor has the variant auto, which chooses its own device.';
CALL kfarm.inherit_comments('public.leaderboard');
COMMENT ON COLUMN public.leaderboard.rank IS 'Place among the rows of this project, suite, name and dtype. 1 is the best.';
COMMENT ON COLUMN public.leaderboard.chip IS 'The device''s hardware class, or the machine''s name where that is unknown.';
COMMENT ON COLUMN public.leaderboard.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.leaderboard.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.leaderboard.throttled IS 'Always false: a throttled result does not rank.';
COMMENT ON COLUMN public.leaderboard.suspect IS 'Always false: a suspect result does not rank.';
