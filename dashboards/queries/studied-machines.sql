SELECT machine, bool_or(op LIKE 'attention-%') AS chunked, bool_or(op = 'matmul') AS multiplied, count(DISTINCT backend) AS backends
FROM series
WHERE op = 'matmul' OR op LIKE 'attention-%' AND (params->'q_chunks' > '1' OR params->'kv_chunks' > '1')
GROUP BY machine
ORDER BY backends DESC, machine
LIMIT 2000
