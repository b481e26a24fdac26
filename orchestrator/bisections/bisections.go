// Package bisections runs the searches of package bisect as comparisons on one machine. Each step is an ordinary run.
// The steps so far are in Postgres and decide the next, so a search outlives its workflow and its orchestrator.
package bisections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/workflows"
)

const (
	monitorInterval = 2 * time.Second
	temporalTimeout = 5 * time.Second
)

// Service manages bisections.
type Service struct{ Runs *runs.Service }

// WorkflowID names a bisection's workflow.
func (s Service) WorkflowID(b OpenBisection) string {
	return fmt.Sprint(s.Runs.Queue(), "-bisection-", b.ID, "-", b.Key)
}

// Submit checks a request, picks its machine, stores it and starts its workflow.
func (s Service) Submit(ctx context.Context, request api.BisectionRequest) (api.Bisection, error) {
	suite, err := complete(&request)
	if err != nil {
		return api.Bisection{}, runs.Refuse(err)
	}
	// The history stands in for the bundles that will be made of it.
	sample := comparing(request, bisect.Probe{Head: len(request.Commits) - 1}, request.History, request.History)
	if err := s.Runs.Prepare(ctx, &sample); err != nil {
		return api.Bisection{}, err
	}
	machines, err := fleet.Machines(ctx, s.Runs.DB)
	if err != nil {
		return api.Bisection{}, err
	}
	plan, err := planner.Make(sample, suite, machines)
	if err != nil {
		return api.Bisection{}, runs.Refuse(err)
	}
	if len(plan.Lanes) == 0 {
		return api.Bisection{}, runs.Refuse(errors.New(strings.Join(plan.Notes, "; ")))
	}
	created, err := Create(ctx, s.Runs.DB, plan.Lanes[0].MachineID, sample.Project, sample.Suite, request)
	if err != nil {
		return api.Bisection{}, err
	}
	s.Runs.Log.Info("bisection submitted", "bisection", created.ID, "suite", sample.Suite, "commits", len(request.Commits))
	ctx = context.WithoutCancel(ctx)
	if err := s.reconcile(ctx, created); err != nil {
		s.Runs.Log.Warn("the bisection's workflow has not started yet", "bisection", created.ID, "error", err)
	}
	return s.Get(ctx, created.ID)
}

// complete settles what all of a request's runs share.
func complete(request *api.BisectionRequest) (*suite.Suite, error) {
	run := &request.Run
	if strings.ContainsFunc(request.Case, unicode.IsControl) || len(run.Filter.Cases) > 0 {
		return nil, errors.New("name the benchmark in case alone, without control characters")
	}
	parsed, err := runs.SuiteOf(*run)
	if err != nil {
		return nil, err
	}
	for i, commit := range request.Commits {
		if commit.MergeBase && (i != 1 || i == len(request.Commits)-1) {
			return nil, errors.New("only the second commit can be a merge base, and the bad one must follow it")
		}
		request.Commits[i].Subject = job.CleanReason(commit.Subject)
	}
	*run = run.Unattached()
	// Without a branch, the steps stay out of every branch's history.
	run.Suite, run.SuiteYAML, run.Branch, run.Dirty, run.Per = "", parsed.Source, "", false, api.PerAny
	// One seed for all steps, so that an answer that is wrong for some inputs stays wrong.
	run.Seed = cmp.Or(run.Seed, suite.NewSeed())
	run.Filter, err = parsed.Producing(request.Case, run.Filter)
	return parsed, err
}

// comparing is the request for the run of one probe. Both sides have the same suite, which no commit can loosen.
func comparing(b api.BisectionRequest, probe bisect.Probe, baseBundle, headBundle string) api.RunRequest {
	run, compare := b.Run, api.Compare{BaseCommit: b.Commits[probe.Base].SHA, BaseBundle: baseBundle, AcceptLoosened: true}
	if run.Compare != nil {
		compare.MaxRounds = run.Compare.MaxRounds
	}
	run.Commit, run.Bundle, run.Compare = b.Commits[probe.Head].SHA, headBundle, &compare
	return run
}

// Cancel ends a bisection at once, and stops its run. It does nothing to one that has ended.
func (s Service) Cancel(ctx context.Context, id int64) (api.Bisection, error) {
	if err := s.stop(ctx, id, bisection.Cancelled, ""); err != nil {
		return api.Bisection{}, err
	}
	return s.Get(ctx, id)
}

// stop ends a bisection before its search has. The run's cancellation is stored with it, and passed on by the runs' monitor.
func (s Service) stop(ctx context.Context, id int64, outcome bisection.Outcome, reason string) error {
	b, err := Find(ctx, s.Runs.DB, id)
	if err != nil {
		return err
	}
	conclusion := b.Line().Interrupt(readSteps(b), outcome, job.CleanReason(reason))
	return Finish(ctx, s.Runs.DB, id, conclusion)
}

func readSteps(b Bisection) (steps []bisect.Step) {
	for _, step := range b.Steps {
		if step.Finding != "" {
			steps = append(steps, step.Step)
		}
	}
	return steps
}

// Monitor keeps a workflow behind each open bisection, until ctx ends.
func (s Service) Monitor(ctx context.Context) {
	pause.Repeat(ctx, monitorInterval, func() error {
		open, err := ListOpen(ctx, s.Runs.DB)
		for _, b := range open {
			err = errors.Join(err, s.reconcile(ctx, b))
		}
		return err
	}, func(err error) { s.Runs.Log.Warn("the bisections could not be checked", "error", err) })
}

func (s Service) reconcile(ctx context.Context, b OpenBisection) error {
	ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	workflow, err := s.Runs.Temporal.DescribeWorkflowExecution(ctx, s.WorkflowID(b), "")
	_, missing := errors.AsType[*serviceerror.NotFound](err)
	switch status := workflow.GetWorkflowExecutionInfo().GetStatus(); {
	case status == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		return s.stop(ctx, b.ID, bisection.Failed, "its workflow was terminated")
	case status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, err != nil && !missing:
		return err
	}
	// It never started, Temporal's data is gone, or the database was restored to a time before its end.
	options := client.StartWorkflowOptions{ID: s.WorkflowID(b), TaskQueue: s.Runs.Queue()}
	_, err = s.Runs.Temporal.ExecuteWorkflow(ctx, options, workflows.Bisect, workflows.BisectInput{BisectionID: b.ID})
	return err
}
