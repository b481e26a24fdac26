package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/report"
)

func machinesCommand(g *globals) *cobra.Command {
	cmd := listMachinesCommand(g, "machines", "List the fleet, and take machines in and out of service")
	cmd.AddCommand(
		listMachinesCommand(g, "list", "List the fleet"),
		changeMachineCommand(g, "drain", "Let a machine finish its job, and give it no more"),
		changeMachineCommand(g, "resume", "End a drain or reservation; or end a quarantine, accepting the machine's present speed"),
		changeMachineCommand(g, "retire", "Take a machine out of the farm and revoke its token; its history stays"),
		reserveCommand(g),
	)
	return cmd
}

func listMachinesCommand(g *globals, use, short string) *cobra.Command {
	var showLabels bool
	cmd := &cobra.Command{
		Use: use, Short: short, Example: "  kfarm machines list --labels\n  kfarm machines drain mac-07 --reason 'OS update'", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			fleet, err := f.Machines(ctx)
			if err != nil {
				return err
			}
			if len(fleet) == 0 {
				console.Progressf(`the farm has no machines; start one with "kfarm worker"`)
			}
			return g.Print(fleet, machineTable(fleet, showLabels))
		}),
	}
	cmd.Flags().BoolVar(&showLabels, "labels", false, "show every label")
	return cmd
}

func machineTable(fleet []api.Machine, showLabels bool) string {
	table := report.Table{Header: []string{"NAME", "STATE", "CHIP", "BACK ENDS", "SANDBOX", "RUNS", "VERSION", "LAST SEEN", "NOTE", "LABELS"}}
	for _, m := range fleet {
		notes := []string{m.Reason, m.Warning}
		if m.ReservedUntil != nil {
			notes = append(notes, "until "+report.LocalTime(m.ReservedUntil))
		}
		if m.Protocol < api.WorkerProtocol && m.State != api.Retired {
			notes = append(notes, "the worker is too old")
		}
		var pairs []string
		if showLabels {
			for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
				pairs = append(pairs, key+"="+m.Labels[key])
			}
		}
		table.Add(m.Name, string(m.State), m.Labels[labels.Chip], strings.Join(m.Backends, ","), m.Health.Sandbox, fmt.Sprint(m.OpenRuns), m.Version, report.LocalTime(m.LastSeen),
			strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), ", "), strings.Join(pairs, ","))
	}
	table.DropEmptyColumns()
	return table.String()
}

func changeMachineCommand(g *globals, verb, short string) *cobra.Command {
	var change api.MachineChange
	cmd := &cobra.Command{
		Use: verb + " MACHINE", Short: short, Example: "  kfarm machines " + verb + " mac-07",
		Args: cobra.ExactArgs(1), RunE: g.changeMachine(verb, &change),
	}
	if verb != "resume" {
		cmd.Flags().StringVar(&change.Reason, "reason", "", "why, for others to see")
	}
	return cmd
}

func (g *globals) changeMachine(verb string, change *api.MachineChange) func(*cobra.Command, []string) error {
	return g.withFarm(func(ctx context.Context, f *farm.Conn, args []string) error {
		machine, err := f.ChangeMachine(ctx, args[0], verb, *change)
		if err != nil {
			return err
		}
		return g.Print(machine, machineTable([]api.Machine{machine}, false))
	})
}

func reserveCommand(g *globals) *cobra.Command {
	var change api.MachineChange
	var until, person string
	cmd := &cobra.Command{
		Use:     "reserve MACHINE",
		Short:   "Lend a machine to a person until a stated time",
		Example: "  kfarm machines reserve mac-07 --until 2h\n  kfarm machines reserve mac-07 --until 18:00 --for profiling",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			end, err := parseEnd(until, time.Now())
			change = api.MachineChange{Until: &end, Reason: "for " + cmp.Or(person, os.Getenv("USER"), "a person")}
			return err
		},
		RunE: g.changeMachine("reserve", &change),
	}
	cmd.Flags().StringVar(&until, "until", "", "when it ends: a duration (2h), a time of day (18:00) or a date and time (2030-01-31 18:00)")
	cmd.Flags().StringVar(&person, "for", "", "who has it (default: your user name)")
	return cmd
}

// parseEnd reads a time in the future. Times without a zone are local.
func parseEnd(text string, now time.Time) (time.Time, error) {
	if length, err := time.ParseDuration(text); err == nil {
		return now.Add(length), nil
	}
	if clock, err := time.Parse("15:04", text); err == nil {
		end := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
		if !end.After(now) {
			end = end.AddDate(0, 0, 1)
		}
		return end, nil
	}
	if end, known := parseDate(text, now.Location()); known {
		return end, nil
	}
	return time.Time{}, badinput.Errorf("--until must be a duration (2h), a time of day (18:00) or a date and time (2030-01-31 18:00), not %q", text)
}

// parseDate reads only forms that cannot be mistaken, in the given zone unless they name one.
func parseDate(text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
		if date, err := time.ParseInLocation(layout, text, zone); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
