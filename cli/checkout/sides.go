package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Sides name the two commits of a comparison as the user gave them. Empty ones have defaults.
type Sides struct {
	Base, Head string
	// Uncommitted takes the working tree as the head.
	Uncommitted bool
}

// LoadHead makes c the head of a comparison, with the head's own suite so that benchmarks can come and go.
// It returns the base, which is empty for a repository's first commit.
func (c *Code) LoadHead(ctx context.Context, nameOrPath string, sides Sides) (base string, err error) {
	c.SuiteFile = nameOrPath
	base, head, err := c.findCommits(ctx, &sides)
	if err != nil {
		return "", badinput.Mark(err)
	}
	var parsed *suite.Suite
	if !sides.Uncommitted {
		c.Commit = head
		parsed, err = suiteAt(ctx, head, nameOrPath)
	}
	if parsed == nil && err == nil {
		parsed, err = suite.Load(nameOrPath)
	}
	if err != nil {
		return "", badinput.Mark(err)
	}
	return base, c.useOwnKernels(ctx, parsed)
}

// findCommits also decides whether the working tree is the head.
func (c *Code) findCommits(ctx context.Context, sides *Sides) (base, head string, err error) {
	if gitinfo.Top(ctx) == "" {
		return "", "", errors.New("compare needs two commits, and this is not a git repository")
	}
	if sides.Head == "" && gitinfo.Commit(ctx) == "" {
		return "", "", errors.New(`compare needs a commit to compare with, and this branch has none yet: commit the kernel and its suite, or use "kfarm bench"`)
	}
	if head, err = cienv.Resolve(ctx, cmp.Or(sides.Head, "HEAD")); err != nil {
		return "", "", fmt.Errorf("--head: %w", err)
	}
	ci, edited := cienv.Detect(), gitinfo.Dirty(ctx) || c.newlyTuned(ctx)
	switch {
	case sides.Uncommitted || sides.Head != "" || !edited:
	case ci.Provider != "" || os.Getenv("CI") != "":
		console.Progressf("changes that are not committed are left out; --uncommitted includes them")
	default:
		console.Progressf("the head is the working tree, which has uncommitted changes; --head HEAD leaves them out")
		sides.Uncommitted = true
	}
	if sides.Base != "" {
		if base, err = cienv.Resolve(ctx, sides.Base); err != nil {
			err = fmt.Errorf("--base: %w", err)
		}
		return base, head, err
	}
	fork, err := ci.MergeBase(ctx, head, "")
	if differs := sides.Uncommitted && (edited || len(c.untracked(ctx)) > 0); err != nil || fork.Commit != head || differs {
		return fork.Commit, head, err
	}
	line, err := cienv.History(ctx, head, 2)
	if len(line) < 2 {
		return "", head, err
	}
	return line[1], head, nil
}

// BaseSuite is the suite as the base has it, or else later, which is the suite of one of the base's descendants.
func (c *Code) BaseSuite(ctx context.Context, head, base string, later *suite.Suite) (*suite.Suite, error) {
	own, err := suiteAt(ctx, base, c.SuiteFile)
	if err != nil {
		console.Progressf("the base runs a later suite, since its own cannot be read: %s", report.Printable(err.Error()))
	} else if own == nil {
		own = c.movedFrom(ctx, head, base)
	}
	own, err = withOwnRunner(ctx, cmp.Or(own, later))
	return own, badinput.Mark(err)
}

// DirOf is SuiteDir for another commit's version of the suite, which may lie elsewhere.
func (c *Code) DirOf(ctx context.Context, other *suite.Suite) (string, error) {
	moved := Code{Suite: other}
	err := moved.placeKernels(ctx)
	return moved.SuiteDir, err
}

// AddsSuite reports whether the suite file is among the head's files and not the base's.
func (c *Code) AddsSuite(ctx context.Context, head, base string) bool {
	_, inBase := gitinfo.File(ctx, base, c.SuiteFile)
	_, inHead := gitinfo.File(ctx, head, c.SuiteFile)
	if c.Commit == "" && !inHead {
		_, staged := gitinfo.File(ctx, ":0", c.SuiteFile)
		inHead = staged || slices.Contains(gitinfo.Untracked(ctx), filepath.Clean(c.SuiteFile))
	}
	return inHead && !inBase && c.movedFrom(ctx, head, base) == nil
}

// movedFrom finds the head's suite by its name among the files that have gone since the base, or returns nil.
func (c *Code) movedFrom(ctx context.Context, head, base string) *suite.Suite {
	if c.Commit == "" {
		head = ""
	}
	for _, source := range gitinfo.Deleted(ctx, base, head, "*.yaml", "*.yml") {
		if suite, err := suite.Read("the base's suite", source); err == nil && suite.Name == c.Suite.Name && c.Suite.Path != "" {
			suite.Path = filepath.Join(gitinfo.Top(ctx), source.Path)
			if tuned, err := withTunedAt(ctx, base, suite, suite.Path); err == nil {
				return tuned
			}
		}
	}
	return nil
}

// Baseline finds where a request's commit left a branch, and names the commits from there back by their hashes. A force-push can
// then neither bring in results of code that the head does not descend from, nor hide those of code that it does.
// The base is the commit to compare with. It is empty for a repository's first commit.
func Baseline(ctx context.Context, request api.RunRequest, branch string) (baseline *api.Baseline, base string, err error) {
	fork, err := cienv.Detect().MergeBase(ctx, request.Commit, branch)
	if err != nil {
		return nil, "", err
	}
	commits, err := cienv.History(ctx, fork.Commit, api.MaxBaselineCommits)
	if err != nil {
		console.Progressf("the baseline has only %d commits: %s", len(commits), report.Printable(err.Error()))
	}
	baseline = &api.Baseline{Branch: fork.Branch, Commits: commits}
	switch {
	case fork.Commit != request.Commit || request.Dirty:
		return baseline, fork.Commit, nil
	// A commit of the branch itself is held against those before it.
	case len(commits) > 1:
		baseline.Commits = commits[1:]
		return baseline, commits[1], nil
	default:
		return baseline, "", err
	}
}
