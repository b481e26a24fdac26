package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
)

func scheduleCommand(g *globals) *cobra.Command {
	oneSchedule := func(verb, short string, action func(context.Context, *farm, string) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Example: "  kfarm schedule " + verb + " nightly",
			Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error { return api.CheckScheduleName(args[0]) }),
			RunE: g.withFarm(func(ctx context.Context, f *farm, args []string) error { return action(ctx, f, args[0]) }),
		}
	}
	showing := func(ask func(*client.Client, context.Context, string) (api.Schedule, error)) func(context.Context, *farm, string) error {
		return func(ctx context.Context, f *farm, name string) error {
			schedule, err := ask(f.Client, ctx, name)
			if err != nil {
				return err
			}
			return g.printSchedule(f, schedule)
		}
	}
	cmd := listSchedulesCommand(g, "schedule", "Manage recurring runs")
	cmd.Aliases = []string{"schedules"}
	cmd.AddCommand(
		createScheduleCommand(g),
		listSchedulesCommand(g, "list", "List schedules"),
		oneSchedule("show", "Print a schedule, with its latest and its coming firings", showing((*client.Client).Schedule)),
		oneSchedule("pause", "Stop a schedule from firing; a run that has started goes on", showing((*client.Client).PauseSchedule)),
		oneSchedule("resume", "Let a paused schedule fire again", showing((*client.Client).ResumeSchedule)),
		oneSchedule("trigger", "Start a schedule's run now, and print its number", func(ctx context.Context, f *farm, name string) error {
			run, err := f.TriggerSchedule(ctx, name)
			if err != nil {
				return err
			}
			progressf("%s", describeRun(run))
			return g.print(run, fmt.Sprintln(run.ID))
		}),
		oneSchedule("delete", "Delete a schedule; its runs and results stay", func(ctx context.Context, f *farm, name string) error {
			schedule, err := f.DeleteSchedule(ctx, name)
			if err != nil {
				return err
			}
			return g.print(schedule, "deleted the schedule "+name+"\n")
		}),
	)
	return cmd
}

type scheduleFlags struct {
	runFlags
	schedule api.ScheduleRequest
	every    time.Duration
}

func (s *scheduleFlags) addFlags(flags *pflag.FlagSet) {
	s.addFlagsExcept(flags, "detach")
	flags.StringVar(&s.schedule.Cron, "cron", "", `when to run: minute, hour, day of the month, month and day of the week, as in "30 2 * * 1-5"`)
	flags.StringVar(&s.schedule.TimeZone, "time-zone", "", "zone of --cron, such as Europe/Berlin (default UTC)")
	flags.DurationVar(&s.every, "every", 0, "run at this interval instead, such as 6h")
	flags.BoolVar(&s.schedule.Paused, "paused", false, "fire only when triggered, until resumed")
	flags.BoolVar(&s.schedule.Replace, "replace", false, "change the schedule of this name if there is one, as when its files should be newer")
}

// makeSchedule also returns the files that its runs need, if any.
func (s *scheduleFlags) makeSchedule(ctx context.Context, name, suiteFile string) (request api.ScheduleRequest, files *bundle.Bundle, err error) {
	request = s.schedule
	request.Name, request.Every = name, job.Seconds(s.every.Seconds())
	if err := request.Check(); err != nil {
		return request, nil, inputError{err}
	}
	suite, selection, err := s.loadForCommit(ctx, suiteFile)
	if err != nil {
		return request, nil, err
	}
	if request.Run, err = s.makeRequest(ctx, suite); err != nil {
		return request, nil, err
	}
	request.Run.Project = cmp.Or(request.Run.Project, suite.Project)
	if selection.NeedsFiles() {
		files, err = s.packFor(ctx, &request.Run, suiteFile)
	} else {
		s.fileAsWorkersKernels(&request.Run)
	}
	return request, files, err
}

func createScheduleCommand(g *globals) *cobra.Command {
	var flags scheduleFlags
	cmd := &cobra.Command{
		Use:   "create NAME SUITE|FILE",
		Short: "Make a run recur",
		Long: `Make a run recur.

The suite and your files are sent now, and every run uses them as they are: the farm does not follow a branch.
A suite that needs no files measures the kernels of each machine's own worker.`,
		Example: `  kfarm schedule create nightly training --cron "30 2 * * *" --time-zone Europe/Berlin --per chip
  kfarm schedule create drift kfarm.yaml --every 6h --commit v1.2`,
		Args: cobra.ExactArgs(2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return completeSuite(cmd, args[1:], typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			request, files, err := flags.makeSchedule(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			if files != nil {
				defer files.Close()
			}
			return g.withFarm(func(ctx context.Context, f *farm, _ []string) error {
				if err := flags.deliver(ctx, f, request.Run, files); err != nil {
					return err
				}
				f.describeCommits(ctx, request.Run.Project, request.Run.Commit)
				schedule, err := f.CreateSchedule(ctx, request)
				if err != nil {
					return err
				}
				return g.printSchedule(f, schedule)
			})(cmd, args)
		},
	}
	flags.addFlags(cmd.Flags())
	return cmd
}

func listSchedulesCommand(g *globals, use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  kfarm schedule create nightly smoke --cron @daily\n  kfarm schedule list", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm, _ []string) error {
			schedules, err := f.Schedules(ctx)
			if err != nil {
				return err
			}
			table := report.Table{Header: []string{"SCHEDULE", "WHEN", "STATE", "SUITE", "CODE", "LAST FIRED", "OUTCOME"}}
			for _, s := range schedules {
				var due, outcome string
				if len(s.Firings) > 0 {
					due, outcome = localTime(&s.Firings[0].DueAt), describeFiring(s.Firings[0])
				}
				table.Add(s.Name, s.String(), scheduleState(s), s.Suite, scheduledCode(s), due, outcome)
			}
			return g.print(schedules, table.String())
		}),
	}
}

func (g *globals) printSchedule(f *farm, s api.Schedule) error {
	if f.onDemand() && !s.Paused {
		progressf(`this farm runs only while a command uses it, and fires nothing while it is down; "kfarm serve" keeps it up`)
	}
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(report.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	line("schedule %s is %s: %s on %s, %s", s.Name, scheduleState(s), s.Suite, cmp.Or(s.Select, "all machines"), s.Cadence)
	line("it measures %s", scheduledCode(s))
	const shown = 3
	for _, next := range s.Next[:min(shown, len(s.Next))] {
		line("next: %s", next.Local().Format(time.DateTime+" MST"))
	}
	if len(s.Firings) > 0 {
		table := report.Table{Header: []string{"FIRED", "OUTCOME"}}
		for _, firing := range s.Firings {
			table.Add(localTime(&firing.DueAt), describeFiring(firing))
		}
		text.WriteString("\n" + table.String())
	}
	return g.print(s, text.String())
}

func scheduleState(s api.Schedule) string {
	if s.Paused {
		return "paused"
	}
	return "active"
}

func scheduledCode(s api.Schedule) string {
	if s.Bundle == "" {
		return "each worker's own kernels"
	}
	return "the files sent at " + cmp.Or(shortCommit(api.Run{Commit: s.Commit, Dirty: s.Dirty}), "no known commit")
}

func describeFiring(f api.Firing) string {
	if f.RunID == 0 {
		return "skipped: " + f.Skipped
	}
	text := fmt.Sprintf("run %d: %s", f.RunID, cmp.Or(f.Verdict, "open"))
	if f.Triggered {
		text += " (triggered)"
	}
	return text
}
