package checkout

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// This file keeps one rule: a result is a clean commit's only if that commit's files made it.
// CI, or a person who gives --commit, may vouch for files that git does not have, such as prebuilt programs.

// Code is the code that one command measures.
type Code struct {
	Files
	// Commit is the one to measure. If it is empty, the working tree is. Branch overrides what CI and git say.
	Commit, Branch string
	// SuiteFile is the path of the suite, or the name of a built-in one.
	SuiteFile string
	// Filter chooses among the suite's jobs.
	Filter suite.Filter
	// Suite and Selection are set by each method that loads the suite.
	Suite     *suite.Suite
	Selection suite.Selection

	// vouched means that a person has named the commit.
	vouched bool
	// suiteEdited means that the commit has another version of the suite than the one that runs.
	suiteEdited bool
}

// use makes a suite the one to run.
func (c *Code) use(ctx context.Context, parsed *suite.Suite) (err error) {
	c.Suite, c.Assets = parsed, parsed.All().UploadedAssets()
	c.Filter.Cases = suite.SplitCases(c.Filter.Cases, parsed.HasCase)
	if c.Selection, err = parsed.Select(c.Filter); err != nil {
		return badinput.Mark(err)
	}
	return c.placeKernels(ctx)
}

// Describe fills in what a request says of the suite, the commit and the branch.
func (c *Code) Describe(ctx context.Context, request *api.RunRequest) {
	request.Project, request.SuiteYAML, request.Filter = cmp.Or(request.Project, c.Suite.Project), c.Suite.Source, c.Filter
	// An absolute path would mean nothing to others, and can differ between the tries of a CI job.
	if filepath.IsLocal(c.Suite.Path) {
		request.SuiteFile = c.Suite.Path
	}
	request.Commit, request.Branch, request.SuiteDir = c.Commit, c.Branch, c.SuiteDir
	// The current folder's repository says nothing of files outside it.
	if c.loose != nil && !c.vouched {
		return
	}
	fileUnderCommit(ctx, request)
	request.Dirty = request.Dirty || c.suiteEdited
}

// fileUnderCommit fills in the commit that is really here, and the branch and pull request that it belongs to.
func fileUnderCommit(ctx context.Context, request *api.RunRequest) {
	ci, named := cienv.Detect(), request.Commit != ""
	if !named {
		request.Commit, request.Dirty = cmp.Or(gitinfo.Commit(ctx), ci.Commit), gitinfo.Dirty(ctx)
	}
	known, branch := gitinfo.Resolve(ctx, request.Commit), ""
	switch request.Commit = cmp.Or(known, request.Commit); {
	case ci.Covers(ctx, request.Commit):
		branch, request.PullRequest = ci.BranchOf(request.Commit), ci.PullRequest
	case known == "":
		// This repository says nothing of that commit or its project.
		return
	case !named && gitinfo.Branch(ctx) != "":
		branch = gitinfo.Branch(ctx)
	default:
		branch = ci.BranchHolding(ctx, known)
	}
	request.Branch, request.DefaultBranch = cmp.Or(request.Branch, branch), ci.MainLine(ctx)
}

// Load reads the suite. If a commit is named and the suite file has not been edited, it is that commit's version.
func (c *Code) Load(ctx context.Context, nameOrPath string) error {
	parsed, err := suite.Load(nameOrPath)
	if err != nil {
		return badinput.Mark(err)
	}
	c.SuiteFile, c.vouched = nameOrPath, c.Commit != ""
	if err := c.use(ctx, parsed); err != nil || !c.vouched || c.loose != nil || gitinfo.Top(ctx) == "" {
		return err
	}
	commit := gitinfo.Resolve(ctx, c.Commit)
	// A shallow clone of a pull request's merge lacks its head, which prebuilt files do not need.
	if prebuiltInCI := len(c.Paths) > 0 && c.Commit == cienv.Detect().Head; c.Selection.NeedsFiles() && !prebuiltInCI {
		if commit, err = cienv.Resolve(ctx, c.Commit); err != nil {
			return badinput.Errorf("--commit: %s", report.Printable(err.Error()))
		}
	}
	if commit == "" {
		return nil
	}
	c.Commit = commit
	own, unreadable := suiteAt(ctx, commit, nameOrPath)
	checkedOut, _ := suiteAt(ctx, "HEAD", nameOrPath)
	switch name := report.Printable(nameOrPath); {
	case unreadable == nil && (own == nil || sameSuite(own, parsed)):
	case unreadable == nil && sameSuite(checkedOut, parsed):
		console.Progressf("%s is taken as it was at %.12s", name, commit)
		if err := c.use(ctx, own); err != nil {
			return badinput.Errorf("%s at %.12s: %w", name, commit, err)
		}
	default:
		console.Progressf("%s differs from that of %.12s, so the run is marked dirty", name, commit)
		c.suiteEdited = true
	}
	return nil
}

// sameSuite allows for the line ends that git gives a checkout.
func sameSuite(a, b *suite.Suite) bool {
	return a != nil && strings.ReplaceAll(a.Source, "\r\n", "\n") == strings.ReplaceAll(b.Source, "\r\n", "\n")
}

// PackFor packs the files, and makes the request say truly which they are. The bundle is nil if the selected jobs need none.
func (c *Code) PackFor(ctx context.Context, request *api.RunRequest) (*bundle.Bundle, error) {
	if !c.Selection.NeedsFiles() {
		// The checkout says nothing of the kernels that the workers have.
		if !c.vouched {
			request.Commit, request.Branch, request.Dirty, request.DefaultBranch = "", c.Branch, false, ""
		}
		return nil, nil
	}
	if err := c.CheckSources(ctx); err != nil {
		return nil, err
	}
	if !request.Dirty && request.Commit != "" && c.loose == nil && gitinfo.Top(ctx) != "" {
		if path := c.uncommittedInput(ctx); path != "" {
			console.Progressf("%s is not as %.12s has it, so the run is marked dirty", report.Printable(path), request.Commit)
			request.Dirty = true
		}
	}
	files, err := c.Pack(ctx, c.Commit)
	if err == nil {
		request.Bundle, request.SomeFiles = files.Digest, len(c.Paths) > 0 || c.loose != nil
	}
	return files, err
}

// uncommittedInput names a file or folder that would make the results, that the commit lacks, and that nobody vouches for.
func (c *Code) uncommittedInput(ctx context.Context) string {
	for _, path := range c.Paths {
		if c.Commit != "" && gitinfo.Edited(ctx, c.Commit, path) {
			return path
		}
	}
	if wholeTree := len(c.Paths) == 0 && c.Commit == ""; wholeTree {
		for _, path := range c.untracked(ctx) {
			if path != filepath.Clean(c.SuiteFile) {
				return path
			}
		}
	}
	// One that git ignores is used all the same.
	if tuned := suite.TunedPath(c.SuiteFile); c.Commit == "" && exists(tuned) && !gitinfo.Tracks(ctx, tuned) {
		return tuned
	}
	if c.vouched || cienv.Detect().Provider != "" {
		return ""
	}
	paths := slices.Clone(c.Paths)
	if !slices.Contains(suite.BuiltinNames(), c.SuiteFile) {
		paths = append(paths, c.SuiteFile)
	}
	for _, path := range paths {
		if !gitinfo.Tracks(ctx, path) {
			return path
		}
	}
	return ""
}

// CommitOfJob is the commit that a CI job's status and keys are about, also where its run is filed under none.
func CommitOfJob(ctx context.Context, filedUnder string) string {
	if filedUnder != "" {
		return filedUnder
	}
	return cmp.Or(gitinfo.Commit(ctx), cienv.Detect().Commit)
}

// MainLineOf is the default branch for results of the given commits. It is "" unless they are this repository's.
func MainLineOf(ctx context.Context, commits []string) string {
	ci := cienv.Detect()
	if ci.Provider == "" && len(gitinfo.Ancestry(ctx, "", 0, commits...)) == 0 {
		return ""
	}
	return ci.MainLine(ctx)
}
