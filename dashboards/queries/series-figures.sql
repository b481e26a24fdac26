-- The figures of the latest results, each with its latest unit.
SELECT DISTINCT ON (figure) figure, unit, better, judged
FROM unnest(string_to_array(@series, ',')::bigint[]) id, LATERAL (
  SELECT figure, unit, better, judged, commit_time FROM figure_history WHERE series_id = id ORDER BY commit_time DESC LIMIT 200) recent
ORDER BY figure, commit_time DESC
LIMIT 200
