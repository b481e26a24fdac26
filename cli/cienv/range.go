package cienv

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
)

// Range lists the commits of git's range A..B, the oldest first, each with the branch that once stood at it: the main line,
// else B if that is a branch, else the checked-out one, else none. A given branch takes B's whole line of first parents.
func (e Env) Range(ctx context.Context, spelled, branch string, firstParent bool) ([]api.OldCommit, error) {
	fromName, toName, found := strings.Cut(spelled, "..")
	if !found || fromName == "" || strings.HasPrefix(toName, ".") {
		return nil, fmt.Errorf("%q is not a range such as v1.2..main, which has the commits after v1.2 up to main", spelled)
	}
	toName = cmp.Or(toName, "HEAD")
	from, err := Resolve(ctx, fromName)
	if err != nil {
		return nil, err
	}
	to, err := Resolve(ctx, toName)
	if err != nil {
		return nil, err
	}
	// This deepens a shallow clone, where the range would end early.
	if isShallow(ctx) {
		if _, err := CommonAncestor(ctx, from, to); err != nil {
			return nil, err
		}
	}
	args := []string{"rev-list", "--topo-order", "--reverse", to, "^" + from}
	if firstParent {
		args = append(args, "--first-parent")
	}
	listing, err := git(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	branchOf := map[string]string{}
	for _, l := range slices.Backward(e.linesTo(ctx, toName, to, branch)) {
		for sha := range strings.FieldsSeq(answer(ctx, "rev-list", "--first-parent", l.tip, "^"+from, "--")) {
			branchOf[sha] = l.branch
		}
	}
	var commits []api.OldCommit
	for sha := range strings.FieldsSeq(listing) {
		commits = append(commits, api.OldCommit{SHA: sha, Branch: branchOf[sha]})
	}
	return commits, nil
}

// line is a branch and a ref that it stands at. The ref need not exist.
type line struct{ branch, tip string }

// linesTo lists the lines that a range's commits may lie on, the one that counts first.
func (e Env) linesTo(ctx context.Context, toName, to, given string) []line {
	if given != "" {
		return []line{{given, to}}
	}
	origin, names := ownRemote(ctx), usualDefaults
	if name := e.MainLine(ctx); name != "" {
		names = []string{name}
	}
	var lines []line
	for _, name := range append(slices.Clone(names), strings.TrimPrefix(toName, string(origin)+"/")) {
		if name != "HEAD" && !strings.ContainsAny(name, "~^@:") {
			lines = append(lines, line{name, origin.tracking(name)}, line{name, "refs/heads/" + name})
		}
	}
	return append(lines, line{gitinfo.Branch(ctx), "HEAD"})
}

// BranchTip is the newest commit of a branch that this clone knows: its own, unless the remote's contains that.
func BranchTip(ctx context.Context, branch string) (string, error) {
	origin := ownRemote(ctx)
	if _, err := git(ctx, "check-ref-format", "refs/heads/"+branch); err != nil || branch == "HEAD" {
		return "", fmt.Errorf("%q cannot be the name of a branch", branch)
	}
	own, theirs := gitinfo.Resolve(ctx, "refs/heads/"+branch), gitinfo.Resolve(ctx, origin.tracking(branch))
	switch {
	case own == "" && theirs == "":
		return "", fmt.Errorf("this repository has no branch %q; give its name without the remote's, and fetch it first", branch)
	case own == "" || theirs != "" && answer(ctx, "merge-base", own, theirs) == own:
		return theirs, nil
	default:
		return own, nil
	}
}
