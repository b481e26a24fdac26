package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

func seriesCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "series", Short: "Rename and delete series of results", Args: cobra.NoArgs,
		Example: "  kfarm series rename gemm/f16 gemm/half --project mine\n  kfarm series delete --project mine --case 'scratch/*'",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(renameSeriesCommand(g), deleteSeriesCommand(g))
	return cmd
}

func addSeriesFilter(cmd *cobra.Command, f *api.SeriesFilter) {
	flags := cmd.Flags()
	flags.StringVar(&f.Project, "project", "", "the project of the series (required)")
	flags.StringVar(&f.Suite, "suite", "", "only series of this suite")
	flags.StringVar(&f.Machine, "machine", "", "only series on this machine")
	flags.StringArrayVar(&f.Cases, "case", nil, "only series whose name matches this glob, in which * crosses / (repeatable)")
	flags.StringSliceVar(&f.Variants, "variant", nil, "only series of these variants")
	flags.StringSliceVar(&f.Backends, "backend", nil, "only series on these back ends")
	flags.StringSliceVar(&f.DTypes, "dtype", nil, "only series of these data types")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.Project == "" {
			return badinput.Errorf("name the project with --project")
		}
		// A script's unset variable must not widen the choice to everything.
		for _, name := range []string{"suite", "machine", "variant", "backend", "dtype"} {
			if flag := flags.Lookup(name); flag.Changed && (flag.Value.String() == "" || flag.Value.String() == "[]") {
				return badinput.Errorf("--%s is empty", name)
			}
		}
		return nil
	}
}

// splitCases splits a glob at its commas if it matches no series whole, as other commands do.
func splitCases(ctx context.Context, f *farm.Conn, filter api.SeriesFilter) []string {
	return suite.SplitCases(filter.Cases, func(glob string) bool {
		_, err := f.DeleteSeries(ctx, api.SeriesDeletion{SeriesFilter: api.SeriesFilter{Project: filter.Project, Cases: []string{glob}}, Confirm: false})
		return !client.Refused(err)
	})
}

// changeSeries says what a change takes along, and only then makes it, if it is to be made.
func (g *globals) changeSeries(confirmed bool, ask func(confirm bool) (api.SeriesChange, error)) error {
	change, err := ask(false)
	if err != nil {
		return err
	}
	if !confirmed {
		return g.Print(change, report.SeriesChange(change))
	}
	if g.JSON {
		console.PrintStderr(report.SeriesChange(change))
	} else if err := console.PrintText(report.SeriesChange(change)); err != nil {
		return err
	}
	if change, err = ask(true); err != nil {
		return err
	}
	return g.Print(change, report.SeriesChanged(change))
}

func renameSeriesCommand(g *globals) *cobra.Command {
	var request api.SeriesRenaming
	var dryRun bool
	cmd := &cobra.Command{
		Use: "rename OLD NEW --project P", Short: "File the results of a name, and of those below it, under another",
		Example: "  kfarm series rename gemm/f16 gemm/half --project mine --dry-run", Args: cobra.ExactArgs(2),
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, args []string) error {
			request.Old, request.New = args[0], args[1]
			request.Cases = splitCases(ctx, f, request.SeriesFilter)
			return g.changeSeries(!dryRun, func(confirm bool) (api.SeriesChange, error) {
				request.Confirm = confirm
				return f.RenameSeries(ctx, request)
			})
		}),
	}
	addSeriesFilter(cmd, &request.SeriesFilter)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would move")
	cmd.Flags().BoolVar(&request.Force, "yes", false, "join two series even if one run has measured both")
	return cmd
}

func deleteSeriesCommand(g *globals) *cobra.Command {
	var filter api.SeriesFilter
	var yes bool
	cmd := &cobra.Command{
		Use: "delete --project P [--yes]", Short: "Delete series with all their results, or say what would go",
		Example: "  kfarm series delete --project mine --case 'scratch/*'\n  kfarm series delete --project mine --machine old-mac --yes", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			filter.Cases = splitCases(ctx, f, filter)
			err := g.changeSeries(yes, func(confirm bool) (api.SeriesChange, error) {
				return f.DeleteSeries(ctx, api.SeriesDeletion{SeriesFilter: filter, Confirm: confirm})
			})
			if err == nil && !yes {
				return badinput.Errorf("nothing was deleted; --yes deletes all this for good")
			}
			return err
		}),
	}
	addSeriesFilter(cmd, &filter)
	cmd.Flags().BoolVar(&yes, "yes", false, "delete them; without this nothing is changed")
	return cmd
}
