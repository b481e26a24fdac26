-- The figures of the latest results, each with its latest unit. One that is named is found however old it is.
SELECT DISTINCT ON (figure) figure, unit, better, judged
FROM unnest(string_to_array(@series, ',')::bigint[]) id, LATERAL (
  SELECT figure, unit, better, judged, commit_time
  FROM figure_history
  WHERE series_id = id
    AND (@figure = '' OR figure = @figure)
  ORDER BY commit_time DESC
  FETCH FIRST 500 ROWS WITH TIES) recent
ORDER BY figure, commit_time DESC
