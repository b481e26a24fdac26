package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/cli/launch"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/suite"
)

// suiteFlags choose the code and its jobs, with or without a farm.
type suiteFlags struct {
	code    checkout.Code
	request api.RunRequest
}

func (s *suiteFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.code.Paths, "files", nil, "send this file or folder, such as a prebuilt program, instead of the repository (repeatable)")
	flags.BoolVar(&s.request.Rebuild, "rebuild", false, "build again on each machine, whatever it has cached")
	flags.StringArrayVar(&s.code.Filter.Cases, "case", nil, "only results whose name matches this glob, in which * crosses / (repeatable)")
	flags.StringSliceVar(&s.code.Filter.Variants, "variant", nil, "only these variants")
	flags.StringSliceVar(&s.code.Filter.Backends, "backend", nil, "only these back ends, which must be present (default: all that are)")
	flags.StringSliceVar(&s.code.Filter.DTypes, "dtype", nil, "only these data types")
	flags.BoolVar(&s.request.Thorough, "thorough", false, "warm up for 3 s and sample for 10 s")
	flags.Int64Var(&s.request.Seed, "seed", 0, "seed of the inputs, to repeat a result (default: a new one)")
}

// makeRequest describes the code, which must have been loaded.
func (s *suiteFlags) makeRequest(ctx context.Context) (api.RunRequest, error) {
	request := s.request
	if request.Seed < 0 || request.Seed > suite.MaxSeed {
		return request, badinput.Errorf("--seed must be from 1 to %d", suite.MaxSeed)
	}
	s.code.Describe(ctx, &request)
	return request, nil
}

// runFlags describe a run on a farm.
type runFlags struct {
	suiteFlags
	selectors           []string
	queueTimeout, grace time.Duration
	detach              bool
	keys                launch.Keys
	reports             reportFlags
}

func (r *runFlags) addFlags(flags *pflag.FlagSet) {
	r.addRequestFlags(flags)
	flags.StringVar(&r.keys.Idempotency, "idempotency-key", "", `the same request with the same key attaches to the first one's run (default in CI: one for this job and request; or "none")`)
	flags.StringVar(&r.keys.Push.Group, "push-group", "", `cancel this group's open runs of earlier pushes (default in CI: this job on this pull request or side branch; or "none")`)
	flags.Int64Var(&r.keys.Push.Order, "push-order", 0, "a number that grows with each push (default in CI: the build's)")
	r.reports.addFlags(flags)
}

// addRequestFlags leaves out the flags that only a run that this command submits has.
func (r *runFlags) addRequestFlags(flags *pflag.FlagSet) {
	r.suiteFlags.addFlags(flags)
	flags.StringSliceVar(&r.selectors, "select", nil, "only machines with these labels: k=v, k!=v, k or !k")
	flags.StringVar(&r.request.Per, "per", api.PerMachine, "run on every matching `machine`, on any one, or on one for each value of a label")
	flags.BoolVar(&r.request.SkipUnavailable, "skip-unavailable", false, "leave out offline and quarantined machines instead of ending incomplete")
	flags.StringVar(&r.code.Commit, "commit", "", "commit to file the results under, and to send if the suite runs in your files (default: from git, if it does)")
	flags.StringVar(&r.code.Branch, "branch", "", "branch to file the results under (default: from CI or git)")
	flags.StringVar(&r.request.Project, "project", "", "project to file the results under (default: the suite's)")
	flags.IntVar(&r.request.Priority, "priority", api.DefaultPriority, "from 1, the most urgent, to 5")
	flags.DurationVar(&r.queueTimeout, "queue-timeout", api.DefaultQueueTimeout, "how long a job may wait for a machine")
	flags.DurationVar(&r.grace, "grace", api.DefaultGrace, "how long to wait for a machine that has gone")
	flags.BoolVar(&r.detach, "detach", false, "print the run's number and leave it running")
}

// addFlagsExcept adds the flags that describe a run, for a command whose runs the farm starts. The rest keep their defaults.
func (r *runFlags) addFlagsExcept(flags *pflag.FlagSet, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	r.addRequestFlags(all)
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(names, flag.Name) {
			flags.AddFlag(flag)
		}
	})
}

// makeRequest checks all that it can before any farm is started.
func (r *runFlags) makeRequest(ctx context.Context) (api.RunRequest, error) {
	request, err := r.suiteFlags.makeRequest(ctx)
	if err != nil {
		return request, err
	}
	request.Select = strings.Join(r.selectors, ",")
	request.QueueTimeout, request.Grace = job.Seconds(r.queueTimeout.Seconds()), job.Seconds(r.grace.Seconds())
	switch _, err := labels.ParseSelector(request.Select); {
	case err != nil:
		return request, badinput.Mark(err)
	case request.Priority < api.HighestPriority || request.Priority > api.LowestPriority:
		return request, badinput.Errorf("--priority must be from %d to %d, not %d", api.HighestPriority, api.LowestPriority, request.Priority)
	case r.queueTimeout < time.Second || r.grace < time.Second:
		return request, badinput.Errorf("--queue-timeout and --grace must be at least 1s")
	case r.detach && r.reports.Targets.Given():
		return request, badinput.Errorf(`--detach leaves nothing to report; give --report to "kfarm runs watch"`)
	}
	return request, r.keys.Check()
}

func (r *runFlags) launcher(g *globals) launch.Launcher {
	connect := func(ctx context.Context) (*farm.Conn, error) { return g.connect(ctx) }
	return launch.Launcher{Code: &r.code, Connect: connect, Keys: r.keys, Reports: r.reports.Options, Output: g.Output, Detach: r.detach}
}
