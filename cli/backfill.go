package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

type backfillFlags struct {
	runFlags
	firstParent bool
}

func (b *backfillFlags) addFlags(flags *pflag.FlagSet) {
	b.addFlagsExcept(flags, "commit", "branch", "files", "priority", "rebuild", "detach")
	flags.StringVar(&b.code.Branch, "branch", "", "branch to file the results under (default: the one that stood at each commit)")
	flags.BoolVar(&b.firstParent, "first-parent", false, "leave out the commits that merges brought in")
	flags.IntVar(&b.request.Priority, "priority", api.LowestPriority, "from 1, the most urgent, to 5")
	flags.BoolVar(&b.request.Rebuild, "rebuild", false, "build again on each machine, and try again what failed before")
	flags.BoolVar(&b.detach, "detach", false, "print the backfill's number instead of following it")
}

// makeBackfill checks all that it can before any farm is started.
func (b *backfillFlags) makeBackfill(ctx context.Context, suiteFile, commits string) (request api.BackfillRequest, err error) {
	if err := b.code.LoadVouched(ctx, suiteFile); err != nil {
		return request, err
	}
	if request.Run, err = b.makeRequest(ctx); err != nil {
		return request, err
	}
	request.Commits, err = b.code.Range(ctx, commits, b.firstParent)
	return request, err
}

func backfillCommand(g *globals) *cobra.Command {
	var flags backfillFlags
	cmd := &cobra.Command{
		Use:   "backfill SUITE|FILE A..B",
		Short: "Measure the old commits that have no results",
		Long: `Measure the old commits that have no results.

The commits are those of git's range: after A, up to B. The farm takes them coarse first and at low priority,
runs the suite as it is now on the files of each, and goes on without this command.`,
		Example: `  kfarm backfill kfarm.yaml v1.2..main
  kfarm backfill kfarm.yaml main~200..main --first-parent --select name=mac-07 --detach
  kfarm backfill watch 3`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.makeBackfill(cmd.Context(), args[0], args[1])
			if err != nil {
				return badinput.Mark(err)
			}
			return flags.launcher(g).Backfill(cmd.Context(), request)
		},
	}
	flags.addFlags(cmd.Flags())
	cmd.AddCommand(backfillCommands(g)...)
	return cmd
}

// backfillCommands are those that look at backfills which have been started.
func backfillCommands(g *globals) []*cobra.Command {
	s := numberedCommands[api.Backfill]{g, "backfill", "backfill", report.Backfill}
	return []*cobra.Command{
		s.list((*farm.Conn).Backfills, backfillTable),
		s.printing("show", "Print what a backfill has done so far", func(f *farm.Conn, ctx context.Context, id int64) (api.Backfill, error) {
			return f.Backfill(ctx, id, 0)
		}),
		s.numbered("watch", "Follow a backfill to its end, and exit with its verdict's code", g.awaitBackfill),
		s.printing("cancel", "Stop a backfill and its run; the results that it has are kept", (*farm.Conn).CancelBackfill),
	}
}

func (g *globals) awaitBackfill(ctx context.Context, f *farm.Conn, id int64) error {
	b, err := f.FollowBackfill(ctx, id)
	if err != nil {
		return err
	}
	return g.Conclude(b, report.Backfill(b), b.Verdict)
}

func backfillTable(backfills []api.Backfill) report.Table {
	table := report.Table{Header: []string{"BACKFILL", "STARTED", "PROJECT", "SUITE", "COMMITS", "STATE", "OUTCOMES"}}
	for _, b := range backfills {
		table.Add(fmt.Sprint(b.ID), report.LocalTime(&b.CreatedAt), b.Project, b.Suite, fmt.Sprint(b.Total), report.BackfillState(b), report.BackfillOutcomes(b))
	}
	return table
}
