package cli

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
)

const maxTrials = 1000

// runSelfTest compares identical code again and again. Each trial is a whole comparison, with rounds of its own.
func (c *compareFlags) runSelfTest(ctx context.Context, g *globals, suiteFile string) error {
	suite, selection, err := c.load(suiteFile)
	if err != nil {
		return err
	}
	request, err := c.makeComparison(ctx, suite)
	if err != nil {
		return err
	}
	var files *bundle.Bundle
	if selection.NeedsFiles() {
		if files, err = c.packFor(ctx, &request, suiteFile); err != nil {
			return err
		}
		defer files.Close()
	} else {
		c.fileAsWorkersKernels(&request)
	}
	f, err := g.connect(ctx)
	if err != nil {
		return err
	}
	defer f.close()
	if err := c.deliver(ctx, f, request, files); err != nil {
		return err
	}
	// No trial may attach to another.
	request.Attended, request.IdempotencyKey = f.onDemand(), ""
	var rates gate.SelfTest
	for trial := range c.trials {
		run, err := f.submit(ctx, request)
		if err != nil {
			return err
		}
		progressf("trial %d of %d is run %d", trial+1, c.trials, run.ID)
		follower, err := follow(ctx, f, run.ID, true)
		if err != nil {
			return err
		}
		if verdict := follower.Run.Verdict; verdict == job.VerdictIncorrect || verdict == job.VerdictIncomplete {
			return g.printOutcome(outcomeOf(follower))
		}
		if rates.Add(run.ID, follower.Comparisons); rates.Planted.Of == 0 {
			return fmt.Errorf("no result of run %d has a time, so there is nothing to test", run.ID)
		}
	}
	return g.print(rates, report.SelfTest(rates))
}
