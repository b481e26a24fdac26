package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

var (
	runVerdicts = []string{"pass", "regressed", "incorrect", "incomplete", "inconclusive"}
	runStates   = []string{"queued", "running", "finished", "cancelled"}
)

type runListFlags struct {
	filter       api.RunFilter
	since, until string
}

func (r *runListFlags) addFlags(flags *pflag.FlagSet) {
	f := &r.filter
	flags.StringVar(&f.Project, "project", "", "only runs of this project")
	flags.StringVar(&f.Branch, "branch", "", "only runs on this branch")
	flags.StringVar(&f.Suite, "suite", "", "only runs of this suite")
	flags.StringSliceVar(&f.Verdicts, "verdict", nil, "only runs with these verdicts: "+strings.Join(runVerdicts, ", "))
	flags.StringSliceVar(&f.States, "state", nil, "only runs in these states: "+strings.Join(runStates, ", "))
	flags.BoolVar(&f.Open, "open", false, "only runs that have not ended")
	flags.StringVar(&r.since, "since", "", "only runs from this local date or time on, as 2030-01-31")
	flags.StringVar(&r.until, "until", "", "only runs up to the end of this local date, or before this time")
	flags.IntVar(&f.Limit, "limit", 20, "how many runs to list, at most 1000")
}

// check reads the dates, and refuses bad flags before any farm is started.
func (r *runListFlags) check() (err error) {
	f := &r.filter
	if err := checkChoices("verdict", f.Verdicts, runVerdicts); err != nil {
		return err
	}
	if err := checkChoices("state", f.States, runStates); err != nil {
		return err
	}
	if f.Since, err = localDate("since", r.since); err != nil {
		return err
	}
	if f.Until, err = localDate("until", r.until); err != nil {
		return err
	}
	if len(r.until) == len(time.DateOnly) {
		f.Until = f.Until.AddDate(0, 0, 1)
	}
	if r.until != "" && !f.Since.Before(f.Until) {
		return badinput.Errorf("--since %s is not before --until %s", r.since, r.until)
	}
	return nil
}

func checkChoices(flag string, given, known []string) error {
	for _, value := range given {
		if !slices.Contains(known, value) {
			return badinput.Errorf("--%s must be one of %s, not %q", flag, strings.Join(known, ", "), value)
		}
	}
	return nil
}

// localDate reads a flag's date, and gives the zero time for none.
func localDate(flag, text string) (time.Time, error) {
	date, known := parseDate(text, time.Local)
	if !known && text != "" {
		return date, badinput.Errorf("--%s must be like 2030-01-31 or 2030-01-31T18:00:00Z, not %q", flag, text)
	}
	return date, nil
}

func listRunsCommand(g *globals, use, short string) *cobra.Command {
	var flags runListFlags
	cmd := &cobra.Command{
		Use: use, Short: short,
		Example: "  kfarm runs list --open\n  kfarm runs list --branch main --verdict regressed,incorrect --since 2030-01-31\n  kfarm runs show 12",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return flags.check() },
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			runs, err := f.Runs(ctx, flags.filter)
			if err != nil {
				return err
			}
			table := report.Table{Header: []string{"RUN", "STARTED", "PROJECT", "SUITE", "BRANCH", "COMMIT", "STATE", "JOBS", "VERDICT"}}
			for _, run := range runs {
				table.Add(fmt.Sprint(run.ID), report.LocalTime(&run.CreatedAt), run.Project, run.Suite, run.Branch, report.RunCommit(run),
					string(run.State), fmt.Sprintf("%d/%d", run.FinishedJobs, run.PlannedJobs), string(run.Verdict))
			}
			return g.Print(runs, table.String())
		}),
	}
	flags.addFlags(cmd.Flags())
	return cmd
}
