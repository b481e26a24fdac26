SELECT machine, project, bool_or(op LIKE 'attention-%') AS chunked, bool_or(op = 'matmul') AS multiplied, count(DISTINCT backend) AS backends
FROM series
WHERE op = 'matmul' OR op LIKE 'attention-%' AND (params->'q_chunks' > '1' OR params->'kv_chunks' > '1')
GROUP BY machine, project
ORDER BY backends DESC, machine, project
LIMIT 2000
