// Package publish sends a run's outcome where the user asked for it: to the terminal, to report files, and to
// GitHub's job summary, commit status and pull request comment. A report that cannot be delivered is a warning,
// and never changes the verdict.
package publish

import (
	"context"
	"errors"
	"fmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/report"
)

// Options say where a run's outcome goes, besides the terminal.
type Options struct {
	Targets Targets
	// GitHub lists the places there: summary, status, comment or none.
	GitHub []string
	// GitHubAuthor is the login that comments, if the token is a GitHub App's own.
	GitHubAuthor string
	// Leg tells this job from others that CI's variables name alike.
	Leg string
}

// Reporter delivers one run's outcome.
type Reporter struct {
	output  console.Output
	targets Targets
	github  *githubReporter
	// farmURL is empty if there is no farm that others could open.
	farmURL string
}

// Open checks the options before anything runs. The farm is nil for a command without one, and scope says which part of its suite the run is.
func (o Options) Open(output console.Output, f *farm.Conn, scope string) (*Reporter, error) {
	if err := o.Targets.check(output.JSON); err != nil {
		return nil, err
	}
	github, err := openGitHub(o, scope)
	r := &Reporter{output: output, targets: o.Targets, github: github}
	if f != nil {
		r.farmURL = f.SharedURL()
	}
	return r, err
}

// Snapshot writes the reports of a run that may be open, with table as its text. GitHub is not told.
func (r *Reporter) Snapshot(o report.Outcome, table string) error {
	d := r.document(*o.Run, o)
	return errors.Join(r.targets.writeFiles(o, d), r.print(o, d, table))
}

func (r *Reporter) document(run api.Run, o report.Outcome) report.Document {
	d := report.Document{Run: run, Verdict: o.Verdict, Notes: o.Notes, Results: o.Results, Comparisons: o.Comparisons, Strict: r.output.Strict}
	if r.farmURL != "" {
		d.URL = fmt.Sprint(r.farmURL, "/runs/", run.ID)
	}
	return d
}

// Follow shows a run's progress until it ends, and keeps a commit status pending meanwhile.
func (r *Reporter) Follow(ctx context.Context, f *farm.Conn, run api.Run, cancelOnInterrupt bool) (report.Outcome, error) {
	r.github.started(ctx, r.document(run, report.Outcome{}))
	o, err := f.Follow(ctx, run.ID, cancelOnInterrupt)
	if err != nil {
		r.github.lost(ctx, r.document(run, report.Outcome{}))
	}
	return o, err
}

// Finish writes all reports. It returns the verdict, which no failure of a file or of GitHub changes.
func (r *Reporter) Finish(ctx context.Context, run api.Run, o report.Outcome) error {
	d := r.document(run, o)
	if err := r.targets.writeFiles(o, d); err != nil {
		console.Warnf("%v", err)
	}
	err := r.print(o, d, o.String())
	r.github.finished(ctx, d)
	if err != nil {
		return err
	}
	return r.output.Exit(o.Verdict)
}

func (r *Reporter) print(o report.Outcome, d report.Document, table string) error {
	switch r.targets.stdout {
	case "", "table":
		return r.output.Print(o, table)
	case "json":
		return console.PrintJSON(o)
	}
	text, err := report.Writers[r.targets.stdout](o, d)
	if err != nil {
		return err
	}
	return console.PrintText(text)
}
