package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// stepsInTable is how many steps of each alert a table shows by default.
const stepsInTable = 5

type changesFlags struct {
	filter api.AlertFilter
	since  string
	stdin  bool
}

func (c *changesFlags) addFlags(flags *pflag.FlagSet) {
	f := &c.filter
	flags.BoolVar(&c.stdin, "stdin", false, `find the steps in [{"name", "values"}, ...] on standard input; needs no services`)
	flags.StringVar(&f.State, "state", "current", "open, acknowledged, current (either of those), withdrawn or all")
	flags.StringVar(&f.Project, "project", "", "only alerts of this project")
	flags.StringVar(&f.Branch, "branch", "", "only alerts on this branch")
	flags.StringVar(&f.Cause, "cause", "", "only alerts whose likelier cause is code, or machine")
	flags.StringVar(&c.since, "since", "", "only alerts at commits from this date on, as 2030-01-31")
	flags.StringVar(&f.Suite, "suite", "", "only steps in this suite")
	flags.StringVar(&f.Machine, "machine", "", "only steps on this machine")
	flags.StringArrayVar(&f.Cases, "case", nil, "only steps whose result name matches this glob (repeatable)")
	flags.StringSliceVar(&f.Variants, "variant", nil, "only steps of these variants")
	flags.StringSliceVar(&f.Backends, "backend", nil, "only steps on these back ends")
	flags.StringSliceVar(&f.DTypes, "dtype", nil, "only steps of these data types")
	flags.StringArrayVar(&f.Figures, "figure", nil, "only steps in this figure, such as seconds, cycles or tflops (repeatable)")
	flags.BoolVar(&f.Slower, "slower", false, "only steps for the worse")
	flags.Float64Var(&f.LeastPct, "least-pct", 0, "only steps of at least so many percent")
	flags.IntVar(&f.Limit, "limit", 100, fmt.Sprint("how many alerts to list, at most ", api.MaxAlerts))
	flags.IntVar(&f.Offset, "offset", 0, "how many alerts to skip")
	flags.IntVar(&f.Steps, "steps", 0, fmt.Sprintf("how many steps of each alert to list (default: %d, or with --json the most, %d)", stepsInTable, api.MaxListedSteps))
}

// check refuses bad flags before any farm is started.
func (c *changesFlags) check(asJSON bool) error {
	f, dateKnown := &c.filter, true
	if c.since != "" {
		f.Since, dateKnown = parseDate(c.since, time.UTC)
	}
	switch {
	case !dateKnown:
		return badinput.Errorf("--since must be like 2030-01-31 or 2030-01-31T18:00:00Z, not %q", c.since)
	case !slices.Contains([]string{"open", "acknowledged", "current", "withdrawn", "all"}, f.State):
		return badinput.Errorf("--state must be open, acknowledged, current, withdrawn or all, not %q", f.State)
	case !slices.Contains([]api.Cause{"", api.CauseCode, api.CauseMachine}, api.Cause(f.Cause)):
		return badinput.Errorf("--cause must be code or machine, not %q", f.Cause)
	case f.Limit < 1 || f.Limit > api.MaxAlerts || f.Steps < 0 || f.Steps > api.MaxListedSteps:
		return badinput.Errorf("--limit must be from 1 to %d, and --steps from 1 to %d", api.MaxAlerts, api.MaxListedSteps)
	case f.Offset < 0 || f.LeastPct < 0 || math.IsNaN(f.LeastPct):
		return badinput.Errorf("--offset and --least-pct must be numbers from 0 up")
	case f.Steps == 0 && !asJSON:
		f.Steps = stepsInTable
	}
	return nil
}

func changesCommand(g *globals) *cobra.Command {
	var flags changesFlags
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List the steps in history, grouped by commit into alerts",
		Example: `  kfarm changes --branch main --slower
  kfarm changes show 12
  echo '[{"name": "a", "values": [5, 5, 5, 5, 5, 7, 7, 7, 7, 7]}]' | kfarm changes --stdin --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.stdin {
				return g.printStepsOf(cmd.Context(), cmd.InOrStdin())
			}
			if err := flags.check(g.JSON); err != nil {
				return err
			}
			return g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error { return g.listAlerts(ctx, f, flags.filter) })(cmd, args)
		},
	}
	flags.addFlags(cmd.Flags())

	acknowledge := changeAlertsCommand(g, "ack", "Mark alerts as seen, or add a note to those that are", (*farm.Conn).AcknowledgeAlert)
	acknowledge.Aliases = []string{"acknowledge"}
	cmd.AddCommand(showAlertCommand(g), acknowledge, changeAlertsCommand(g, "reopen", "Take acknowledgements back", (*farm.Conn).ReopenAlert))
	return cmd
}

func (g *globals) listAlerts(ctx context.Context, f *farm.Conn, filter api.AlertFilter) error {
	behind, err := f.AwaitDetection(ctx)
	if err != nil {
		return err
	}
	filter.Cases = suite.SplitCases(filter.Cases, func(glob string) bool {
		// If the farm cannot answer, the listing below says so.
		some, err := f.Alerts(ctx, api.AlertFilter{State: "all", StepFilter: api.StepFilter{Cases: []string{glob}}, Limit: 1, Steps: 1})
		return err != nil || len(some) > 0
	})
	alerts, err := f.Alerts(ctx, filter)
	switch {
	case err != nil:
		return err
	case behind:
		console.Progressf("some results have not been examined yet, so alerts may be missing")
	case len(alerts) == filter.Limit:
		console.Progressf("these are the latest %d alerts; --limit and --offset reach the others", len(alerts))
	}
	if len(alerts) == 0 {
		return g.Print(alerts, "no steps found\n")
	}
	return g.Print(alerts, report.Alerts(alerts))
}

const alertNumber = `an alert's number, as in "kfarm changes"`

func showAlertCommand(g *globals) *cobra.Command {
	var id int64
	return &cobra.Command{
		Use: "show ALERT", Short: "Print an alert's steps, its notes, its likelier cause and the command that bisects it", Example: "  kfarm changes show 12",
		Args: numberArgument(&id, alertNumber),
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			alert, err := f.Alert(ctx, id)
			if err != nil {
				return err
			}
			return g.Print(alert, report.Alert(alert))
		}),
	}
}

func changeAlertsCommand(g *globals, verb, short string, change func(*farm.Conn, context.Context, int64, string) (api.Alert, error)) *cobra.Command {
	var ids []int64
	var note string
	cmd := &cobra.Command{
		Use: verb + " ALERT...", Short: short, Example: "  kfarm changes " + verb + " 12 13",
		Args: cobra.MatchAll(cobra.MinimumNArgs(1), func(_ *cobra.Command, args []string) error {
			for _, arg := range args {
				id, err := strconv.ParseInt(arg, 10, 64)
				if err != nil {
					return fmt.Errorf("%q is not %s", arg, alertNumber)
				}
				ids = append(ids, id)
			}
			return nil
		}),
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			// A mistyped number must not leave the change half made.
			for _, id := range ids {
				if _, err := f.Alert(ctx, id); err != nil {
					return err
				}
			}
			var changed []api.Alert
			var text strings.Builder
			for _, id := range ids {
				alert, err := change(f, ctx, id, note)
				if err != nil {
					return err
				}
				changed = append(changed, alert)
				fmt.Fprintf(&text, "alert %d is %s\n", id, alert.State)
			}
			return g.Print(changed, text.String())
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "what is known about them; earlier notes are kept")
	return cmd
}
