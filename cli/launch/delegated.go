package launch

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
)

// Bisect starts a bisection. Unless that is to be detached, it reports it and returns its verdict.
func (l Launcher) Bisect(ctx context.Context, request api.BisectionRequest) error {
	history, err := l.Code.PackHistory(ctx, request.Commits)
	if err != nil {
		return err
	}
	defer history.Close()
	request.History = history.Digest
	return l.upload(ctx, request.Run, history, func(f *farm.Conn) error {
		f.DescribeCommits(ctx, request.Run.Project, checkout.SHAs(request.Commits)...)
		// Cut short, it could leave a bisection that nobody knows the number of.
		b, err := f.Bisect(context.WithoutCancel(ctx), request)
		if err != nil {
			return err
		}
		if l.Detach {
			console.Progressf(`bisection %d started; "kfarm bisect watch %d" follows it`, b.ID, b.ID)
			return l.Output.Print(b, fmt.Sprintln(b.ID))
		}
		console.Progressf("%s", report.BisectionTitle(b))
		if b, err = f.FollowBisection(ctx, b.ID); err != nil {
			return err
		}
		return l.Output.Conclude(b, report.Bisection(b), b.Verdict)
	})
}

// Schedule creates a schedule with the files as they are now, and hands it to show while the farm is connected.
func (l Launcher) Schedule(ctx context.Context, request api.ScheduleRequest, show func(*farm.Conn, api.Schedule) error) error {
	files, err := l.Code.PackFor(ctx, &request.Run)
	if err != nil {
		return err
	}
	defer files.Close()
	return l.upload(ctx, request.Run, files, func(f *farm.Conn) error {
		f.DescribeCommits(ctx, request.Run.Project, request.Run.Commit)
		schedule, err := f.CreateSchedule(ctx, request)
		if err != nil {
			return err
		}
		return show(f, schedule)
	})
}

// upload connects, sends what a request needs, and then calls action.
func (l Launcher) upload(ctx context.Context, request api.RunRequest, files *bundle.Bundle, action func(*farm.Conn) error) error {
	f, err := l.Connect(ctx)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Upload(ctx, l.Code.Files, request, files); err != nil {
		return err
	}
	return action(f)
}
