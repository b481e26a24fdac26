package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/cli/launch"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// tuningCommands are those that look at tunings which have been started, and at what they wrote.
func tuningCommands(g *globals) []*cobra.Command {
	s := numberedCommands[api.Tuning]{g, "tune", "tuning", report.Tuning}
	var suiteFile string
	watch := s.numbered("watch", "Follow a tuning to its end, and write its winners", func(ctx context.Context, f *farm.Conn, id int64) error {
		return g.awaitTuning(ctx, f, id, suiteFile)
	})
	watch.Flags().StringVar(&suiteFile, "suite", "", "the suite to write the winners beside (default: the one that was tuned)")
	return []*cobra.Command{
		s.list((*farm.Conn).Tunings, tuningTable), watch, exportTunedCommand(g),
		s.printing("show", "Print a tuning's best so far", (*farm.Conn).Tuning),
		s.printing("cancel", "Stop a tuning, and keep its tries", (*farm.Conn).CancelTuning),
	}
}

func (g *globals) awaitTuning(ctx context.Context, f *farm.Conn, id int64, suiteFile string) error {
	t, err := f.Tuning(ctx, id)
	switch {
	case err != nil:
		return err
	case suiteFile != "":
	// The farm does not get to name a file outside this folder.
	case filepath.IsLocal(t.SuiteFile):
		suiteFile = t.SuiteFile
	case slices.Contains(suite.BuiltinNames(), t.Suite):
		suiteFile = t.Suite
	}
	suiteFile = cmp.Or(suiteFile, defaultSuiteFile)
	if own, err := suite.Load(suiteFile); err != nil {
		return badinput.Errorf("%w; --suite names the file that was tuned", err)
	} else if own.Name != t.Suite {
		return badinput.Errorf("tuning %d is of the suite %q, not of %s; --suite names its file", id, t.Suite, suiteFile)
	}
	if t, err = f.FollowTuning(ctx, id, false, launch.TuningPrinter()); err != nil {
		return err
	}
	return launch.ConcludeTuning(g.Output, t, suiteFile)
}

func tuningTable(tunings []api.Tuning) report.Table {
	table := report.Table{Header: []string{"TUNING", "STARTED", "PROJECT", "SUITE", "COMMIT", "TRIES", "WINNERS", "STATE", "VERDICT"}}
	for _, t := range tunings {
		tries := 0
		for _, task := range t.Tasks {
			tries += task.Tries
		}
		table.Add(fmt.Sprint(t.ID), report.LocalTime(&t.CreatedAt), t.Project, t.Suite, fmt.Sprintf("%.12s", t.Commit), fmt.Sprint(tries),
			fmt.Sprintf("%d of %d", len(t.Winners), len(t.Tasks)), string(t.State), string(t.Verdict))
	}
	return table
}

func exportTunedCommand(g *globals) *cobra.Command {
	var filter suite.Filter
	var chip string
	cmd := &cobra.Command{
		Use: "export [SUITE|FILE]", Short: "Print the tuned values as a C header, or with --json as JSON", Args: cobra.MaximumNArgs(1),
		Example: "  kfarm tune export kfarm.yaml --case square/product --chip H100 > tuned.h\n  kfarm tune export --json",
		RunE: func(_ *cobra.Command, args []string) error {
			entries, err := tunedEntries(suiteFileOf(args), filter, chip)
			if err != nil {
				return badinput.Mark(err)
			}
			header, err := report.TunedHeader(entries)
			if err != nil && !g.JSON {
				return badinput.Mark(err)
			}
			return g.Print(map[string]any{"tuned": entries}, header)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&filter.Cases, "case", nil, "only names that match this glob, in which * crosses / (repeatable)")
	flags.StringSliceVar(&filter.Variants, "variant", nil, "only these variants")
	flags.StringSliceVar(&filter.Backends, "backend", nil, "only these back ends")
	flags.StringSliceVar(&filter.DTypes, "dtype", nil, "only these data types")
	flags.StringVar(&chip, "chip", "", "only chips whose name contains this")
	return cmd
}

func tunedEntries(suiteFile string, filter suite.Filter, chip string) ([]suite.Tuned, error) {
	parsed, err := suite.Load(suiteFile)
	if err != nil {
		return nil, err
	}
	for _, unused := range parsed.Unused {
		console.Warnf("%s", unused)
	}
	selection, err := parsed.Select(filter)
	entries := slices.DeleteFunc(selection.InUse(), func(t suite.Tuned) bool { return !strings.Contains(strings.ToLower(t.Chip), strings.ToLower(chip)) })
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf(`%s has no entry for those jobs and chips; "kfarm tune" writes them`, suite.TunedPath(suiteFile))
	}
	return entries, err
}
