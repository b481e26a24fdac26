package cli

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/analysis/tuner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
)

type tuneFlags struct {
	run          runFlags
	machine      machineFlags
	budget       int
	time         time.Duration
	fresh, local bool
	seed         uint64
	replay       string
	priors       []string
}

func tuneCommand(g *globals) *cobra.Command {
	var t tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [SUITE|FILE]",
		Short: "Search for the fastest configuration on each chip, and write it beside the suite",
		Example: `  kfarm tune kfarm.yaml --budget 100
  kfarm tune kfarm.yaml --local --time 5m
  kfarm tune training --backend cuda --case 'gpt-10m/*' --detach
  kfarm tune --replay gemm-a100.csv --budget 50 --seed 1 --prior tried-on-h100.csv`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case t.budget < 1:
				return badinput.Errorf("--budget must be at least 1, not %d", t.budget)
			case t.replay == "" && len(t.priors) > 0:
				return badinput.Errorf("--prior goes with --replay; a tuning finds its own")
			case t.replay == "":
				return t.tune(cmd, g, suiteFileOf(args))
			case len(args) > 0:
				return badinput.Errorf("--replay takes no suite")
			}
			return t.runReplay(g)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&t.budget, "budget", api.DefaultTries, "most configurations to try for each case and chip")
	flags.DurationVar(&t.time, "time", 0, "longest search for each case and chip; without --budget, the only limit")
	flags.BoolVar(&t.fresh, "fresh", false, "ignore the tries of earlier tunings")
	flags.BoolVar(&t.local, "local", false, "tune on this machine with no services, keeping the tries in the cache")
	flags.Uint64Var(&t.seed, "seed", 0, "seed of the search and the inputs (default: a new one, or 0 with --replay)")
	flags.StringVar(&t.replay, "replay", "", "search a recorded space: a table with a column for each parameter, and time_ms")
	flags.StringArrayVar(&t.priors, "prior", nil, "with --replay, a table of the rows tried on another chip (repeatable)")
	t.run.addFlagsExcept(flags, "per", "commit", "branch", "priority", "seed", "detach")
	flags.IntVar(&t.run.request.Priority, "priority", api.LowestPriority, "from 1, the most urgent, to 5")
	flags.BoolVar(&t.run.detach, "detach", false, "print the tuning's number and leave it running")
	here := pflag.NewFlagSet("", pflag.ContinueOnError)
	t.machine.addFlags(here)
	here.VisitAll(func(flag *pflag.Flag) { flag.Usage = "with --local: " + flag.Usage })
	flags.AddFlagSet(here)
	cmd.AddCommand(tuningCommands(g)...)
	return cmd
}

func (t *tuneFlags) tune(cmd *cobra.Command, g *globals, suiteFile string) error {
	const longest = 7 * 24 * time.Hour
	ctx, code := cmd.Context(), &t.run.code
	if t.time > 0 && !cmd.Flags().Changed("budget") {
		t.budget = api.MaxTries
	}
	// The slim build has no farm of its own.
	t.local = t.local || g.server == "" && requireServers() != nil
	switch {
	case t.budget > api.MaxTries:
		return badinput.Errorf("--budget must be at most %d, not %d", api.MaxTries, t.budget)
	case t.time < 0 || t.time > longest:
		return badinput.Errorf("--time must be from 0 to %s, not %s", longest, t.time)
	case t.local && t.run.detach:
		return badinput.Errorf("--detach needs a farm")
	case !t.local && (t.machine.runner != "" || t.machine.threads != 0 || len(t.machine.options) > 0):
		console.Warnf("--runner, --threads and --option count only with --local; a farm's workers have their own")
	}
	if err := code.Load(ctx, suiteFile); err != nil {
		return err
	}
	code.OmitTuned = true
	t.run.request.Seed = int64(min(t.seed, 1<<62))
	request, err := t.run.makeRequest(ctx)
	if err != nil {
		return err
	}
	if err := tuner.CheckSuite(code.Selection); err != nil {
		return badinput.Mark(err)
	}
	request.Tune = &api.Tune{Budget: t.budget, Seconds: job.Seconds(t.time.Seconds()), Fresh: t.fresh}
	if !t.local {
		return t.run.launcher(g).Tune(ctx, request)
	}
	t.machine.sandbox.optional = true
	here, err := t.machine.open(ctx, g)
	if err != nil {
		return err
	}
	return t.run.launcher(g).TuneHere(ctx, here, request)
}
