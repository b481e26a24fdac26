// Package launch takes a request from the user's checkout to a verdict: it packs and uploads the files, submits the run,
// follows it and has it reported. It also holds what takes more than one run, which is trying the ancestors of a base
// that does not build and the gate's self-test, and it starts bisections and schedules, whose runs the farm submits.
package launch

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/cli/publish"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
)

// Launcher starts the runs of one command.
type Launcher struct {
	Code    *checkout.Code
	Connect func(context.Context) (*farm.Conn, error)
	Keys    Keys
	Reports publish.Options
	Output  console.Output
	// Detach prints a run's number instead of following it.
	Detach bool
}

// followUp gives the request that takes the place of a run that has ended, with the files that it adds, or else nil.
type followUp func(ended report.Outcome) (*api.RunRequest, *bundle.Bundle)

// Run packs the code and starts a run. Unless that is to be detached, it reports it and returns its verdict.
func (l Launcher) Run(ctx context.Context, request api.RunRequest) error {
	files, err := l.Code.PackFor(ctx, &request)
	if err != nil {
		return err
	}
	defer files.Close()
	return l.launch(ctx, request, nil, files)
}

// launch skips a nil bundle. If next is given, it is the last of the follow-up runs that counts.
func (l Launcher) launch(ctx context.Context, request api.RunRequest, next followUp, bundles ...*bundle.Bundle) error {
	f, err := l.Connect(ctx)
	if err != nil {
		return err
	}
	defer f.Close()
	reporter, err := l.Reports.Open(l.Output, f, publish.ScopeOf(request))
	if err != nil {
		return err
	}
	run, err := l.start(ctx, f, request, bundles...)
	if err != nil {
		return err
	}
	if l.Detach {
		console.Progressf(`run %d started; "kfarm runs watch %d" follows it`, run.ID, run.ID)
		f.PrintLink("runs", run.ID)
		return l.Output.Print(run, fmt.Sprintln(run.ID))
	}
	for {
		console.Progressf("%s", report.RunTitle(run))
		f.PrintLink("runs", run.ID)
		ended, err := reporter.Follow(ctx, f, run, true)
		if err != nil {
			return err
		}
		var again *api.RunRequest
		var files *bundle.Bundle
		if next != nil && ctx.Err() == nil {
			again, files = next(ended)
		}
		if again != nil {
			if run, err = l.start(ctx, f, *again, files); err == nil {
				continue
			}
			// The run that has ended still has its verdict.
			console.Warnf("%v", err)
		}
		localize(l.Code, ended.Results)
		return reporter.Finish(ctx, *ended.Run, ended)
	}
}

func (l Launcher) start(ctx context.Context, f *farm.Conn, request api.RunRequest, bundles ...*bundle.Bundle) (api.Run, error) {
	if err := f.Upload(ctx, l.Code.Files, request, bundles...); err != nil {
		return api.Run{}, err
	}
	request.Attended = f.OnDemand() && !l.Detach
	l.Keys.apply(ctx, &request, l.Code.Suite.Name, l.Reports.Leg)
	if compare := request.Compare; compare != nil && compare.InsteadOf != "" && request.IdempotencyKey != "" {
		// The key that the user gave belongs to the run against the first base.
		request.IdempotencyKey = fmt.Sprintf("%x", sha256.Sum256([]byte(request.IdempotencyKey+compare.BaseCommit)))
	}
	return f.Start(ctx, request)
}
