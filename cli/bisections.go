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
	oneBisection := func(verb, short string, action func(context.Context, *farm.Conn, int64) error) *cobra.Command {
		var id int64
		return &cobra.Command{
			Use: verb + " BISECTION", Short: short, Example: "  kfarm bisect " + verb + " 3",
			Args: numberArgument(&id, `a bisection's number, as in "kfarm bisect list"`),
			RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error { return action(ctx, f, id) }),
		}
	}
	show := func(b api.Bisection, err error) error {
		if err != nil {
			return err
		}
		return g.Print(b, report.Bisection(b))
	}
	watch := oneBisection("watch", "Follow a bisection to its end, and exit with its verdict's code", g.awaitBisection)
	g.addStrictFlag(watch.Flags())
	return []*cobra.Command{
		listBisectionsCommand(g),
		oneBisection("show", "Print a bisection's steps so far", func(ctx context.Context, f *farm.Conn, id int64) error { return show(f.Bisection(ctx, id)) }),
		watch,
		oneBisection("cancel", "Stop a bisection and its run", func(ctx context.Context, f *farm.Conn, id int64) error { return show(f.CancelBisection(ctx, id)) }),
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

func listBisectionsCommand(g *globals) *cobra.Command {
	var openOnly bool
	var limit int
	cmd := &cobra.Command{
		Use: "list", Short: "List bisections, newest first", Example: "  kfarm bisect list --open", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			bisections, err := f.Bisections(ctx, openOnly, limit)
			if err != nil {
				return err
			}
			table := report.Table{Header: []string{"BISECTION", "STARTED", "SUITE", "CASE", "MACHINE", "RANGE", "STEPS", "OUTCOME", "CULPRIT"}}
			for _, b := range bisections {
				table.Add(fmt.Sprint(b.ID), report.LocalTime(&b.CreatedAt), b.Suite, b.Case, b.Machine, fmt.Sprintf("%.12s..%.12s", b.Good.SHA, b.Bad.SHA),
					fmt.Sprint(len(b.Steps)), string(cmp.Or(b.Outcome, "running")), fmt.Sprintf("%.12s", cmp.Or(b.Culprit, new(api.Revision)).SHA))
			}
			return g.Print(bisections, table.String())
		}),
	}
	cmd.Flags().BoolVar(&openOnly, "open", false, "only bisections that have not ended")
	cmd.Flags().IntVar(&limit, "limit", 20, "how many bisections to list, at most 100")
	return cmd
}
