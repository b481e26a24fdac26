package checkout

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/suite"
)

// withTunedAt adds the tuned values that a commit has beside a suite.
func withTunedAt(ctx context.Context, commit string, s *suite.Suite, nameOrPath string) (*suite.Suite, error) {
	path := suite.TunedPath(nameOrPath)
	file, found := gitinfo.File(ctx, commit, path)
	if !found {
		return s, nil
	}
	return s.WithTuned(fmt.Sprintf("%s at %.12s", path, commit), file)
}

// builtinAt is a built-in suite with a commit's tuned values. In a checkout of kernelfarm, those that come with the suite are the commit's too.
func builtinAt(ctx context.Context, commit, name string) (*suite.Suite, error) {
	s, err := suite.Builtin(name)
	if top := gitinfo.Top(ctx); err == nil && exists(filepath.Join(top, ownRunnerSource)) {
		s, err = withTunedAt(ctx, commit, s.Untuned(), filepath.Join(top, suite.BuiltinFolder, name))
	}
	if err != nil {
		return nil, err
	}
	return withTunedAt(ctx, commit, s, name)
}

// suiteFolder is where the suite's tuned file lies among the files that are sent.
func (c *Code) suiteFolder(ctx context.Context) (string, error) {
	dir, err := realPath(filepath.Dir(c.Suite.Path))
	if err != nil {
		return "", err
	}
	switch relative, err := filepath.Rel(gitinfo.Top(ctx), dir); {
	case err != nil || !filepath.IsLocal(relative):
		return "", fmt.Errorf("%s is outside the repository", c.Suite.Path)
	case relative == ".":
		return "", nil
	default:
		return filepath.ToSlash(relative), nil
	}
}

// newlyTuned reports whether the suite has a tuned file that is yet to be added to git.
func (c *Code) newlyTuned(ctx context.Context) bool {
	path := suite.TunedPath(c.SuiteFile)
	return exists(path) && !gitinfo.Tracks(ctx, path) && !gitinfo.Ignores(ctx, path)
}
