SELECT project, suite, bool_or(flops IS NOT NULL) AS counts_flops
FROM series
GROUP BY project, suite
ORDER BY suite <> 'training', suite = 'ceilings', bool_or(flops IS NOT NULL) DESC, project, suite
