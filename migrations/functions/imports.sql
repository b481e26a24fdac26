-- As job.Tally.Verdict, but a result that was missing is made good by a later one.
CREATE OR REPLACE FUNCTION kfarm.verdict_of_import(of_run bigint, unfinished boolean) RETURNS text LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT CASE
            WHEN bool_or(status IN ('incorrect', 'crashed', 'timeout')) THEN 'incorrect'
            WHEN unfinished OR bool_or(last AND status IN ('lost', 'cancelled')) THEN 'incomplete'
            WHEN bool_or(status = 'ok') THEN 'pass'
            ELSE 'incomplete' END
        FROM (SELECT status, arrival = max(arrival) OVER (PARTITION BY series_id) AS last FROM kfarm.results WHERE run_id = of_run) r);
END $$;
