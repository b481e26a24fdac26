package launch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// baseAncestors is how many are tried in place of a base that does not build.
const baseAncestors = 10

// Compare is Run for a request with a comparison, whose base is the given commit or its nearest ancestor that builds.
// The base is empty if the head is a repository's first commit.
func (l Launcher) Compare(ctx context.Context, request api.RunRequest, base string) error {
	files, err := l.Code.PackFor(ctx, &request)
	if err != nil {
		return err
	}
	defer files.Close()
	return l.launchAgainst(ctx, request, files, base)
}

// AgainstBaseline is Compare with the commit where the head left a branch, whose stored results spare measuring it where they can.
func (l Launcher) AgainstBaseline(ctx context.Context, request api.RunRequest, branch string) error {
	files, err := l.Code.PackFor(ctx, &request)
	if err != nil {
		return err
	}
	defer files.Close()
	var base string
	if request.Baseline, base, err = checkout.Baseline(ctx, request, branch); err != nil {
		return badinput.Errorf("--baseline: %w", err)
	}
	if len(l.Code.Paths) > 0 {
		// Prebuilt files have no counterpart at the fork point.
		request.Compare = nil
		return l.launch(ctx, request, nil, files)
	}
	return l.launchAgainst(ctx, request, files, base)
}

func (l Launcher) launchAgainst(ctx context.Context, request api.RunRequest, headFiles *bundle.Bundle, base string) error {
	request.Compare.AddsSuite = base == "" || l.Code.AddsSuite(ctx, request.Commit, base)
	if base == "" {
		return l.launch(ctx, request, nil, headFiles)
	}
	search := baseSearch{head: l.Code, request: request, suite: l.Code.Suite}
	defer func() {
		for _, files := range search.tried {
			files.Close()
		}
	}()
	request, baseFiles, err := search.against(ctx, base)
	if err != nil {
		return err
	}
	if baseFiles.Digest == headFiles.Digest {
		console.Progressf("the base and the head have the same files, so this compares identical code")
	}
	return l.launch(ctx, request, search.ancestorsOf(ctx, base), headFiles, baseFiles)
}

// baseSearch puts a commit, and then its ancestors, in a comparison's base.
type baseSearch struct {
	head    *checkout.Code
	request api.RunRequest
	// suite serves for a commit that has none of its own.
	suite *suite.Suite
	// tried holds the files of each base so far.
	tried []*bundle.Bundle
}

// against gives the base its own suite, so that benchmarks can come and go.
func (s *baseSearch) against(ctx context.Context, base string) (request api.RunRequest, files *bundle.Bundle, err error) {
	request = s.request
	if s.suite, err = s.head.BaseSuite(ctx, request.Commit, base, s.suite); err != nil {
		return request, nil, err
	}
	if files, err = s.head.Pack(ctx, base); err != nil {
		return request, nil, err
	}
	s.tried = append(s.tried, files)
	request.Compare = new(*request.Compare)
	request.Compare.BaseCommit, request.Compare.BaseBundle = base, files.Digest
	if request.Compare.BaseSuiteDir, err = s.head.DirOf(ctx, s.suite); err != nil {
		return request, nil, err
	}
	if request.Compare.BaseSuiteDir != request.SuiteDir || s.suite.Source != s.head.Suite.Source {
		request.Compare.BaseSuiteYAML = s.suite.Source
	}
	return request, files, nil
}

// ancestorsOf follows each run whose base did not build with one against the next first parent.
func (s *baseSearch) ancestorsOf(ctx context.Context, base string) followUp {
	var line []string
	return func(ended report.Outcome) (*api.RunRequest, *bundle.Bundle) {
		if ended.State != api.RunFinished || ended.Verdict != job.VerdictIncomplete ||
			!slices.ContainsFunc(ended.Comparisons, func(c api.Comparison) bool { return c.BaseUnbuilt }) {
			return nil, nil
		}
		// The base may build on some machines, or for some benchmarks. An ancestor must not clear what failed there.
		if slices.ContainsFunc(ended.Comparisons, func(c api.Comparison) bool {
			return c.Change == api.Slower || c.Change == api.Incomplete && !c.BaseUnbuilt
		}) {
			console.Progressf("no ancestor is tried, since the head already fails where the base does build")
			return nil, nil
		}
		var err error
		if line == nil {
			line, err = cienv.History(ctx, base, 1+baseAncestors)
		}
		if len(line) <= len(s.tried) {
			console.Warnf("%v", cmp.Or(err, fmt.Errorf("neither the base nor its %d nearest ancestors build", len(s.tried)-1)))
			return nil, nil
		}
		request, files, err := s.against(ctx, line[len(s.tried)])
		if err != nil {
			console.Warnf("%v", err)
			return nil, nil
		}
		console.Progressf("the base %.12s does not build; trying its parent", ended.BaseCommit)
		request.Compare.InsteadOf = base
		return &request, files
	}
}
