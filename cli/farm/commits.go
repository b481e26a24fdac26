package farm

import (
	"context"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/report"
)

// Ancestors link a commit to those that the farm knows already, across the ones that nobody measured.
const (
	ancestorsPerCommit = 250
	mostAncestors      = 20_000
)

// commitsPerRequest fit in a request whatever their subjects.
const commitsPerRequest = 2000

// DescribeCommits is RecordAncestry for a command that can do without it: the next one's ancestors make up for a failure.
func (f *Conn) DescribeCommits(ctx context.Context, project string, names ...string) {
	if err := f.RecordAncestry(ctx, project, names...); err != nil {
		console.Progressf("the farm was not told the order of commits: %s", report.Printable(err.Error()))
	}
}

// RecordAncestry tells the farm where commits of this repository belong in history, and what to show of them.
func (f *Conn) RecordAncestry(ctx context.Context, project string, names ...string) error {
	commits := gitinfo.Ancestry(ctx, "", min(ancestorsPerCommit*len(names), mostAncestors), names...)
	for batch := range slices.Chunk(commits, commitsPerRequest) {
		if _, err := f.RecordCommits(ctx, api.Ancestry{Project: project, Commits: batch, Forge: cienv.Detect().Forge(ctx)}); err != nil {
			return err
		}
	}
	return nil
}
