package cienv

import (
	"cmp"
	"context"

	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
)

// MainLine is the project's default branch, from CI or else the clone. It is "" where neither says.
func (e Env) MainLine(ctx context.Context) string {
	return cmp.Or(e.DefaultBranch, ownRemote(ctx).defaultBranch(ctx))
}

// BranchHolding is the branch in whose history a commit has a place: the main line, else the checked-out
// branch, else none. A commit that a merge brought in has none, since the branch never stood at it.
func (e Env) BranchHolding(ctx context.Context, commit string) string {
	mainLines := usualDefaults
	if name := e.MainLine(ctx); name != "" {
		mainLines = []string{name}
	}
	origin := ownRemote(ctx)
	for _, name := range mainLines {
		if gitinfo.OnLine(ctx, commit, origin.tracking(name)) || gitinfo.OnLine(ctx, commit, "refs/heads/"+name) {
			return name
		}
	}
	if gitinfo.OnLine(ctx, commit, "HEAD") {
		return gitinfo.Branch(ctx)
	}
	return ""
}
