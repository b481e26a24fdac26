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

	one := func(verb, short string, ask func(context.Context, *farm.Conn, int64) (api.Backfill, error)) *cobra.Command {
		var id int64
		return &cobra.Command{
			Use: verb + " BACKFILL", Short: short, Example: "  kfarm backfill " + verb + " 3",
			Args: numberArgument(&id, `a backfill's number, as in "kfarm backfill list"`),
			RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
				switch b, err := ask(ctx, f, id); {
				case err != nil:
					return err
				case verb == "watch":
					return g.Conclude(b, report.Backfill(b), b.Verdict)
				default:
					return g.Print(b, report.Backfill(b))
				}
			}),
		}
	}
	cmd.AddCommand(
		listBackfillsCommand(g),
		one("show", "Print what a backfill has done so far", func(ctx context.Context, f *farm.Conn, id int64) (api.Backfill, error) {
			return f.Backfill(ctx, id, 0)
		}),
		one("watch", "Follow a backfill to its end, and exit with its verdict's code", func(ctx context.Context, f *farm.Conn, id int64) (api.Backfill, error) {
			return f.FollowBackfill(ctx, id)
		}),
		one("cancel", "Stop a backfill and its run; the results that it has are kept", func(ctx context.Context, f *farm.Conn, id int64) (api.Backfill, error) {
			return f.CancelBackfill(ctx, id)
		}),
	)
	return cmd
}

func listBackfillsCommand(g *globals) *cobra.Command {
	var openOnly bool
	var limit int
	cmd := &cobra.Command{
		Use: "list", Short: "List backfills, newest first", Example: "  kfarm backfill list --open", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			backfills, err := f.Backfills(ctx, openOnly, limit)
			if err != nil {
				return err
			}
			table := report.Table{Header: []string{"BACKFILL", "STARTED", "PROJECT", "SUITE", "COMMITS", "STATE", "OUTCOMES"}}
			for _, b := range backfills {
				table.Add(fmt.Sprint(b.ID), report.LocalTime(&b.CreatedAt), b.Project, b.Suite, fmt.Sprint(b.Total), report.BackfillState(b), report.BackfillOutcomes(b))
			}
			return g.Print(backfills, table.String())
		}),
	}
	cmd.Flags().BoolVar(&openOnly, "open", false, "only backfills that have not ended")
	cmd.Flags().IntVar(&limit, "limit", 20, "how many backfills to list, at most 100")
	return cmd
}
