SELECT machine, name, variant, dtype, backend, change, reason, ratio, ratio_low, ratio_high, base_seconds, head_seconds, rounds, min_effect, detectable
FROM comparisons
WHERE run_id = @run::bigint
  AND (@search = '' OR strpos(lower(concat_ws(' ', machine, name, variant, dtype, backend, change)), lower(@search)) > 0)
ORDER BY array_position('{slower,faster,inconclusive,vanished,new,same}', change), abs(ln(ratio)) DESC, name, machine
LIMIT 1000
