package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// baselineFlags hold a run against stored history.
type baselineFlags struct {
	branch    string
	effects   effectFlags
	standards standardsFlag
}

func (b *baselineFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&b.branch, "baseline", "", "fail if slower than where this commit left that `branch`; its stored results spare measuring it where they can")
	b.standards.addFlag(flags)
	b.effects.addFlags(flags)
}

// load is loadForCommit for a suite that may be held against a baseline, whose kernels must then be each commit's own.
func (b *baselineFlags) load(ctx context.Context, flags *runFlags, nameOrPath string) (*suite.Suite, suite.Selection, error) {
	suite, selection, err := flags.loadForCommit(ctx, nameOrPath)
	if err != nil || b.branch == "" {
		return suite, selection, err
	}
	if suite, err = withOwnRunner(ctx, suite); err == nil {
		err = requireOwnFiles(suite, flags.filter)
	}
	if err != nil {
		return nil, selection, badInput("--baseline: %w", err)
	}
	selection, err = suite.Select(flags.filter)
	return suite, selection, err
}

// apply names the baseline's commits by their hashes. A force-push can then neither
// bring in results of code that the head does not descend from, nor hide those of code that it does.
// It returns the fork point, which is empty for a repository's first commit.
func (b *baselineFlags) apply(ctx context.Context, request *api.RunRequest) (base string, err error) {
	if request.MinEffects, err = b.effects.parse(); err != nil || b.branch == "" {
		return "", err
	}
	fork, err := cienv.Detect().MergeBase(ctx, request.Commit, b.branch)
	if err != nil {
		return "", badInput("--baseline: %w", err)
	}
	commits, err := cienv.History(ctx, fork.Commit, api.MaxBaselineCommits)
	if err != nil {
		progressf("the baseline has only %d commits: %s", len(commits), report.Printable(err.Error()))
	}
	request.Baseline = &api.Baseline{Branch: fork.Branch, Commits: commits}
	request.Compare = &api.Compare{AcceptLoosened: b.standards.acceptLoosened}
	switch {
	case fork.Commit != request.Commit || request.Dirty:
		return fork.Commit, nil
	// A commit of the branch itself is held against those before it.
	case len(commits) > 1:
		request.Baseline.Commits = commits[1:]
		return commits[1], nil
	case err != nil:
		return "", badInput("--baseline: %w", err)
	default:
		return "", nil
	}
}
