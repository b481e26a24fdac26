package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/report"
)

func runsCommand(g *globals) *cobra.Command {
	cmd := listRunsCommand(g, "runs", "List, show, watch, cancel and exclude runs")
	cmd.AddCommand(
		listRunsCommand(g, "list", "List runs, newest first"),
		showRunCommand(g),
		watchRunCommand(g),
		oneRunCommand(g, "cancel", "Stop a run; the results that it has are kept", g.cancelRun),
		logsCommand(g),
		artifactsCommand(g),
		excludeRunCommand(g),
		includeRunCommand(g),
	)
	return cmd
}

func oneRunCommand(g *globals, verb, short string, action func(context.Context, *farm.Conn, int64) error) *cobra.Command {
	var id int64
	return &cobra.Command{
		Use: verb + " RUN", Short: short, Example: "  kfarm runs " + verb + " 12",
		Args: numberArgument(&id, `a run's number, as in "kfarm runs list"`),
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error { return action(ctx, f, id) }),
	}
}

func numberArgument(target *int64, what string) cobra.PositionalArgs {
	return cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
		if *target, err = strconv.ParseInt(args[0], 10, 64); err != nil {
			return fmt.Errorf("%q is not %s", args[0], what)
		}
		return nil
	})
}

func showRunCommand(g *globals) *cobra.Command {
	var reports reportFlags
	cmd := oneRunCommand(g, "show", "Print a run's results so far", func(ctx context.Context, f *farm.Conn, id int64) error {
		reporter, err := reports.Open(g.Output, f, "")
		if err != nil {
			return err
		}
		follower := &client.Follower{Client: f.Client, RunID: id}
		if err := follower.CatchUp(ctx); err != nil {
			return err
		}
		exclusion, err := f.Exclusion(ctx, id)
		if err != nil {
			return err
		}
		if exclusion.Excluded {
			console.Progressf("%s", describeExclusion(exclusion))
		}
		run, o := follower.Run, report.OutcomeOf(follower.Run, follower.Results, follower.Comparisons)
		table := fmt.Sprintf("%s\n%s, %d of %d jobs, seed %d\n\n%s", report.RunTitle(run), run.State, run.FinishedJobs, run.PlannedJobs, run.Seed, o)
		if facts := report.Facts(o.Results); facts != "" {
			table += "\n" + facts
		}
		return reporter.Snapshot(o, table)
	})
	reports.addFileFlag(cmd.Flags())
	return cmd
}

func watchRunCommand(g *globals) *cobra.Command {
	var reports reportFlags
	cmd := oneRunCommand(g, "watch", "Follow a run to its end, and exit with its verdict's code", func(ctx context.Context, f *farm.Conn, id int64) error {
		reporter, err := reports.Open(g.Output, f, "")
		if err != nil {
			return err
		}
		var run api.Run
		err = f.Retry(ctx, func() (err error) {
			run, err = f.Run(ctx, id)
			return err
		})
		if err != nil {
			return err
		}
		ended, err := reporter.Follow(ctx, f, run, false)
		if err != nil {
			return err
		}
		return reporter.Finish(ctx, *ended.Run, ended)
	})
	reports.addFlags(cmd.Flags())
	g.addStrictFlag(cmd.Flags())
	return cmd
}

func (g *globals) cancelRun(ctx context.Context, f *farm.Conn, id int64) error {
	if _, err := f.Cancel(ctx, id); err != nil {
		return err
	}
	follower := &client.Follower{Client: f.Client, RunID: id, MaxOutage: 10 * time.Second}
	if err := follower.Follow(ctx); err != nil {
		return err
	}
	return g.Print(follower.Run, fmt.Sprintf("run %d is %s\n", id, follower.Run.State))
}
