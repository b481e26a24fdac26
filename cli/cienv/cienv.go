// Package cienv reads what a CI service says about the job that it is running, and finds the commit to compare with.
package cienv

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Env is one CI job. It is zero outside CI.
type Env struct {
	Provider string
	// Repository is the service's name for the repository or pipeline, such as owner/name.
	Repository string
	// RepositoryURL is its page, or where it is cloned from, and can hold credentials.
	RepositoryURL string
	// Commit is what the service checks out. For a pull request that can be a merge of Head into Target.
	Commit string
	// Head is the commit that was pushed, and Before the one that the branch was at until then.
	Head, Before string
	// Branch is empty for a tag. A fork's has its owner in front, so that it cannot pass for one of ours.
	Branch        string
	PullRequest   int
	Target        string
	DefaultBranch string
	// QueueBase is the commit that a merge queue built Commit on.
	QueueBase string
	// Pushed is false for a build that a schedule or a person started.
	Pushed bool

	// Workflow and Job name the job, and stay the same from push to push.
	Workflow, Job string
	// Step identifies this job's work in this build, and stays the same when the job is retried. Attempt does not.
	Step, Attempt string
	// Order grows with each push, and stays the same when a job is retried.
	// It counts within Counter, and starts again when that changes.
	Order   int64
	Counter string
	// URL is the page of the build.
	URL string
}

// providers each return a zero Env unless the variables are their service's.
var providers = []func(getenv func(string) string) Env{github, gitlab, buildkite}

// Detect reads this process's variables.
func Detect() Env { return Read(os.Getenv) }

// Read reads the variables that getenv gives.
func Read(getenv func(string) string) Env {
	for _, read := range providers {
		if env := read(getenv); env.Provider != "" {
			return env.outOfQueue()
		}
	}
	return Env{}
}

// queueBranch is how GitHub's merge queue names the branch of one entry, whichever service builds it.
var queueBranch = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-\d+-[0-9a-f]+$`)

// outOfQueue files all entries of a merge queue under one name, since their own branches are gone within minutes.
func (e Env) outOfQueue() Env {
	if match := queueBranch.FindStringSubmatch(e.Branch); match != nil && e.PullRequest == 0 {
		// Entries are measured side by side, so none is a push that replaces another.
		e.Target, e.Branch, e.Pushed = match[1], "queue:"+match[1], false
	}
	return e
}

// Covers reports whether commit is what the job is about: the pushed commit, or a merge of it into the target.
// A job can check out anything else, and then its branch and pull request say nothing of that.
func (e Env) Covers(ctx context.Context, commit string) bool {
	return commit != "" && (commit == e.Commit || commit == e.Head || e.mergedInto(ctx, commit) != "")
}

// mergedInto is the commit of the target that the pull request was merged into to make commit, or "" if it is no such merge.
func (e Env) mergedInto(ctx context.Context, commit string) string {
	if e.Target == "" {
		return ""
	}
	if parents := parentsOf(ctx, commit); len(parents) == 2 && parents[1] == e.Head {
		return parents[0]
	}
	return ""
}

// Line names the succession of pushes in which a newer one makes this job's work pointless. It is empty
// where every commit counts: on the default branch, whose history must have no gaps, and for tags and schedules.
func (e Env) Line() string {
	switch {
	case e.PullRequest != 0:
		return "#" + strconv.Itoa(e.PullRequest)
	case !e.Pushed, e.onDefaultBranch():
		return ""
	default:
		return e.Branch
	}
}

// BranchOf is the branch to file a commit under that the job Covers.
func (e Env) BranchOf(commit string) string {
	if e.PullRequest != 0 && commit != e.Head && e.onDefaultBranch() {
		// The merge of the default branch into another has no place in its history.
		return "merge:" + e.Branch
	}
	return e.Branch
}

func (e Env) onDefaultBranch() bool {
	return e.Branch == e.DefaultBranch || e.DefaultBranch == "" && slices.Contains(usualDefaults, e.Branch)
}

var usualDefaults = []string{"main", "master", "trunk"}

// number is 0 for what is not one, such as Buildkite's "false".
func number(text string) int {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// hash is "" for what names no commit, such as "HEAD" or the zeros before a branch's first push.
func hash(text string) string {
	if strings.Trim(text, "0") == "" || strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}

func join(parts ...string) string { return strings.Join(parts, "/") }
