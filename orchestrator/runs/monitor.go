package runs

import (
	"context"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/workflows"
)

const (
	monitorInterval = 2 * time.Second
	// startLimit is how long a run may wait for Temporal to accept it.
	startLimit = 5 * time.Minute
)

// Monitor keeps open runs and their workflows in step until ctx ends. Each round acts on the state
// that it finds, so several orchestrators can run it and any round may fail.
func (s *Service) Monitor(ctx context.Context) {
	// In a loop of its own, so that checking many runs does not delay it.
	var signalling sync.WaitGroup
	defer signalling.Wait()
	signalling.Go(func() { s.repeat(ctx, func() error { return s.signalStrandedLanes(ctx) }) })
	s.repeat(ctx, func() error { return s.reconcileRuns(ctx) })
}

func (s *Service) repeat(ctx context.Context, round func() error) {
	pause.Repeat(ctx, monitorInterval, round, func(err error) { s.Log.Warn("a round of monitoring failed", "error", err) })
}

// signalStrandedLanes tells lanes that their machine has gone.
func (s *Service) signalStrandedLanes(ctx context.Context) error {
	lanes, err := strandedLanes(ctx, s.DB)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	for _, id := range lanes {
		if err := ignoreNotFound(s.Temporal.SignalWorkflow(ctx, s.LaneWorkflowID(id), "", workflows.MachineGoneSignal, nil)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) reconcileRuns(ctx context.Context) error {
	open, err := List(ctx, s.DB, Page{OpenOnly: true})
	if err != nil {
		return err
	}
	for _, run := range open {
		err := s.reconcile(ctx, run)
		if err != nil && run.State == api.RunQueued && time.Since(run.CreatedAt) > startLimit {
			err = Finish(ctx, s.DB, run.ID, job.Lost, "the run could not be started: "+err.Error())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reconcile makes sure that an open run has a workflow that will end it.
func (s *Service) reconcile(ctx context.Context, run api.Run) error {
	cancelled, err := CancelRequested(ctx, s.DB, run.ID)
	if err != nil {
		return err
	}
	describeCtx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	workflow, err := s.Temporal.DescribeWorkflowExecution(describeCtx, s.RunWorkflowID(run.ID), "")
	status := workflow.GetWorkflowExecutionInfo().GetStatus()
	switch {
	case err != nil && !isNotFound(err):
		return err
	case status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING && cancelled:
		return s.cancelWorkflow(ctx, run.ID)
	case status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		return nil
	case cancelled:
		return Finish(ctx, s.DB, run.ID, job.Cancelled, "the run was cancelled")
	case err != nil:
		// It never started, or Temporal's data is gone. The database knows which jobs are left.
		return s.start(ctx, run.ID)
	default:
		// A terminated workflow cleans up nothing.
		return Finish(ctx, s.DB, run.ID, job.Lost, "the run's workflow ended early: "+strings.ToLower(status.String()))
	}
}
