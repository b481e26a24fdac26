package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/suite"
)

// How a checkout of kernelfarm builds its own kernels. With -trimpath, all commits share Go's build cache.
const (
	ownRunnerSource = "cmd/kfarm-runner"
	ownRunner       = "kfarm-runner"
	ownRunnerBuild  = "CGO_ENABLED=0 go build -trimpath -buildvcs=false -o " + ownRunner + " ./" + ownRunnerSource
)

// withOwnRunner makes a suite's built-in operations run each commit's kernels instead of the worker's, in a checkout of kernelfarm.
func withOwnRunner(ctx context.Context, suite *suite.Suite) (*suite.Suite, error) {
	if _, err := os.Stat(filepath.Join(gitinfo.Top(ctx), ownRunnerSource)); err != nil {
		return suite, nil
	}
	built, err := suite.WithRunner(ownRunnerBuild, ownRunner)
	if err == nil {
		built.Path = suite.Path
	}
	return built, err
}

// UseOwnKernels makes the loaded suite run each commit's own kernels, and refuses jobs that would be the same at every commit.
func (c *Code) UseOwnKernels(ctx context.Context) error { return c.useOwnKernels(ctx, c.Suite) }

func (c *Code) useOwnKernels(ctx context.Context, parsed *suite.Suite) error {
	parsed, err := withOwnRunner(ctx, parsed)
	if err == nil {
		err = c.use(ctx, parsed)
	}
	if err == nil && c.loose != nil {
		err = fmt.Errorf("%s is not part of the git repository that the current folder is in, so its kernels have no commits", c.Suite.Path)
	}
	if err == nil {
		err = requireOwnFiles(c.Selection)
	}
	return badinput.Mark(err)
}

func requireOwnFiles(selection suite.Selection) error {
	if selection.NeedsFiles() {
		return nil
	}
	return errors.New(`both sides would run the worker's own kernels: give the suite "kernels" or a "command" of your own. Built-in operations need a checkout of kernelfarm, or a "build" and a "runner"`)
}

// suiteAt is a suite as a commit has it, with that commit's tuned values. It is nil for a file that the commit lacks.
func suiteAt(ctx context.Context, commit, nameOrPath string) (*suite.Suite, error) {
	if slices.Contains(suite.BuiltinNames(), nameOrPath) {
		return builtinAt(ctx, commit, nameOrPath)
	}
	source, found := gitinfo.File(ctx, commit, nameOrPath)
	if !found {
		return nil, nil
	}
	parsed, err := suite.Read(fmt.Sprintf("%s at %.12s", nameOrPath, commit), source)
	if err != nil {
		return nil, suite.ExplainSource(nameOrPath, err)
	}
	parsed.Path = nameOrPath
	return withTunedAt(ctx, commit, parsed, nameOrPath)
}
