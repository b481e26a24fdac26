package runs

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/workflows"
)

const (
	monitorInterval = 2 * time.Second
	// startLimit is how long a run may wait for Temporal to accept it.
	startLimit = 5 * time.Minute
)

// Monitor watches machines and runs until ctx ends. Each round acts on the state
// that it finds, so several orchestrators can run it and any round may fail.
func (s *Service) Monitor(ctx context.Context) {
	// Apart, so that neither many runs nor a slow Temporal delays the watch on machines.
	var watching sync.WaitGroup
	defer watching.Wait()
	var h hearing
	watching.Go(func() { s.repeat(ctx, func() error { return s.watchMachines(ctx, &h) }) })
	s.repeat(ctx, func() error { return errors.Join(s.startCanaries(ctx), s.reconcileRuns(ctx)) })
}

func (s *Service) repeat(ctx context.Context, round func() error) {
	pause.Repeat(ctx, monitorInterval, round, func(err error) { s.Log.Warn("a round of monitoring failed", "error", err) })
}

// watchMachines tells lanes that their machine has gone.
func (s *Service) watchMachines(ctx context.Context, h *hearing) error {
	now, err := s.DB.Now(ctx)
	if err != nil {
		return err
	}
	changes, err := fleet.ExpireMachines(ctx, s.DB, h.deadline(now))
	if err != nil {
		return err
	}
	for _, change := range changes {
		s.Log.Warn("a machine changed state", "machine", change.Machine, "state", change.State)
	}
	lanes, err := StrandedLanes(ctx, s.DB)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, temporalPatience)
	defer cancel()
	for _, id := range lanes {
		if err := ignoreNotFound(s.Temporal.SignalWorkflow(ctx, s.LaneWorkflowID(id), "", workflows.MachineGoneSignal, nil)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) startCanaries(ctx context.Context) error {
	machineIDs, err := fleet.TakeDueCanaries(ctx, s.DB, s.Pace.Interval)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, temporalPatience)
	defer cancel()
	for _, id := range machineIDs {
		// If the last one is still waiting for the machine, this joins it.
		options := client.StartWorkflowOptions{ID: s.Queue() + "-canary-" + id, TaskQueue: s.Queue()}
		if _, err := s.Temporal.ExecuteWorkflow(ctx, options, workflows.Canary, workflows.CanaryInput{MachineID: id}); err != nil {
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
	describeCtx, cancel := context.WithTimeout(ctx, temporalPatience)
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
