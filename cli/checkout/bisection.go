package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/suite"
)

// LoadForCase loads the suite of a bisection that follows the results matching glob. Without a name or path,
// it takes kfarm.yaml, or else the built-in suite that has the case.
func (c *Code) LoadForCase(ctx context.Context, nameOrPath, glob string) error {
	if gitinfo.Top(ctx) == "" {
		return errors.New("bisect needs the commits, and this is not a git repository")
	}
	parsed, err := c.findSuite(nameOrPath, glob)
	if err == nil {
		parsed, err = withOwnRunner(ctx, parsed)
	}
	if err != nil {
		return err
	}
	if err := c.use(ctx, parsed); err != nil {
		return err
	}
	// The farm looks there for each commit's tuned values, which commands have too.
	if dir, err := c.suiteFolder(ctx); err == nil && c.loose == nil {
		c.SuiteDir = dir
	}
	filter, err := parsed.Producing(glob, c.Filter)
	if err != nil {
		return err
	}
	if c.Selection, err = parsed.Select(filter); err != nil {
		return err
	}
	return requireOwnFiles(c.Selection)
}

func (c *Code) findSuite(nameOrPath, glob string) (*suite.Suite, error) {
	if nameOrPath != "" {
		return suite.Load(nameOrPath)
	}
	var having []*suite.Suite
	var names []string
	for _, name := range suite.BuiltinNames() {
		parsed, err := suite.Builtin(name)
		if err != nil {
			return nil, err
		}
		if _, err := parsed.Producing(glob, c.Filter); err == nil {
			having, names = append(having, parsed), append(names, name)
		}
	}
	if _, err := os.Stat(suite.DefaultFile); err == nil {
		own, err := suite.Load(suite.DefaultFile)
		if err != nil {
			return nil, err
		}
		if _, err := own.Producing(glob, c.Filter); err == nil || len(having) == 0 {
			return own, err
		}
	}
	switch len(having) {
	case 0:
		return nil, fmt.Errorf("there is no %s here, and no built-in suite has the case %q; name the suite", suite.DefaultFile, glob)
	case 1:
		return having[0], nil
	default:
		return nil, fmt.Errorf("the suites %s all have the case %q; name one", strings.Join(names, ", "), glob)
	}
}

// Line lists the commits to bisect, from the good one to the bad one. If the good one is on another branch, their merge base follows it.
func Line(ctx context.Context, goodName, badName string) ([]api.Revision, error) {
	good, err := cienv.Resolve(ctx, goodName)
	if err != nil {
		return nil, fmt.Errorf("--good: %w", err)
	}
	bad, err := cienv.Resolve(ctx, badName)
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
