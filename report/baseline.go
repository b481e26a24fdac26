package report

import "github.com/kernelfarm/kernelfarm/job"

// baselineSection sets each built-in kernel beside other programs' results of the same name and dtype.
func baselineSection(group []job.Result) string {
	table := Table{Header: []string{"AGAINST BASELINES", "DTYPE", "VARIANT", "TIME", "BASELINE", "ITS TIME", "RATIO"}}
	for _, alike := range groupBy(group, func(r job.Result) [2]string { return [2]string{r.Name, r.DType} }) {
		for _, ours := range alike {
			for _, theirs := range alike {
				if ours.Op != job.CommandOp && theirs.Op == job.CommandOp && trustedTime(ours) && trustedTime(theirs) {
					table.Add(ours.Name, ours.DType, ours.Variant, duration(*ours.Seconds),
						theirs.Variant, duration(*theirs.Seconds), times(*theirs.Seconds / *ours.Seconds))
				}
			}
		}
	}
	if len(table.Rows) == 0 {
		return ""
	}
	return table.String()
}

func trustedTime(r job.Result) bool { return r.Seconds != nil && !r.Conditions.Throttled && !r.Suspect }
