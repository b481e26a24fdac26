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
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/worker"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// suiteFlags choose the jobs of a suite, for both run and bench.
type suiteFlags struct {
	filter   suite.Filter
	settings suite.Settings
	deliveryFlags
}

func (s *suiteFlags) addFlags(flags *pflag.FlagSet) {
	s.deliveryFlags.addFlags(flags)
	flags.StringArrayVar(&s.filter.Cases, "case", nil, "only results whose name matches this glob, in which * crosses / (repeatable)")
	flags.StringSliceVar(&s.filter.Variants, "variant", nil, "only these variants")
	flags.StringSliceVar(&s.filter.Backends, "backend", nil, "only these back ends, which must be present (default: all that are)")
	flags.StringSliceVar(&s.filter.DTypes, "dtype", nil, "only these data types")
	flags.BoolVar(&s.settings.Thorough, "thorough", false, "warm up for 3 s and sample for 10 s")
	flags.Int64Var(&s.settings.Seed, "seed", 0, "seed of the inputs, to repeat a result (default: a new one)")
}

func (s *suiteFlags) load(nameOrPath string) (*suite.Suite, suite.Selection, error) {
	if s.settings.Seed < 0 || s.settings.Seed > suite.MaxSeed {
		return nil, suite.Selection{}, badInput("--seed must be from 1 to %d", suite.MaxSeed)
	}
	parsed, err := suite.Load(nameOrPath)
	if err != nil {
		return nil, suite.Selection{}, inputError{err}
	}
	selection, err := parsed.Select(s.filter)
	if err != nil {
		return nil, suite.Selection{}, inputError{err}
	}
	return parsed, selection, nil
}

func benchCommand(g *globals) *cobra.Command {
	var parsed suiteFlags
	var machine machineFlags
	var reports reportFlags
	cmd := &cobra.Command{
		Use:   "bench SUITE|FILE",
		Short: "Run a suite on this machine, with no services and nothing stored",
		Example: `  kfarm bench smoke
  kfarm bench training --case 'gpt-10m/*' --variant tuned --thorough`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, selection, err := parsed.load(args[0])
			if err != nil {
				return err
			}
			request := api.RunRequest{Filter: parsed.filter}
			fileUnderCommit(cmd.Context(), &request)
			reporter, err := reports.open(g, nil, scopeOf(request))
			if err != nil {
				return err
			}
			machine.sandbox.optional = true
			supervisor, err := machine.supervisor(g)
			if err != nil {
				return err
			}
			devices, err := supervisor.Discover(cmd.Context())
			if err != nil {
				return err
			}
			parsed.settings.Seed = cmp.Or(parsed.settings.Seed, suite.NewSeed())
			if selection.NeedsFiles() {
				files, err := parsed.deliverTo(cmd.Context(), supervisor, loaded, selection)
				if err != nil {
					return err
				}
				defer files.Close()
				parsed.settings.Bundle, parsed.settings.Project, parsed.settings.Rebuild = files.Digest, loaded.Project, parsed.rebuild
				parsed.settings.Commit = request.Commit
			}
			expected, machineLabels := protocol.Expected(devices), worker.Labels(devices, map[string]string{labels.Name: hostName()})
			specs := selection.For(machineLabels, expected).Jobs(expected, parsed.settings)
			specs = append(specs, selection.Orphans(specs, parsed.settings)...)
			if supervisor.Secrets.Values, err = secretsFromEnvironment(specs); err != nil {
				return err
			}
			var notes []string
			if len(specs) == 0 {
				notes = append(notes, "the selected jobs need one of these back ends, and this machine has none: "+strings.Join(selection.Backends(), ", "))
			}
			results := benchAll(cmd.Context(), supervisor, specs)
			run := api.Run{Suite: loaded.Name}
			if selection.NeedsFiles() {
				run.Commit, run.Branch, run.Dirty = request.Commit, request.Branch, request.Dirty
			}
			return reporter.finish(cmd.Context(), run, outcome{Verdict: job.TallyOf(results).Verdict(len(specs)), Notes: notes, Results: results})
		},
	}
	parsed.addFlags(cmd.Flags())
	machine.addFlags(cmd.Flags())
	reports.addFlags(cmd.Flags())
	return cmd
}

func benchAll(ctx context.Context, supervisor *supervise.Supervisor, specs []job.Spec) []job.Result {
	supervisor.Waiting = func() { progressf("waiting for another measurement on this host") }
	results, cooler := []job.Result{}, worker.NewCooler(worker.DefaultCooling)
	for i, spec := range specs {
		outcome, _, _ := cooler.Measure(ctx, spec, func() (job.Result, string, error) { return benchOne(ctx, supervisor, spec), "", nil })
		outcome.Machine = hostName()
		for _, result := range outcome.Expand(spec) {
			if results = append(results, result); ctx.Err() == nil {
				progressf("%s", report.Progress(result, i+1, len(specs)))
			}
		}
	}
	return results
}

func benchOne(ctx context.Context, supervisor *supervise.Supervisor, spec job.Spec) job.Result {
	for attempt := 1; ctx.Err() == nil; attempt++ {
		result, log, err := supervisor.Run(ctx, spec)
		switch {
		case err != nil && ctx.Err() != nil:
		case err != nil:
			return job.Failure(spec, job.Lost, "%v", err)
		case result.Fault != job.FaultTransient || attempt == job.MaxAttempts:
			if result.Status != job.OK {
				printStderr(report.Log(log))
			}
			return result
		default:
			progressf("%s", report.Printable(fmt.Sprintf("%s: %s; trying again", spec.ID, result.Reason)))
			_ = pause.For(ctx, time.Duration(attempt)*time.Second) // The loop notices an interruption.
		}
	}
	return job.Failure(spec, job.Cancelled, "interrupted")
}
