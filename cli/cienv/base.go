package cienv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
)

// firstDepth is how many commits of a shallow clone are fetched at first. Each further fetch takes eight times as many.
const firstDepth = 32

var errNoRemote = errors.New("the repository has no remote")

const fullCloneAdvice = `check out the whole history (fetch-depth: 0 on GitHub, GIT_DEPTH: 0 on GitLab, or "git fetch --unshallow")`

// Base is the commit that a change is judged against.
type Base struct {
	Commit string
	// Branch is the target that Commit was found on.
	Branch string
}

// MergeBase finds where head, a ref, left the branch target. An empty target is that of the pull request, else
// the default branch. What the clone lacks is fetched from its own remote. An error says what the user can do.
//
// For CI's merge commit, or a merge queue's, the base is the commit that was merged into, and for a push to the target itself it is
// where the branch stood before. Outside CI it is head itself if the target holds head.
func (e Env) MergeBase(ctx context.Context, head, target string) (Base, error) {
	commit := gitinfo.Resolve(ctx, head)
	if commit == "" {
		return Base{}, fmt.Errorf("%q is no commit of a git repository here", head)
	}
	origin := ownRemote(ctx)
	target = cmp.Or(strings.TrimPrefix(target, string(origin)+"/"), e.Target, e.DefaultBranch, origin.defaultBranch(ctx))
	if e.QueueBase != "" && commit == e.Commit && target == e.Target {
		return Base{e.QueueBase, target}, requireCommit(ctx, origin, e.QueueBase)
	}
	if merged := e.mergedInto(ctx, commit); merged != "" && target == e.Target {
		return Base{merged, target}, requireCommit(ctx, origin, merged)
	}
	tip, target, err := e.findTarget(ctx, origin, target)
	if err != nil {
		return Base{}, err
	}
	if e.PullRequest == 0 && e.Branch == target && e.Covers(ctx, commit) {
		before, err := e.beforePush(ctx, origin, commit)
		return Base{before, target}, err
	}
	base, err := commonAncestor(ctx, origin, commit, tip)
	if err != nil {
		return Base{}, fmt.Errorf("finding where %s left %s: %w", head, target, err)
	}
	return Base{base, target}, nil
}

// findTarget gives the newest commit of a branch and its name, which it guesses if target is empty.
func (e Env) findTarget(ctx context.Context, origin remote, target string) (tip, name string, err error) {
	names := []string{target}
	if target == "" {
		names = usualDefaults
	}
	local := func(name string) string {
		return cmp.Or(gitinfo.Resolve(ctx, origin.tracking(name)), gitinfo.Resolve(ctx, name))
	}
	// A CI runner that keeps its clone between jobs can have an old idea of the branch, so it asks the remote first.
	for _, name := range names {
		if tip := local(name); tip != "" && e.Provider == "" {
			return tip, name, nil
		}
	}
	for _, name := range names {
		err = origin.fetchBranch(ctx, name)
		if tip := local(name); tip != "" {
			return tip, name, nil
		}
	}
	if target == "" {
		return "", "", fmt.Errorf("there is no branch main, master or trunk to compare with (%w); name the base", err)
	}
	return "", "", fmt.Errorf("the clone has no branch %s, and it could not be fetched (%w); check the name, or %s", target, err, fullCloneAdvice)
}

// beforePush falls back on the parent, since a force-push can take the old commit away.
func (e Env) beforePush(ctx context.Context, origin remote, commit string) (string, error) {
	if e.Before != "" && e.Before != commit && origin.fetchCommit(ctx, e.Before) == nil {
		return e.Before, nil
	}
	parents := parentsOf(ctx, commit)
	if len(parents) == 0 {
		return "", fmt.Errorf("%.12s is the first commit, so there is none to compare it with", commit)
	}
	return parents[0], requireCommit(ctx, origin, parents[0])
}

func requireCommit(ctx context.Context, origin remote, commit string) error {
	if err := origin.fetchCommit(ctx, commit); err != nil {
		return fmt.Errorf("the clone lacks the commit %.12s, and it could not be fetched (%w); %s", commit, err, fullCloneAdvice)
	}
	return nil
}

// CommonAncestor is the merge base of two commits. A shallow clone is deepened to it.
func CommonAncestor(ctx context.Context, a, b string) (string, error) {
	return commonAncestor(ctx, ownRemote(ctx), a, b)
}

// commonAncestor believes git's answer only when no line of history above it is cut off, since a nearer one could lie there.
func commonAncestor(ctx context.Context, origin remote, a, b string) (string, error) {
	for depth := firstDepth; depth < math.MaxInt32; depth *= 8 {
		base, unsettled := answer(ctx, "merge-base", a, b), []string{a, b}
		if base != "" {
			unsettled = append(unsettled, "^"+base)
		}
		ends := cutOff(ctx, unsettled...)
		switch {
		case len(ends) == 0 && base == "":
			return "", errors.New("they have no commit in common; name the base")
		case len(ends) == 0:
			return base, nil
		}
		if err := origin.fetch(ctx, depth, ends...); err != nil {
			return "", fmt.Errorf("the clone is shallow, and could not be deepened (%w); %s", err, fullCloneAdvice)
		}
	}
	return "", errors.New("the clone is shallow, and its remote has no more history; " + fullCloneAdvice)
}

// Resolve finds the commit that a user's ref names. A branch or a whole hash that the clone lacks is fetched.
func Resolve(ctx context.Context, ref string) (string, error) {
	origin := ownRemote(ctx)
	branch := strings.TrimPrefix(ref, string(origin)+"/")
	find := func() string { return cmp.Or(gitinfo.Resolve(ctx, ref), gitinfo.Resolve(ctx, origin.tracking(branch))) }
	if commit := find(); commit != "" {
		return commit, nil
	}
	var err error
	switch start := strings.IndexAny(ref, "~^"); {
	case start > 0:
		// An ancestor, as in HEAD~1.
		var descendant string
		if descendant, err = Resolve(ctx, ref[:start]); err != nil {
			return "", err
		}
		ref = descendant + ref[start:]
		if ends := cutOff(ctx, descendant); len(ends) > 0 {
			err = origin.fetch(ctx, 8*firstDepth, ends...)
		}
	case len(hash(ref)) >= 40:
		err = origin.fetchCommit(ctx, ref)
	default:
		err = origin.fetchBranch(ctx, branch)
	}
	if commit := find(); commit != "" {
		return commit, nil
	}
	problem := fmt.Sprintf("%q is no commit of this repository", branch)
	if err != nil && !errors.Is(err, errNoRemote) {
		problem += fmt.Sprintf(", and could not be fetched (%v)", err)
	}
	if isShallow(ctx) {
		problem += "; the clone is shallow, so " + fullCloneAdvice
	}
	return "", errors.New(problem)
}

// History lists commit and its first parents, newest first and limit at most, deepening a shallow clone to that.
// If that fails, it returns those that the clone has with the error.
func History(ctx context.Context, commit string, limit int) ([]string, error) {
	list := func() []string {
		return strings.Fields(answer(ctx, "rev-list", "--first-parent", "--max-count", strconv.Itoa(limit), "--end-of-options", commit, "--"))
	}
	commits := list()
	if len(commits) == 0 || len(commits) == limit || len(parentsOf(ctx, commits[len(commits)-1])) == 0 {
		return commits, nil
	}
	if err := ownRemote(ctx).fetch(ctx, limit, commits[len(commits)-1]); err != nil {
		return commits, fmt.Errorf("the clone is shallow, and could not be deepened (%w); %s", err, fullCloneAdvice)
	}
	return list(), nil
}
