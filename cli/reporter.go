package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/report"
)

// reportFlags say where a run's outcome goes, besides the terminal.
type reportFlags struct {
	targets reportTargets
	github  githubFlags
	// leg tells this job from others that CI's variables name alike.
	leg string
}

func (r *reportFlags) addFileFlag(flags *pflag.FlagSet) {
	flags.Var(&r.targets, "report", "write a report to a file, or print it in place of the table: "+reportFormatNames()+" (repeatable)")
}

func (r *reportFlags) addFlags(flags *pflag.FlagSet) {
	r.addFileFlag(flags)
	r.github.addFlags(flags)
	flags.StringVar(&r.leg, "ci-name", "", "tells this job's run, status and comment from those of other legs of a matrix")
}

// reporter delivers one run's outcome.
type reporter struct {
	g       *globals
	targets reportTargets
	github  *githubReporter
	// farmURL is empty if there is no farm that others could open.
	farmURL string
}

// open checks the flags. The farm is nil for bench, and scope says which part of its suite the run is.
func (r *reportFlags) open(g *globals, f *farm, scope string) (*reporter, error) {
	if err := r.targets.check(g.json); err != nil {
		return nil, err
	}
	github, err := r.github.open(scope, r.leg)
	to := &reporter{g: g, targets: r.targets, github: github}
	if f != nil && f.lease == nil {
		to.farmURL = f.URL.Scheme + "://" + f.URL.Host
	}
	return to, err
}

func (r *reporter) document(run api.Run, o outcome) report.Document {
	d := report.Document{Run: run, Verdict: o.Verdict, Notes: o.Notes, Results: o.Results, Comparisons: o.Comparisons, Strict: r.g.strict}
	if r.farmURL != "" {
		d.URL = fmt.Sprint(r.farmURL, "/runs/", run.ID)
	}
	return d
}

// await shows a run's progress, reports it and returns its verdict.
func (r *reporter) await(ctx context.Context, f *farm, run api.Run, cancelOnInterrupt bool) error {
	follower, err := r.follow(ctx, f, run, cancelOnInterrupt)
	if err != nil {
		return err
	}
	return r.finish(ctx, follower.Run, outcomeOf(follower))
}

func (r *reporter) follow(ctx context.Context, f *farm, run api.Run, cancelOnInterrupt bool) (*client.Follower, error) {
	r.github.started(ctx, r.document(run, outcome{}))
	follower, err := follow(ctx, f, run.ID, cancelOnInterrupt)
	if err != nil {
		r.github.lost(ctx, r.document(run, outcome{}))
	}
	return follower, err
}

// finish returns the verdict, which no failure of a file or of GitHub changes.
func (r *reporter) finish(ctx context.Context, run api.Run, o outcome) error {
	d := r.document(run, o)
	if err := r.targets.writeFiles(o, d); err != nil {
		warnf("%v", err)
	}
	err := r.print(o, d, o.String())
	r.github.finished(ctx, d)
	if err != nil {
		return err
	}
	return r.g.verdictOf(o)
}

func (r *reporter) print(o outcome, d report.Document, table string) error {
	switch r.targets.stdout {
	case "", "table":
		return r.g.print(o, table)
	case "json":
		return printJSON(o)
	}
	text, err := reportFormats[r.targets.stdout](o, d)
	if err != nil {
		return err
	}
	return printText(text)
}
