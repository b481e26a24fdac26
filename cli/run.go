package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/suite"
)

type runFlags struct {
	suiteFlags
	request             api.RunRequest
	selectors           []string
	queueTimeout, grace time.Duration
	detach              bool
	keys                keyFlags
	reports             reportFlags
	// suiteName is set by makeRequest, whose request has only the suite's text.
	suiteName  string
	provenance provenance
}

func (r *runFlags) addFlags(flags *pflag.FlagSet) {
	r.addRequestFlags(flags)
	r.keys.addFlags(flags)
	r.reports.addFlags(flags)
}

// addRequestFlags leaves out the flags that only launch acts on.
func (r *runFlags) addRequestFlags(flags *pflag.FlagSet) {
	r.suiteFlags.addFlags(flags)
	flags.StringSliceVar(&r.selectors, "select", nil, "only machines with these labels: k=v, k!=v, k or !k")
	flags.StringVar(&r.request.Per, "per", api.PerMachine, "run on every matching `machine`, on any one, or on one for each value of a label")
	flags.BoolVar(&r.request.SkipUnavailable, "skip-unavailable", false, "leave out offline and quarantined machines instead of ending incomplete")
	flags.StringVar(&r.request.Commit, "commit", "", "commit to file the results under, and to send if the suite runs in your files (default: from git, if it does)")
	flags.StringVar(&r.request.Branch, "branch", "", "branch to file the results under (default: from CI or git)")
	flags.StringVar(&r.request.Project, "project", "", "project to file the results under (default: the suite's)")
	flags.IntVar(&r.request.Priority, "priority", api.DefaultPriority, "from 1, the most urgent, to 5")
	flags.DurationVar(&r.queueTimeout, "queue-timeout", api.DefaultQueueTimeout, "how long a job may wait for a machine")
	flags.DurationVar(&r.grace, "grace", api.DefaultGrace, "how long to wait for a machine that has gone")
	flags.BoolVar(&r.detach, "detach", false, "print the run's number and leave it running")
}

// makeRequest checks all that it can before any farm is started.
func (r *runFlags) makeRequest(ctx context.Context, suite *suite.Suite) (api.RunRequest, error) {
	request := r.request
	request.Select = strings.Join(r.selectors, ",")
	_, err := labels.ParseSelector(request.Select)
	switch {
	case err != nil:
		return request, inputError{err}
	case request.Priority < api.HighestPriority || request.Priority > api.LowestPriority:
		return request, badInput("--priority must be from %d to %d, not %d", api.HighestPriority, api.LowestPriority, request.Priority)
	case r.queueTimeout < time.Second || r.grace < time.Second:
		return request, badInput("--queue-timeout and --grace must be at least 1s")
	case r.detach && r.reports.targets.given():
		return request, badInput(`--detach leaves nothing to report; give --report to "kfarm runs watch"`)
	}
	r.suiteName, request.Project = suite.Name, cmp.Or(request.Project, suite.Project)
	request.SuiteYAML, request.Filter = suite.Source, r.filter
	// An absolute path would mean nothing to others, and can differ between the tries of a CI job.
	if filepath.IsLocal(suite.Path) {
		request.SuiteFile = suite.Path
	}
	request.Seed, request.Thorough = r.settings.Seed, r.settings.Thorough
	request.Rebuild, r.assets = r.rebuild, suite.All().UploadedAssets()
	request.QueueTimeout, request.Grace = job.Seconds(r.queueTimeout.Seconds()), job.Seconds(r.grace.Seconds())
	fileUnderCommit(ctx, &request)
	request.Dirty = request.Dirty || r.provenance.suiteEdited
	return request, r.keys.check()
}

func runCommand(g *globals) *cobra.Command {
	var flags runFlags
	var baseline baselineFlags
	cmd := &cobra.Command{
		Use:   "run SUITE|FILE",
		Short: "Run a suite on the farm, store the results and wait for the verdict",
		Example: `  kfarm run smoke
  kfarm run training --select os=darwin --per chip --variant tuned
  kfarm run mine.yaml --baseline main
  kfarm run mine.yaml --detach`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			suite, selection, err := baseline.load(cmd.Context(), &flags, args[0])
			if err != nil {
				return err
			}
			request, err := flags.makeRequest(cmd.Context(), suite)
			if err != nil {
				return err
			}
			var files *bundle.Bundle
			if selection.NeedsFiles() {
				if files, err = flags.packFor(cmd.Context(), &request, args[0]); err != nil {
					return err
				}
				defer files.Close()
			} else {
				flags.fileAsWorkersKernels(&request)
			}
			base, err := baseline.apply(cmd.Context(), &request)
			switch {
			case err != nil:
				return err
			case request.Baseline != nil && len(flags.files) == 0:
				return flags.launchAgainst(cmd.Context(), g, request, headSide{args[0], suite, files, flags.request.Commit == ""}, base)
			}
			// Prebuilt files have no counterpart at the fork point.
			request.Compare = nil
			return g.withFarm(func(ctx context.Context, f *farm, _ []string) error {
				return flags.launch(ctx, g, f, request, nil, files)
			})(cmd, args)
		},
	}
	flags.addFlags(cmd.Flags())
	baseline.addFlags(cmd.Flags())
	g.addStrictFlag(cmd.Flags())
	return cmd
}
