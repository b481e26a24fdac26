package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/github"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

// The places on GitHub that a report can go to.
const (
	ToSummary = "summary"
	toStatus  = "status"
	toComment = "comment"
	toNowhere = "none"
)

// githubTimeout bounds how long GitHub can hold up a finished job.
const githubTimeout = 5 * time.Minute

// githubReporter tells GitHub of one run. What fails is a warning.
type githubReporter struct {
	Options
	ci    cienv.Env
	scope string
	// client is nil unless a status or a comment is wanted and possible.
	client *github.Client
}

func openGitHub(options Options, scope string) (*githubReporter, error) {
	r := &githubReporter{Options: options, ci: cienv.Detect(), scope: scope}
	for _, place := range r.GitHub {
		if !slices.Contains([]string{ToSummary, toStatus, toComment, toNowhere}, place) {
			return nil, badinput.Errorf("--github takes summary, status, comment or none, not %q", place)
		}
	}
	var err error
	switch {
	case !r.wants(toStatus) && !r.wants(toComment):
	case r.ci.Provider != cienv.GitHub:
		err = errors.New("this is no job of GitHub Actions")
	default:
		r.client, err = github.New(os.Getenv("GITHUB_API_URL"), r.ci.Repository, strings.TrimSpace(cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN"))))
	}
	if err != nil {
		console.Warnf("no status or comment will be posted: %v", err)
	}
	return r, nil
}

func (r *githubReporter) wants(place string) bool { return slices.Contains(r.GitHub, place) }

// ScopeOf tells a request from the others that one job may make of one suite. It stays the same from push to push.
func ScopeOf(request api.RunRequest) string {
	gate, _ := request.Gate()
	filter := request.Filter
	return joinFilled(" ", slices.Concat([]string{string(gate), request.Select}, filter.Backends, filter.Cases, filter.Variants, filter.DTypes)...)
}

func joinFilled(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func (r *githubReporter) name(run api.Run) string {
	return "kfarm: " + joinFilled(" / ", r.ci.Workflow, r.ci.Job, joinFilled(" ", run.Suite, r.scope), r.Leg)
}

func (r *githubReporter) started(ctx context.Context, d report.Document) {
	if d.Run.State.Open() {
		ctx, cancel := context.WithTimeout(ctx, githubTimeout)
		defer cancel()
		r.setStatus(ctx, d, github.Pending, fmt.Sprintf("run %d is on the farm", d.Run.ID))
	}
}

// lost keeps a status from staying pending for ever.
func (r *githubReporter) lost(ctx context.Context, d report.Document) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), githubTimeout)
	defer cancel()
	r.setStatus(ctx, d, github.Error, fmt.Sprintf("the job lost track of run %d; retry the job", d.Run.ID))
}

func (r *githubReporter) finished(ctx context.Context, d report.Document) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), githubTimeout)
	defer cancel()
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); r.wants(ToSummary) && path != "" {
		if err := github.AddSummary(path, r.markdown(d)); err != nil {
			console.Warnf("the job summary: %v", err)
		}
	}
	if d.Run.State == api.RunCancelled && d.Run.SupersededBy != 0 {
		// The comment is the newer push's to write.
		r.setStatus(ctx, d, github.Error, fmt.Sprintf("superseded by run %d, of a newer push", d.Run.SupersededBy))
		return
	}
	r.setStatus(ctx, d, stateOf(d), d.Headline())
	if r.client == nil || !r.wants(toComment) || r.ci.PullRequest == 0 {
		return
	}
	if !r.ci.Covers(ctx, checkout.CommitOfJob(ctx, d.Run.Commit)) {
		console.Warnf("no comment is posted, since the commit that was measured is not the pull request's")
		return
	}
	comment := github.Comment{PullRequest: r.ci.PullRequest, Name: r.name(d.Run) + r.ci.Counter, Order: r.ci.Order, Author: r.GitHubAuthor, Body: r.markdown(d)}
	if err := r.client.PutComment(ctx, comment); err != nil {
		console.Warnf("the pull request's comment: %v", err)
	}
}

func (r *githubReporter) markdown(d report.Document) github.Text {
	d.Title = r.name(d.Run)
	return func(limit int) string { return report.MarkdownWithin(d, limit) }
}

func stateOf(d report.Document) github.State {
	switch {
	case d.Passed():
		return github.Success
	case d.Verdict == job.VerdictIncomplete:
		return github.Error
	default:
		return github.Failure
	}
}

func (r *githubReporter) setStatus(ctx context.Context, d report.Document, state github.State, description string) {
	commit := checkout.CommitOfJob(ctx, d.Run.Commit)
	if r.client == nil || !r.wants(toStatus) || commit == "" {
		return
	}
	if r.ci.Covers(ctx, commit) {
		// A pull request shows the statuses of its head, and not those of its merge commit.
		commit = cmp.Or(r.ci.Head, commit)
	}
	status := github.Status{Context: r.name(d.Run), State: state, Description: description, URL: cmp.Or(r.ci.URL, d.URL)}
	if err := r.client.SetStatus(ctx, commit, status); err != nil {
		console.Warnf("the commit's status: %v", err)
	}
}
