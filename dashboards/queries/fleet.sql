SELECT machine, chip, state, state_since, reason, ailment, backends, version, last_seen, health
FROM machines
ORDER BY state = 'retired', state = 'online' AND ailment IS NULL, machine
LIMIT 2000
