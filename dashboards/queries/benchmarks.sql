-- A command's failure as a whole is under its job's name, which is no benchmark unless it has also had a right answer.
SELECT project, suite, name, variants, dtypes, backends, machines,
  (SELECT true FROM unnest(ids) id, LATERAL (
    SELECT FROM latest_results
    WHERE series_id = id AND CASE WHEN status = 'ok' OR op <> 'command' THEN true
      ELSE (SELECT true FROM correctness_history WHERE series_id = id AND correct LIMIT 1) END
    LIMIT 1) latest LIMIT 1) AS measured
FROM (
  SELECT project, suite, name, array_agg(DISTINCT variant) AS variants, array_agg(DISTINCT dtype) AS dtypes,
    array_agg(DISTINCT backend) AS backends, count(DISTINCT machine) AS machines, array_agg(series_id) AS ids
  FROM series
  WHERE true
    AND (@project = '' OR project = @project)
    AND (@suite = '' OR suite = @suite)
  GROUP BY project, suite, name
  HAVING true
    AND (@words = '' OR bool_or(concat_ws(' ', project, '/', suite, name, variant, dtype, backend, machine) ILIKE ALL (string_to_array(@words, ' '))))
  ORDER BY project, suite, name
  LIMIT 400
) benchmark
ORDER BY project, suite, name
