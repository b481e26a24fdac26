package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// This file keeps one rule: a result is a clean commit's only if that commit's files made it.
// CI, or a person who gives --commit, may vouch for files that git does not have, such as prebuilt programs.

// provenance is what loadForCommit has found out.
type provenance struct {
	// vouched means that a person has named the commit.
	vouched bool
	// suiteEdited means that this commit has another version of the suite than the one that runs.
	suiteEdited bool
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

// loadForCommit is load for a command that takes --commit. Unless the suite file has been edited, it is that commit's version.
func (r *runFlags) loadForCommit(ctx context.Context, nameOrPath string) (*suite.Suite, suite.Selection, error) {
	suite, selection, err := r.load(nameOrPath)
	if r.provenance.vouched = r.request.Commit != ""; err != nil || !r.provenance.vouched || gitinfo.Top(ctx) == "" {
		return suite, selection, err
	}
	commit := gitinfo.Resolve(ctx, r.request.Commit)
	// A shallow clone of a pull request's merge lacks its head, which prebuilt files do not need.
	if prebuiltInCI := len(r.files) > 0 && r.request.Commit == cienv.Detect().Head; selection.NeedsFiles() && !prebuiltInCI {
		if commit, err = cienv.Resolve(ctx, r.request.Commit); err != nil {
			return nil, selection, badInput("--commit: %s", report.Printable(err.Error()))
		}
	}
	if commit == "" {
		return suite, selection, nil
	}
	r.request.Commit = commit
	own, unreadable := suiteAt(ctx, commit, nameOrPath)
	checkedOut, _ := suiteAt(ctx, "HEAD", nameOrPath)
	switch name := report.Printable(nameOrPath); {
	case unreadable == nil && (own == nil || sameSuite(own, suite)):
	case unreadable == nil && sameSuite(checkedOut, suite):
		progressf("%s is taken as it was at %.12s", name, commit)
		if selection, err = own.Select(r.filter); err != nil {
			return nil, selection, badInput("%s at %.12s: %w", name, commit, err)
		}
		suite = own
	default:
		progressf("%s differs from that of %.12s, so the run is marked dirty", name, commit)
		r.provenance.suiteEdited = true
	}
	return suite, selection, nil
}

// sameSuite allows for the line ends that git gives a checkout.
func sameSuite(a, b *suite.Suite) bool {
	return a != nil && strings.ReplaceAll(a.Source, "\r\n", "\n") == strings.ReplaceAll(b.Source, "\r\n", "\n")
}

// packFor packs the files, and makes the request say truly which they are.
func (r *runFlags) packFor(ctx context.Context, request *api.RunRequest, suiteFile string) (*bundle.Bundle, error) {
	if !request.Dirty && request.Commit != "" && gitinfo.Top(ctx) != "" {
		if stranger := r.strangerToCommit(ctx, suiteFile); stranger != "" {
			progressf("%s is not as %.12s has it, so the run is marked dirty", report.Printable(stranger), request.Commit)
			request.Dirty = true
		}
	}
	files, err := r.pack(ctx, r.request.Commit)
	if err == nil {
		request.Bundle = files.Digest
	}
	return files, err
}

// strangerToCommit names a file or folder that would make the results, that the commit lacks, and that nobody vouches for.
func (r *runFlags) strangerToCommit(ctx context.Context, suiteFile string) string {
	for _, path := range r.files {
		if r.request.Commit != "" && gitinfo.Edited(ctx, r.request.Commit, path) {
			return path
		}
	}
	if wholeTree := len(r.files) == 0 && r.request.Commit == ""; wholeTree {
		for _, path := range r.untracked(ctx) {
			if path != filepath.Clean(suiteFile) {
				return path
			}
		}
	}
	if r.provenance.vouched || cienv.Detect().Provider != "" {
		return ""
	}
	paths := slices.Clone(r.files)
	if !slices.Contains(suite.BuiltinNames(), suiteFile) {
		paths = append(paths, suiteFile)
	}
	for _, path := range paths {
		if !gitinfo.Tracks(ctx, path) {
			return path
		}
	}
	return ""
}

// fileAsWorkersKernels is for a run that sends no files. The checkout says nothing of the kernels that the workers have.
func (r *runFlags) fileAsWorkersKernels(request *api.RunRequest) {
	if !r.provenance.vouched {
		request.Commit, request.Branch, request.Dirty, request.DefaultBranch = "", r.request.Branch, false, ""
	}
}

// commitOfJob is the commit that a CI job's status and keys are about, also where its run is filed under none.
func commitOfJob(ctx context.Context, filedUnder string) string {
	if filedUnder != "" {
		return filedUnder
	}
	return cmp.Or(gitinfo.Commit(ctx), cienv.Detect().Commit)
}

// mainLineOf is the default branch for results of the given commits. It is "" unless they are this repository's.
func mainLineOf(ctx context.Context, commits []string) string {
	ci := cienv.Detect()
	if ci.Provider == "" && len(gitinfo.Ancestry(ctx, "", 0, commits...)) == 0 {
		return ""
	}
	return ci.MainLine(ctx)
}
