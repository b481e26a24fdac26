package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

type bisectFlags struct {
	runFlags
	rounds          roundFlags
	good, bad, glob string
}

func (b *bisectFlags) addFlags(flags *pflag.FlagSet) {
	b.addFlagsExcept(flags, "case", "commit", "branch", "files", "per", "skip-unavailable", "detach")
	b.rounds.addFlags(flags)
	flags.StringVar(&b.good, "good", "", "commit without the change: an earlier one, or one on another branch")
	flags.StringVar(&b.bad, "bad", "HEAD", "commit from after it")
	flags.StringVar(&b.glob, "case", "", "name of the result that changed, or a glob")
	flags.BoolVar(&b.detach, "detach", false, "print the bisection's number instead of following it")
}

func bisectCommand(g *globals) *cobra.Command {
	var flags bisectFlags
	cmd := &cobra.Command{
		Use:   "bisect [SUITE|FILE] --good A --bad B --case NAME",
		Short: "Find the commit that made a benchmark slow, fast or wrong",
		Long: `Find the commit that made a benchmark slow, fast or wrong.

The search runs on one machine of the farm, and goes on without this command.
Without a suite it takes kfarm.yaml, or else the built-in suite that has the case.`,
		Example: `  kfarm bisect --good v1.2 --bad main --case attention/BM_Attention/128
  kfarm bisect training --good 3f2a9c1 --case gpt-10m/forward --variant tuned --select name=mac-07 --detach
  kfarm bisect watch 3`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.makeBisection(cmd.Context(), args)
			if err != nil {
				return inputError{err}
			}
			history, err := flags.packHistory(cmd.Context(), request.Commits)
			if err != nil {
				return err
			}
			defer history.Close()
			request.History = history.Digest
			return g.withFarm(func(ctx context.Context, f *farm, _ []string) error {
				if err := flags.deliver(ctx, f, request.Run, history); err != nil {
					return err
				}
				f.describeCommits(ctx, request.Run.Project, shasOf(request.Commits)...)
				// Cut short, it could leave a bisection that nobody knows the number of.
				b, err := f.Bisect(context.WithoutCancel(ctx), request)
				if err != nil {
					return err
				}
				if flags.detach {
					progressf(`bisection %d started; "kfarm bisect watch %d" follows it`, b.ID, b.ID)
					return g.print(b, fmt.Sprintln(b.ID))
				}
				progressf("%s", report.BisectionTitle(b))
				return g.awaitBisection(ctx, f, b.ID)
			})(cmd, args)
		},
	}
	flags.addFlags(cmd.Flags())
	g.addStrictFlag(cmd.Flags())
	cmd.AddCommand(bisectionCommands(g)...)
	return cmd
}

// makeBisection checks all that it can before any farm is started.
func (b *bisectFlags) makeBisection(ctx context.Context, args []string) (request api.BisectionRequest, err error) {
	switch {
	case b.good == "" || b.glob == "":
		return request, errors.New("bisect needs --good, a commit from before the change, and --case, the result that changed")
	case gitinfo.Top(ctx) == "":
		return request, errors.New("bisect needs the commits, and this is not a git repository")
	}
	suite, err := b.findSuite(args)
	if err == nil {
		suite, err = withOwnRunner(ctx, suite)
	}
	if err != nil {
		return request, err
	}
	filter, err := suite.Producing(b.glob, b.filter)
	if err == nil {
		err = requireOwnFiles(suite, filter)
	}
	if err != nil {
		return request, err
	}
	if request.Run, err = b.makeRequest(ctx, suite); err != nil {
		return request, err
	}
	if err := cmp.Or(b.rounds.check(), b.rounds.apply(&request.Run)); err != nil {
		return request, err
	}
	request.Case, request.Run.Project = b.glob, cmp.Or(request.Run.Project, suite.Project)
	request.Commits, err = b.findLine(ctx)
	return request, err
}

func (b *bisectFlags) findSuite(args []string) (*suite.Suite, error) {
	if len(args) > 0 {
		return suite.Load(args[0])
	}
	var having []*suite.Suite
	var names []string
	for _, name := range suite.BuiltinNames() {
		parsed, err := suite.Builtin(name)
		if err != nil {
			return nil, err
		}
		if _, err := parsed.Producing(b.glob, b.filter); err == nil {
			having, names = append(having, parsed), append(names, name)
		}
	}
	if _, err := os.Stat(defaultSuiteFile); err == nil {
		own, err := suite.Load(defaultSuiteFile)
		if err != nil {
			return nil, err
		}
		if _, err := own.Producing(b.glob, b.filter); err == nil || len(having) == 0 {
			return own, err
		}
	}
	switch len(having) {
	case 0:
		return nil, fmt.Errorf("there is no %s here, and no built-in suite has the case %q; name the suite", defaultSuiteFile, b.glob)
	case 1:
		return having[0], nil
	default:
		return nil, fmt.Errorf("the suites %s all have the case %q; name one", strings.Join(names, ", "), b.glob)
	}
}

func (b *bisectFlags) findLine(ctx context.Context) ([]api.Revision, error) {
	good, err := cienv.Resolve(ctx, b.good)
	if err != nil {
		return nil, fmt.Errorf("--good: %w", err)
	}
	bad, err := cienv.Resolve(ctx, b.bad)
	if err != nil {
		return nil, fmt.Errorf("--bad: %w", err)
	}
	start, err := cienv.CommonAncestor(ctx, good, bad)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--good and --bad: %w", err)
	case good == bad:
		return nil, errors.New("--good and --bad are the same commit")
	case start == bad:
		return nil, fmt.Errorf("--good must come before --bad, but %.12s descends from %.12s", good, bad)
	}
	line, err := gitinfo.Line(ctx, start, bad)
	if err == nil && start != good {
		var aside []api.Revision
		aside, err = gitinfo.Line(ctx, good, good)
		line[0].MergeBase = true
		line = append(aside, line...)
	}
	switch {
	case err != nil:
		return nil, err
	case len(line) > api.MaxBisectedCommits:
		return nil, fmt.Errorf("there are %d commits from --good to --bad, past the limit of %d", len(line), api.MaxBisectedCommits)
	}
	return line, nil
}

func (b *bisectFlags) packHistory(ctx context.Context, line []api.Revision) (*bundle.Bundle, error) {
	top := gitinfo.Top(ctx)
	history, err := bundle.PackHistory(ctx, top, shasOf(line), b.assetPaths(top)...)
	if err != nil && ctx.Err() == nil {
		return nil, badInput("packing the files of all %d commits: %w", len(line), err)
	}
	return history, err
}

func shasOf(line []api.Revision) []string {
	shas := make([]string, len(line))
	for i, commit := range line {
		shas[i] = commit.SHA
	}
	return shas
}
