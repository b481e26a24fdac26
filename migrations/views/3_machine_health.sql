CREATE OR REPLACE VIEW public.machine_health AS
SELECT
    m.name AS machine, m.labels->>'chip' AS chip, b.backend, m.state, m.state_since, m.reason, m.ailment, m.last_seen,
    canary.grade AS canary_grade, canary.seconds / canary.usual_seconds AS canary_ratio, canary.measured_at AS canary_at,
    (SELECT count(*) FROM kfarm.incidents WHERE (machine_id, backend) = (m.id, b.backend)
        AND coalesce(ended_at, now()) > now() - interval '30 days') AS incidents_30d,
    coalesce(recent.failed, 0) AS failed_7d, coalesce(recent.lost, 0) AS lost_7d
FROM kfarm.machines m
LEFT JOIN LATERAL unnest(m.backends) AS b (backend) ON true
LEFT JOIN LATERAL (SELECT * FROM kfarm.canaries WHERE (machine_id, backend) = (m.id, b.backend) ORDER BY id DESC LIMIT 1) canary ON true
LEFT JOIN (
    SELECT s.machine_id, s.backend,
        count(*) FILTER (WHERE r.status IN ('incorrect', 'crashed', 'timeout')) AS failed, count(*) FILTER (WHERE r.status = 'lost') AS lost
    FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id
    WHERE r.status <> 'ok' AND r.measured_at > now() - interval '7 days' AND NOT r.excluded
    GROUP BY s.machine_id, s.backend
) recent ON (recent.machine_id, recent.backend) = (m.id, b.backend)
WHERE m.state <> 'retired';

COMMENT ON VIEW public.machine_health IS 'Each back end of each machine that is not retired: its state, its last canary and its recent trouble.';
CALL kfarm.inherit_comments('public.machine_health');
COMMENT ON COLUMN public.machine_health.state IS 'queued, running, finished or cancelled.';
COMMENT ON COLUMN public.machine_health.state_since IS 'When the state last changed.';
COMMENT ON COLUMN public.machine_health.reason IS 'Why the machine is not online.';
COMMENT ON COLUMN public.machine_health.ailment IS 'What is wrong with its canary now.';
COMMENT ON COLUMN public.machine_health.last_seen IS 'Time of the last heartbeat.';
COMMENT ON COLUMN public.machine_health.canary_grade IS 'good, unsure, slow, failed or wrong.';
COMMENT ON COLUMN public.machine_health.canary_ratio IS 'The last canary''s time over its usual time. Above 1 is slower.';
COMMENT ON COLUMN public.machine_health.canary_at IS 'When that canary ran.';
COMMENT ON COLUMN public.machine_health.incidents_30d IS 'Incidents that were open in the last 30 days.';
COMMENT ON COLUMN public.machine_health.failed_7d IS 'Wrong answers, crashes and time-outs in the last 7 days.';
COMMENT ON COLUMN public.machine_health.lost_7d IS 'Jobs lost in the last 7 days.';
