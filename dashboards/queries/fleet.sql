SELECT m.machine, m.chip, m.state, m.state_since, coalesce(m.reason, m.ailment, m.health->>'disk_trouble') AS reason, m.backends, m.version, m.last_seen,
  h.canary_ratio, h.failed_7d, h.lost_7d
FROM machines m
LEFT JOIN (
  SELECT machine, max(canary_ratio) AS canary_ratio, sum(failed_7d) AS failed_7d, sum(lost_7d) AS lost_7d FROM machine_health GROUP BY machine
) h USING (machine)
WHERE true
  AND (@words = '' OR concat_ws(' ', m.machine, m.chip, m.state, m.reason, m.ailment, m.health->>'disk_trouble', array_to_string(m.backends, ' '), m.version) ILIKE ALL (string_to_array(@words, ' ')))
ORDER BY m.state = 'retired', m.state = 'online' AND m.ailment IS NULL AND m.health->>'disk_trouble' IS NULL, m.machine
LIMIT 2000
