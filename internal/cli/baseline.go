package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/cienv"
	"github.com/kernelfarm/kernelfarm/internal/report"
)

// baselineFlags hold a run against stored history.
type baselineFlags struct {
	branch  string
	effects effectFlags
}

func (b *baselineFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&b.branch, "baseline", "", "fail if slower than the stored results of this `branch`, up to where this commit left it")
	b.effects.addFlags(flags)
}

// apply names the baseline's commits by their hashes. A force-push can then neither
// bring in results of code that the head does not descend from, nor hide those of code that it does.
func (b *baselineFlags) apply(ctx context.Context, request *api.RunRequest) (err error) {
	if request.MinEffects, err = b.effects.parse(); err != nil || b.branch == "" {
		return err
	}
	fork, err := cienv.Detect().MergeBase(ctx, request.Commit, b.branch)
	if err != nil {
		return badInput("--baseline: %w", err)
	}
	commits, err := cienv.History(ctx, fork.Commit, api.MaxBaselineCommits)
	if err != nil {
		progressf("the baseline has only %d commits: %s", len(commits), report.Printable(err.Error()))
	}
	// A commit of the branch itself is held against those before it.
	if len(commits) > 1 && commits[0] == request.Commit && !request.Dirty {
		commits = commits[1:]
	}
	request.Baseline = &api.Baseline{Branch: fork.Branch, Commits: commits}
	return nil
}
