SELECT machine, name, variant, dtype, backend, change, reason, ratio, ratio_low, ratio_high,
  figure, unit, better, base_value, head_value, rounds, min_effect, detectable, explanation->'lines' AS explanation
FROM comparisons
WHERE run_id = @run::bigint
  AND (@words = '' OR concat_ws(' ', machine, name, variant, dtype, backend, figure, replace(change, 'slower', 'regressed slower')) ILIKE ALL (string_to_array(@words, ' ')))
ORDER BY array_position('{slower,incomplete,faster,inconclusive,vanished,new,same}', change), abs(ln(ratio)) DESC, name, machine
LIMIT 1000
