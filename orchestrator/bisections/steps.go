package bisections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Activities implements workflows.BisectActivities.
type Activities struct {
	Bisections Service
	// Started is when this orchestrator began to receive heartbeats.
	Started time.Time
}

var _ workflows.BisectActivities = (*Activities)(nil)

// RunIsOpen reports whether a step's run has yet to end.
func (a *Activities) RunIsOpen(ctx context.Context, runID int64) (bool, error) {
	run, err := runs.Get(ctx, a.Bisections.Runs.DB, runID)
	if errors.Is(err, db.ErrNotFound) {
		// A backup from before the step has been restored.
		return false, nil
	}
	return run.State.Open(), err
}

// StopBisection ends a bisection whose workflow cannot go on.
func (a *Activities) StopBisection(ctx context.Context, id int64, outcome bisection.Outcome, reason string) error {
	return a.Bisections.stop(ctx, id, outcome, reason)
}

// AdvanceBisection reads the step that has ended, and then starts the next or stores the conclusion.
func (a *Activities) AdvanceBisection(ctx context.Context, id int64) (workflows.BisectionProgress, error) {
	s := a.Bisections
	for {
		b, err := Find(ctx, s.Runs.DB, id)
		if errors.Is(err, db.ErrNotFound) || b.Conclusion != nil {
			return workflows.BisectionProgress{Ended: true}, nil
		} else if err != nil {
			return workflows.BisectionProgress{}, err
		}
		wait, err := a.advance(ctx, b)
		if _, hopeless := errors.AsType[runs.BadRequest](err); hopeless {
			err = s.stop(ctx, id, bisection.Failed, err.Error())
		}
		if err != nil || wait != nil {
			return *cmp.Or(wait, new(workflows.BisectionProgress)), err
		}
	}
}

// advance makes one change to an open bisection, or else says what it waits for.
func (a *Activities) advance(ctx context.Context, b Bisection) (wait *workflows.BisectionProgress, err error) {
	s := a.Bisections
	if step := b.OpenStep(); step != nil {
		switch run, err := runs.Get(ctx, s.Runs.DB, step.RunID); {
		case err != nil:
			return nil, err
		case run.State.Open():
			s.Runs.Launch(ctx, run.ID)
			return &workflows.BisectionProgress{RunID: run.ID}, nil
		case run.State == api.RunCancelled:
			return nil, s.stop(ctx, b.ID, bisection.Cancelled, fmt.Sprintf("its run %d was cancelled", run.ID))
		default:
			return nil, s.readStep(ctx, b, run)
		}
	}
	probe, conclusion := b.Line().Next(readSteps(b))
	if conclusion != nil {
		s.Runs.Log.Info("bisection ended", "bisection", b.ID, "outcome", conclusion.Outcome)
		return nil, Finish(ctx, s.Runs.DB, b.ID, *conclusion)
	}
	machine, err := fleet.Machine(ctx, s.Runs.DB, b.MachineID)
	queueTimeout := cmp.Or(b.Run.QueueTimeout.Duration(), api.DefaultQueueTimeout)
	switch {
	case err != nil:
		return nil, err
	case machine.State == api.Online:
		return nil, s.addStep(ctx, b, probe)
	case machine.State == api.Retired || min(time.Since(machine.StateSince), time.Since(a.Started)) > queueTimeout:
		return nil, s.stop(ctx, b.ID, bisection.Failed, fmt.Sprintf("%s is %s", machine.Name, machine.State))
	default:
		return new(workflows.BisectionProgress), nil
	}
}

func (s Service) readStep(ctx context.Context, b Bisection, run api.Run) error {
	results, err := runs.Results(ctx, s.Runs.DB, run.ID, 0, run.ResultCount)
	if err != nil {
		return err
	}
	comparisons, err := runs.Comparisons(ctx, s.Runs.DB, run.ID, 0, 0)
	if err != nil {
		return err
	}
	faulty, err := runs.FaultyDevices(ctx, s.Runs.DB, run.ID)
	if err != nil {
		return err
	}
	suite, err := runs.SuiteOf(b.Run)
	if err != nil {
		return runs.Refuse(err)
	}
	interest := interestOf(b)
	interest.succession = suite.Succession
	reading, subject := interest.read(run.Notes, results, comparisons)
	if len(faulty) > 0 {
		reading, subject = bisection.Reading{Finding: bisection.Void, Reason: faulty[0].String()}, nil
	}
	return StoreReading(ctx, s.Runs.DB, b.ID, run.ID, reading, subject)
}

func (s Service) addStep(ctx context.Context, b Bisection, probe bisect.Probe) error {
	headBundle, err := s.bundleOf(ctx, b, probe.Head)
	if err != nil {
		return err
	}
	request := comparing(b.BisectionRequest, probe, "", headBundle)
	if bisect.ChecksOnly(readSteps(b)) {
		request.Compare, request.Thorough = nil, false
	} else if request.Compare.BaseBundle, err = s.bundleOf(ctx, b, probe.Base); err != nil {
		return err
	}
	request.Select = labels.Name + "=" + b.Machine
	if id := b.Subject; id != nil {
		parsed, err := runs.SuiteOf(request)
		if err == nil {
			narrow := suite.Filter{Cases: request.Filter.Cases, Variants: []string{id.Variant}, DTypes: []string{id.DType}, Backends: []string{id.Backend}}
			if request.Filter, err = parsed.Producing(id.Name, narrow); err != nil {
				// A row may state a variant or a dtype of its own, which no job has.
				narrow.Variants, narrow.DTypes = b.Run.Filter.Variants, b.Run.Filter.DTypes
				request.Filter, err = parsed.Producing(id.Name, narrow)
			}
		}
		if err != nil {
			return runs.Refuse(err)
		}
	}
	if err := s.useOwnLaunches(ctx, &request); err != nil {
		return err
	}
	if err := s.Runs.Prepare(ctx, &request); err != nil {
		return err
	}
	return AddStep(ctx, s.Runs.DB, b.ID, len(b.Steps), probe, request)
}

// bundleOf stores the files of one commit, unless it has done so. They are kept while the bisection is open.
func (s Service) bundleOf(ctx context.Context, b Bisection, position int) (digest string, err error) {
	if digest := b.Bundles[position]; digest != "" {
		return digest, nil
	}
	if digest, err = s.Runs.BundleFromHistory(ctx, b.History, position); err != nil {
		return "", err
	}
	return digest, NoteBundle(ctx, s.Runs.DB, b.ID, position, digest)
}
