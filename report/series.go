package report

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
)

// Counted is n with the noun that suits it, as in "1 run" and "2 runs".
func Counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

func isRenaming(c api.SeriesChange) bool { return len(c.Names) > 0 && c.Names[0].NewName != "" }

// SeriesChange says what a renaming or a deletion will take along.
func SeriesChange(c api.SeriesChange) string {
	table := Table{Header: []string{"SUITE", "NAME", "VARIANTS", "MACHINES", "RESULTS"}}
	if isRenaming(c) {
		table.Header = append(table.Header, "BECOMES")
	}
	for _, n := range c.Names {
		cells := []string{n.Suite, n.Name, strings.Join(n.Variants, ", "), fmt.Sprint(n.Machines), fmt.Sprint(n.Results)}
		if n.Joins {
			cells = append(cells, n.NewName+", joining its results")
		} else if n.NewName != "" {
			cells = append(cells, n.NewName)
		}
		table.Add(cells...)
	}
	text := table.String()
	if more := c.NameCount - len(c.Names); more > 0 {
		text += "and " + Counted(more, "more name", "more names") + "\n"
	}
	what := fmt.Sprintf("%d series of %s, with %s in %s, and %s", c.Series, Printable(c.Project),
		Counted(c.Results, "result", "results"), Counted(c.Runs, "run", "runs"), Counted(c.Steps, "step", "steps"))
	if isRenaming(c) {
		text += "\nto move: " + what + "\n"
	} else {
		text += fmt.Sprintf("\nto delete: %s\nwith them go %s, %s and %s; the runs and their verdicts stay\n", what,
			Counted(c.Alerts, "alert", "alerts"), Counted(c.Jobs, "job's log", "jobs' logs"), Counted(c.Artifacts, "artifact", "artifacts"))
	}
	if len(c.OpenRuns) > 0 {
		text += fmt.Sprintf("runs that have not ended may store more under these names: %s\n", strings.Trim(fmt.Sprint(c.OpenRuns), "[]"))
	}
	return text
}

// SeriesChanged says that a renaming or a deletion has been made.
func SeriesChanged(c api.SeriesChange) string {
	verb := "deleted"
	if isRenaming(c) {
		verb = "renamed"
	}
	return fmt.Sprintf("%s %d series with %s\n", verb, c.Series, Counted(c.Results, "result", "results"))
}
