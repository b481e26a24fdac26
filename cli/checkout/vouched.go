package checkout

import (
	"context"
	"errors"
	"fmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/suite"
)

// LoadVouched loads a suite as it is on disk, for the farm to run on the files of other commits.
func (c *Code) LoadVouched(ctx context.Context, nameOrPath string) error {
	if gitinfo.Top(ctx) == "" {
		return errors.New("the commits are needed, and this is not a git repository")
	}
	parsed, err := suite.Load(nameOrPath)
	if err == nil {
		parsed, err = withOwnRunner(ctx, parsed)
	}
	if err == nil {
		err = c.use(ctx, parsed)
	}
	switch {
	case err != nil:
		return err
	case c.loose != nil:
		return fmt.Errorf("git ignores %s or it is outside this repository, so its kernels have no commits", c.Suite.Path)
	case !c.Selection.NeedsFiles():
		return errors.New(`every commit would run the worker's own kernels: give the suite "kernels" or a "command" of your own. Built-in operations need a checkout of kernelfarm, or a "build" and a "runner"`)
	}
	c.SuiteFile, c.vouched = nameOrPath, true
	// The farm looks there for each commit's own suite and tuned values.
	if dir, err := c.suiteFolder(ctx); err == nil {
		c.SuiteDir = dir
	}
	return nil
}

// LoadFollowing is LoadVouched for a schedule, whose first commit is the one that the branch stands at.
func (c *Code) LoadFollowing(ctx context.Context, nameOrPath, branch string) (err error) {
	if c.Commit != "" || len(c.Paths) > 0 || c.Branch != "" && c.Branch != branch {
		return errors.New("--follow takes its commits and files from the branch, so it takes no --commit, --branch or --files")
	}
	if err := c.LoadVouched(ctx, nameOrPath); err != nil {
		return err
	}
	c.Branch = branch
	c.Commit, err = cienv.BranchTip(ctx, branch)
	return err
}

// Range lists the commits to backfill, the oldest first.
func (c *Code) Range(ctx context.Context, spelled string, firstParent bool) ([]api.OldCommit, error) {
	switch commits, err := cienv.Detect().Range(ctx, spelled, c.Branch, firstParent); {
	case err != nil:
		return nil, err
	case len(commits) == 0:
		return nil, fmt.Errorf("the range %s has no commits; the older one comes first, and is left out", spelled)
	case len(commits) > api.MaxBackfilledCommits:
		return nil, fmt.Errorf("the range %s has %d commits, past the limit of %d; give it in parts", spelled, len(commits), api.MaxBackfilledCommits)
	default:
		return commits, nil
	}
}
