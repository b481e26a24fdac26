package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// baseAncestors is how many are tried in place of a base that does not build.
const baseAncestors = 10

type standardsFlag struct{ acceptLoosened bool }

func (s *standardsFlag) addFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&s.acceptLoosened, "accept-loosened", false, "let the head loosen or drop the base's minimum effects, thresholds, tolerances and checks")
}

// headSide is what a base is chosen for.
type headSide struct {
	suiteFile   string
	suite       *suite.Suite
	files       *bundle.Bundle
	workingTree bool
}

// adds reports whether the suite file is among the head's files and not the base's.
func (h headSide) adds(ctx context.Context, head, base string) bool {
	_, inBase := gitinfo.File(ctx, base, h.suiteFile)
	_, inHead := gitinfo.File(ctx, head, h.suiteFile)
	if h.workingTree && !inHead {
		_, staged := gitinfo.File(ctx, ":0", h.suiteFile)
		inHead = staged || slices.Contains(gitinfo.Untracked(ctx), filepath.Clean(h.suiteFile))
	}
	return inHead && !inBase && h.movedFrom(ctx, head, base) == nil
}

// movedFrom finds the head's suite by its name among the files that have gone since the base, or returns nil.
func (h headSide) movedFrom(ctx context.Context, head, base string) *suite.Suite {
	if h.workingTree {
		head = ""
	}
	for _, source := range gitinfo.Deleted(ctx, base, head, "*.yaml", "*.yml") {
		if suite, err := suite.Read("the base's suite", source); err == nil && suite.Name == h.suite.Name && h.suite.Path != "" {
			return suite
		}
	}
	return nil
}

// baseSearch puts a commit, and then its ancestors, in a comparison's base.
type baseSearch struct {
	flags   *runFlags
	head    headSide
	request api.RunRequest
	// suite serves for a commit that has none of its own.
	suite *suite.Suite
	// tried holds the files of each base so far.
	tried []*bundle.Bundle
}

// launchAgainst is launch for a request with a comparison, whose base is the given commit or its nearest ancestor that builds.
// The base is empty if the head is a repository's first commit.
func (r *runFlags) launchAgainst(ctx context.Context, g *globals, request api.RunRequest, head headSide, base string) error {
	search := baseSearch{flags: r, head: head, request: request, suite: head.suite}
	defer func() {
		for _, files := range search.tried {
			files.Close()
		}
	}()
	request.Compare.AddsSuite = base == "" || head.adds(ctx, request.Commit, base)
	var baseFiles *bundle.Bundle
	var next sequel
	if base != "" {
		var err error
		if request, baseFiles, err = search.against(ctx, base); err != nil {
			return err
		}
		if baseFiles.Digest == head.files.Digest {
			progressf("the base and the head have the same files, so this compares identical code")
		}
		next = search.ancestorsOf(ctx, base)
	}
	f, err := g.connect(ctx)
	if err != nil {
		return err
	}
	defer f.close()
	return r.launch(ctx, g, f, request, next, head.files, baseFiles)
}

// against gives the base its own suite, so that benchmarks can come and go.
func (s *baseSearch) against(ctx context.Context, base string) (api.RunRequest, *bundle.Bundle, error) {
	request := s.request
	own, err := suiteAt(ctx, base, s.head.suiteFile)
	if err != nil {
		progressf("the base runs a later suite, since its own cannot be read: %s", report.Printable(err.Error()))
	} else if own == nil {
		own = s.head.movedFrom(ctx, request.Commit, base)
	}
	if s.suite, err = withOwnRunner(ctx, cmp.Or(own, s.suite)); err != nil {
		return request, nil, inputError{err}
	}
	files, err := s.flags.pack(ctx, base)
	if err != nil {
		return request, nil, err
	}
	s.tried = append(s.tried, files)
	request.Compare = new(*request.Compare)
	request.Compare.BaseCommit, request.Compare.BaseBundle = base, files.Digest
	if s.suite.Source != s.head.suite.Source {
		request.Compare.BaseSuiteYAML = s.suite.Source
	}
	return request, files, nil
}

// ancestorsOf follows each run whose base did not build with one against the next first parent.
func (s *baseSearch) ancestorsOf(ctx context.Context, base string) sequel {
	var line []string
	return func(ended *client.Follower) (*api.RunRequest, *bundle.Bundle) {
		if ended.Run.State != api.RunFinished || ended.Run.Verdict != job.VerdictIncomplete ||
			!slices.ContainsFunc(ended.Comparisons, func(c api.Comparison) bool { return c.BaseUnbuilt }) {
			return nil, nil
		}
		// The base may build on some machines, or for some benchmarks. An ancestor must not clear what failed there.
		if slices.ContainsFunc(ended.Comparisons, func(c api.Comparison) bool {
			return c.Change == api.Slower || c.Change == api.Incomplete && !c.BaseUnbuilt
		}) {
			progressf("no ancestor is tried, since the head already fails where the base does build")
			return nil, nil
		}
		var err error
		if line == nil {
			line, err = cienv.History(ctx, base, 1+baseAncestors)
		}
		if len(line) <= len(s.tried) {
			warnf("%v", cmp.Or(err, fmt.Errorf("neither the base nor its %d nearest ancestors build", len(s.tried)-1)))
			return nil, nil
		}
		request, files, err := s.against(ctx, line[len(s.tried)])
		if err != nil {
			warnf("%v", err)
			return nil, nil
		}
		progressf("the base %.12s does not build; trying its parent", ended.Run.BaseCommit)
		request.Compare.InsteadOf = base
		return &request, files
	}
}
