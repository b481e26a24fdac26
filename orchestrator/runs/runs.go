// Package runs takes a run from its submission to its verdict. Service checks and stores a request and keeps a workflow
// behind it, Activities does for that workflow all that touches the database, and Watcher lets clients follow along.
// The package holds the queries of runs, lanes, jobs, rounds, comparisons and logs.
package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/secrets"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Service manages runs.
type Service struct {
	DB       *db.Pool
	Content  *content.Store
	Temporal client.Client
	Log      *slog.Logger
	Pace     health.Pace
	Secrets  secrets.Vault
}

// Queue is the task queue of this farm's workflows, and the start of their IDs.
func (s *Service) Queue() string { return "kfarm-" + s.DB.FarmID }

// RunWorkflowID names a run's workflow.
func (s *Service) RunWorkflowID(runID int64) string { return fmt.Sprint(s.Queue(), "-run-", runID) }

// LaneWorkflowID names a lane's workflow.
func (s *Service) LaneWorkflowID(laneID int64) string { return fmt.Sprint(s.Queue(), "-lane-", laneID) }

// BadRequest is a run request that can never work.
type BadRequest struct{ error }

// Refuse makes err a BadRequest.
func Refuse(err error) error { return BadRequest{err} }

// temporalTimeout bounds one call to Temporal. What fails is done again by Monitor.
const temporalTimeout = 5 * time.Second

// Submit checks a request, stores the run and starts its workflow, unless the request's key already has a run.
func (s *Service) Submit(ctx context.Context, request api.RunRequest) (api.Run, error) {
	if err := checkKeys(request); err != nil {
		return api.Run{}, BadRequest{err}
	}
	request.Vouched = nil
	// This comes before the checks, which a request that was once good can fail when the fleet has changed.
	fingerprint := request.Fingerprint()
	if earlier, err := Earlier(ctx, s.DB, request, fingerprint); err != nil {
		return api.Run{}, err
	} else if earlier != nil {
		return *earlier, nil
	}
	if err := s.Prepare(ctx, &request); err != nil {
		return api.Run{}, err
	}
	run, superseded, err := Enqueue(ctx, s.DB, request, fingerprint)
	if err != nil || run.Attached {
		return run, err
	}
	s.Log.Info("run submitted", "run", run.ID, "project", run.Project, "suite", run.Suite, "commit", run.Commit)
	ctx = context.WithoutCancel(ctx)
	for _, id := range superseded {
		s.Log.Info("run superseded", "run", id, "by", run.ID)
		s.startCancelling(ctx, id)
	}
	s.Launch(ctx, run.ID)
	return run, nil
}

// Launch spares a stored run the wait for Monitor. It does nothing to one that has a workflow.
func (s *Service) Launch(ctx context.Context, runID int64) {
	if err := s.start(ctx, runID); err != nil {
		s.Log.Warn("the run's workflow has not started yet", "run", runID, "error", err)
	}
}

func checkKeys(r api.RunRequest) error {
	keys := r.IdempotencyKey + r.Attempt
	if r.Push != nil {
		keys += r.Push.Group
	}
	if strings.ContainsFunc(keys, unicode.IsControl) {
		return errors.New("the idempotency key, the attempt and the push's group must not hold control characters")
	}
	return nil
}

// Prepare checks a request and fills in its defaults. It stores nothing.
func (s *Service) Prepare(ctx context.Context, request *api.RunRequest) error {
	suite, err := complete(request)
	if err != nil {
		return BadRequest{err}
	}
	if err := s.checkFiles(ctx, *request, suite); err != nil {
		return err
	}
	machines, err := fleet.Machines(ctx, s.DB)
	if err != nil {
		return err
	}
	// The workflow makes the plan that counts. This one refuses a bad filter or an oversized run at once.
	plan, err := planner.Make(*request, suite, machines)
	if err := cmp.Or(err, checkTuning(*request, suite, machines)); err != nil {
		return BadRequest{err}
	}
	return s.checkSecrets(ctx, *request, suite, plan)
}

// SuiteOf reads a request's suite.
func SuiteOf(r api.RunRequest) (*suite.Suite, error) {
	switch {
	case (r.Suite == "") == (r.SuiteYAML == ""):
		return nil, errors.New("give either suite or suite_yaml")
	case r.Suite != "":
		return suite.Builtin(r.Suite)
	default:
		return suite.Parse("the suite", r.SuiteYAML)
	}
}

// complete fills in a request's defaults. Afterwards it has both the suite's name and its text.
func complete(r *api.RunRequest) (*suite.Suite, error) {
	parsed, err := SuiteOf(*r)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(r.Project+r.Commit+r.Branch, unicode.IsControl) {
		return nil, errors.New("project, commit and branch must not hold control characters")
	}
	if err := checkGate(*r); err != nil {
		return nil, err
	}
	r.Suite, r.SuiteYAML = parsed.Name, parsed.Source
	r.Project = cmp.Or(r.Project, parsed.Project)
	r.Seed = cmp.Or(r.Seed, suite.NewSeed())
	r.Per = cmp.Or(r.Per, api.PerMachine)
	if r.Tune != nil {
		r.Priority = cmp.Or(r.Priority, api.LowestPriority)
	}
	r.Priority = cmp.Or(r.Priority, api.DefaultPriority)
	r.QueueTimeout = cmp.Or(r.QueueTimeout, job.Seconds(api.DefaultQueueTimeout.Seconds()))
	r.Grace = cmp.Or(r.Grace, job.Seconds(api.DefaultGrace.Seconds()))
	return parsed, nil
}

func (s *Service) start(ctx context.Context, runID int64) error {
	ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	run, err := Get(ctx, s.DB, runID)
	if err != nil {
		return err
	}
	workflow := workflows.Run
	if run.Tuning {
		workflow = workflows.Tune
	}
	_, err = s.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                    s.RunWorkflowID(runID),
		TaskQueue:             s.Queue(),
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, workflow, workflows.RunInput{RunID: runID})
	return err
}

// Cancel asks a run to stop. It does nothing to one that has ended.
func (s *Service) Cancel(ctx context.Context, runID int64) (api.Run, error) {
	run, err := Get(ctx, s.DB, runID)
	if err != nil || !run.State.Open() {
		return run, err
	}
	if err := RequestCancel(ctx, s.DB, runID); err != nil {
		return run, err
	}
	s.startCancelling(ctx, runID)
	return run, nil
}

// startCancelling spares a run that has been asked to stop the wait for Monitor.
func (s *Service) startCancelling(ctx context.Context, runID int64) {
	if err := s.cancelWorkflow(ctx, runID); err != nil {
		s.Log.Warn("the run's workflow has not been cancelled yet", "run", runID, "error", err)
	}
}

// Abandon ends a run at once, without waiting to hear from its machines.
func (s *Service) Abandon(ctx context.Context, runID int64, reason string) error {
	if err := Finish(ctx, s.DB, runID, job.Cancelled, reason); err != nil {
		return err
	}
	return s.cancelWorkflow(ctx, runID)
}

func (s *Service) cancelWorkflow(ctx context.Context, runID int64) error {
	ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	return ignoreNotFound(s.Temporal.CancelWorkflow(ctx, s.RunWorkflowID(runID), ""))
}

func isNotFound(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
}

func ignoreNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}
