package cli

import (
	"context"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/report"
)

// Ancestors link a commit to those that the farm knows already, across the ones that nobody measured.
const (
	ancestorsACommit = 250
	mostAncestors    = 20_000
)

// describeCommits tells the farm where commits of this repository belong in history.
// Failing is no reason to measure nothing: the next command's ancestors make up for it.
func (f *farm) describeCommits(ctx context.Context, project string, names ...string) {
	commits := gitinfo.Ancestry(ctx, "", min(ancestorsACommit*len(names), mostAncestors), names...)
	for batch := range slices.Chunk(commits, api.MaxCommits) {
		if _, err := f.RecordCommits(ctx, api.Ancestry{Project: project, Commits: batch}); err != nil {
			progressf("the farm was not told the order of commits: %s", report.Printable(err.Error()))
			return
		}
	}
}

// describeImportedCommits also names the main line in the requests, if the commits are this repository's.
func (f *farm) describeImportedCommits(ctx context.Context, requests []api.Import) {
	var project string
	var names []string
	for _, request := range requests {
		project = request.Project
		for _, run := range request.Runs {
			names = append(names, run.Commit)
		}
	}
	f.describeCommits(ctx, project, names...)
	mainLine := mainLineOf(ctx, names)
	for i := range requests {
		requests[i].DefaultBranch = mainLine
	}
}
