package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/report"
)

// bisectionCommands are those that look at bisections which have been started.
func bisectionCommands(g *globals) []*cobra.Command {
	s := numberedCommands[api.Bisection]{g, "bisect", "bisection", report.Bisection}
	watch := s.numbered("watch", "Follow a bisection to its end, and exit with its verdict's code", g.awaitBisection)
	g.addStrictFlag(watch.Flags())
	return []*cobra.Command{
		s.list((*farm.Conn).Bisections, bisectionTable),
		s.printing("show", "Print a bisection's steps so far", (*farm.Conn).Bisection),
		watch,
		s.printing("cancel", "Stop a bisection and its run", (*farm.Conn).CancelBisection),
	}
}

// awaitBisection follows a bisection, prints the report and returns the verdict.
func (g *globals) awaitBisection(ctx context.Context, f *farm.Conn, id int64) error {
	b, err := f.FollowBisection(ctx, id)
	if err != nil {
		return err
	}
	return g.Conclude(b, report.Bisection(b), b.Verdict)
}

func bisectionTable(bisections []api.Bisection) report.Table {
	table := report.Table{Header: []string{"BISECTION", "STARTED", "SUITE", "CASE", "MACHINE", "RANGE", "STEPS", "OUTCOME", "CULPRIT"}}
	for _, b := range bisections {
		table.Add(fmt.Sprint(b.ID), report.LocalTime(&b.CreatedAt), b.Suite, b.Case, b.Machine, fmt.Sprintf("%.12s..%.12s", b.Good.SHA, b.Bad.SHA),
			fmt.Sprint(len(b.Steps)), string(cmp.Or(b.Outcome, "running")), fmt.Sprintf("%.12s", cmp.Or(b.Culprit, new(api.Revision)).SHA))
	}
	return table
}
