package launch

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

// SelfTest compares identical code again and again. Each trial is a whole comparison, with rounds of its own.
func (l Launcher) SelfTest(ctx context.Context, request api.RunRequest, trials int) error {
	files, err := l.Code.PackFor(ctx, &request)
	if err != nil {
		return err
	}
	defer files.Close()
	return l.upload(ctx, request, files, func(f *farm.Conn) error {
		// No trial may attach to another.
		request.Attended, request.IdempotencyKey = f.OnDemand(), ""
		var rates gate.SelfTest
		for trial := range trials {
			run, err := f.Start(ctx, request)
			if err != nil {
				return err
			}
			console.Progressf("trial %d of %d is run %d", trial+1, trials, run.ID)
			ended, err := f.Follow(ctx, run.ID, true)
			if err != nil {
				return err
			}
			if ended.Verdict == job.VerdictIncorrect || ended.Verdict == job.VerdictIncomplete {
				return l.Output.Conclude(ended, ended.String(), ended.Verdict)
			}
			rates.Add(run.ID, ended.Comparisons)
			if rates.Planted.Of == 0 {
				return fmt.Errorf("no result of run %d has a time, so there is nothing to test", run.ID)
			}
		}
		return l.Output.Print(rates, report.SelfTest(rates))
	})
}
