package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

func scheduleCommand(g *globals) *cobra.Command {
	oneSchedule := func(verb, short string, action func(context.Context, *farm.Conn, string) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Example: "  kfarm schedule " + verb + " nightly",
			Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error { return api.CheckScheduleName(args[0]) }),
			RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, args []string) error { return action(ctx, f, args[0]) }),
		}
	}
	showing := func(ask func(*client.Client, context.Context, string) (api.Schedule, error)) func(context.Context, *farm.Conn, string) error {
		return func(ctx context.Context, f *farm.Conn, name string) error {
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
		oneSchedule("trigger", "Start a schedule's run now, and print its number", func(ctx context.Context, f *farm.Conn, name string) error {
			run, err := f.TriggerSchedule(ctx, name)
			if err != nil {
				return err
			}
			console.Progressf("%s", report.RunTitle(run))
			return g.Print(run, fmt.Sprintln(run.ID))
		}),
		oneSchedule("delete", "Delete a schedule; its runs and results stay", func(ctx context.Context, f *farm.Conn, name string) error {
			schedule, err := f.DeleteSchedule(ctx, name)
			if err != nil {
				return err
			}
			return g.Print(schedule, "deleted the schedule "+name+"\n")
		}),
	)
	return cmd
}

type scheduleFlags struct {
	runFlags
	schedule api.ScheduleRequest
	every    time.Duration
	follow   string
}

func (s *scheduleFlags) addFlags(flags *pflag.FlagSet) {
	s.addFlagsExcept(flags, "detach")
	flags.StringVar(&s.schedule.Cron, "cron", "", `when to run: minute, hour, day of the month, month and day of the week, as in "30 2 * * 1-5"`)
	flags.StringVar(&s.schedule.TimeZone, "time-zone", "", "zone of --cron, such as Europe/Berlin (default UTC)")
	flags.DurationVar(&s.every, "every", 0, "run at this interval instead, such as 6h")
	flags.StringVar(&s.follow, "follow", "", "measure the newest commit of this `branch` that the farm has been sent")
	flags.BoolVar(&s.schedule.Paused, "paused", false, "fire only when triggered, until resumed")
	flags.BoolVar(&s.schedule.Replace, "replace", false, "change the schedule of this name if there is one, as when its files should be newer")
}

func (s *scheduleFlags) create(ctx context.Context, g *globals, name, suiteFile string) (err error) {
	request := s.schedule
	request.Name, request.Every = name, job.Seconds(s.every.Seconds())
	if err := request.Check(); err != nil {
		return badinput.Mark(err)
	}
	if request.Follow = s.follow != ""; request.Follow {
		err = badinput.Mark(s.code.LoadFollowing(ctx, suiteFile, s.follow))
	} else {
		err = s.code.Load(ctx, suiteFile)
	}
	if err != nil {
		return err
	}
	if request.Run, err = s.makeRequest(ctx); err != nil {
		return err
	}
	return s.launcher(g).Schedule(ctx, request, g.printSchedule)
}

func createScheduleCommand(g *globals) *cobra.Command {
	var flags scheduleFlags
	cmd := &cobra.Command{
		Use:   "create NAME SUITE|FILE",
		Short: "Make a run recur",
		Long: `Make a run recur.

The suite and your files are sent now, and every run uses them as they are. With --follow, each run takes
the files of the newest commit of that branch that any run has sent to the farm.
A suite that needs no files measures the kernels of each machine's own worker.`,
		Example: `  kfarm schedule create nightly training --cron "30 2 * * *" --time-zone Europe/Berlin --per chip
  kfarm schedule create drift kfarm.yaml --every 6h --commit v1.2
  kfarm schedule create long kfarm.yaml --cron @daily --thorough --follow main`,
		Args: cobra.ExactArgs(2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return completeSuite(cmd, args[1:], typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.create(cmd.Context(), g, args[0], args[1])
		},
	}
	flags.addFlags(cmd.Flags())
	return cmd
}

func listSchedulesCommand(g *globals, use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  kfarm schedule create nightly smoke --cron @daily\n  kfarm schedule list", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			schedules, err := f.Schedules(ctx)
			if err != nil {
				return err
			}
			return g.Print(schedules, report.Schedules(schedules))
		}),
	}
}

func (g *globals) printSchedule(f *farm.Conn, s api.Schedule) error {
	if f.OnDemand() && !s.Paused {
		console.Progressf(`this farm runs only while a command uses it, and fires nothing while it is down; "kfarm serve" keeps it up`)
	}
	return g.Print(s, report.Schedule(s))
}
