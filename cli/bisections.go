package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

// bisectionCommands are those that look at bisections which have been started.
func bisectionCommands(g *globals) []*cobra.Command {
	oneBisection := func(verb, short string, action func(context.Context, *farm, int64) error) *cobra.Command {
		var id int64
		return &cobra.Command{
			Use: verb + " BISECTION", Short: short, Example: "  kfarm bisect " + verb + " 3",
			Args: numberArgument(&id, `a bisection's number, as in "kfarm bisect list"`),
			RunE: g.withFarm(func(ctx context.Context, f *farm, _ []string) error { return action(ctx, f, id) }),
		}
	}
	show := func(b api.Bisection, err error) error {
		if err != nil {
			return err
		}
		return g.print(b, report.Bisection(b))
	}
	watch := oneBisection("watch", "Follow a bisection to its end, and exit with its verdict's code", g.awaitBisection)
	g.addStrictFlag(watch.Flags())
	return []*cobra.Command{
		listBisectionsCommand(g),
		oneBisection("show", "Print a bisection's steps so far", func(ctx context.Context, f *farm, id int64) error { return show(f.Bisection(ctx, id)) }),
		watch,
		oneBisection("cancel", "Stop a bisection and its run", func(ctx context.Context, f *farm, id int64) error { return show(f.CancelBisection(ctx, id)) }),
	}
}

func listBisectionsCommand(g *globals) *cobra.Command {
	var openOnly bool
	var limit int
	cmd := &cobra.Command{
		Use: "list", Short: "List bisections, newest first", Example: "  kfarm bisect list --open", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm, _ []string) error {
			bisections, err := f.Bisections(ctx, openOnly, limit)
			if err != nil {
				return err
			}
			table := report.Table{Header: []string{"BISECTION", "STARTED", "SUITE", "CASE", "MACHINE", "RANGE", "STEPS", "OUTCOME", "CULPRIT"}}
			for _, b := range bisections {
				table.Add(fmt.Sprint(b.ID), localTime(&b.CreatedAt), b.Suite, b.Case, b.Machine, fmt.Sprintf("%.12s..%.12s", b.Good.SHA, b.Bad.SHA),
					fmt.Sprint(len(b.Steps)), string(cmp.Or(b.Outcome, "running")), fmt.Sprintf("%.12s", cmp.Or(b.Culprit, new(api.Revision)).SHA))
			}
			return g.print(bisections, table.String())
		}),
	}
	cmd.Flags().BoolVar(&openOnly, "open", false, "only bisections that have not ended")
	cmd.Flags().IntVar(&limit, "limit", 20, "how many bisections to list, at most 100")
	return cmd
}

// awaitBisection shows each step as it ends, prints the report and returns the verdict.
func (g *globals) awaitBisection(ctx context.Context, f *farm, id int64) error {
	const wait = time.Second
	var b api.Bisection
	for shown := 0; ; {
		waiting := b.Waiting
		err := f.Retry(ctx, f.patience(), func() (err error) {
			// A connection that died in silence must not hold the client for long.
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			b, err = f.Bisection(ctx, id)
			return err
		})
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf(`bisection %[1]d goes on; "kfarm bisect watch %[1]d" follows it, and "kfarm bisect cancel %[1]d" stops it`, id)
		case err != nil:
			return fmt.Errorf("following bisection %d: %w", id, err)
		case b.Outcome != "":
			if err := g.print(b, report.Bisection(b)); err != nil || b.Verdict == job.VerdictInconclusive && !g.strict {
				return err
			}
			return verdictError(b.Verdict)
		}
		for ; shown < len(b.Steps) && b.Steps[shown].Finding != ""; shown++ {
			progressf("%s", report.BisectionStep(b.Steps[shown]))
		}
		for _, obstacle := range b.Waiting {
			if !slices.Contains(waiting, obstacle) {
				progressf("waiting: %s", report.Printable(obstacle))
			}
		}
		_ = pause.For(ctx, wait) // The next turn notices the end.
	}
}
