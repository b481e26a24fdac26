// Package backfills measures a range of old commits, coarse first. Each commit that lacks results gets an ordinary run, one
// at a time, so that no run's deadline passes in a queue of the backfill's own making. All of its state is in Postgres, and
// any orchestrator may take the next step.
package backfills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
)

const (
	// The time between rounds, with and without an open backfill.
	busyInterval, idleInterval = 250 * time.Millisecond, 2 * time.Second
	// turnsPerRound keeps a backfill whose commits have their results from holding up the others.
	turnsPerRound = 200
)

// Service manages backfills.
type Service struct {
	Runs *runs.Service
	// Started is when this orchestrator began to receive heartbeats.
	Started time.Time
}

// Submit checks a request and stores it.
func (s Service) Submit(ctx context.Context, request api.BackfillRequest) (api.Backfill, error) {
	if slices.ContainsFunc(request.Commits, func(c api.OldCommit) bool { return strings.ContainsFunc(c.Branch, unicode.IsControl) }) {
		return api.Backfill{}, runs.Refuse(errors.New("a branch must not hold control characters"))
	}
	run := request.Run.Unattached()
	run.Commit, run.Branch, run.Bundle, run.Dirty, run.SomeFiles, run.Compare, run.Baseline = "", "", "", false, false, nil, nil
	run.Priority = cmp.Or(run.Priority, api.LowestPriority)
	// The history stands in for the bundles that will be made of it.
	sample, err := s.plan(ctx, run, request.History)
	switch {
	case err != nil:
		return api.Backfill{}, err
	case len(sample.Lanes) == 0:
		return api.Backfill{}, runs.Refuse(errors.New(strings.Join(sample.Notes, "; ")))
	}
	run.Project = sample.request.Project
	request.Run = run
	id, err := create(ctx, s.Runs.DB, sample.request.Suite, request)
	if err != nil {
		return api.Backfill{}, err
	}
	s.Runs.Log.Info("backfill submitted", "backfill", id, "suite", sample.request.Suite, "commits", len(request.Commits))
	return Get(context.WithoutCancel(ctx), s.Runs.DB, id, 0)
}

// Cancel ends a backfill at once, and stops its run. It does nothing to one that has ended.
func (s Service) Cancel(ctx context.Context, id int64) (api.Backfill, error) {
	if err := finish(ctx, s.Runs.DB, id, "it was cancelled"); err != nil {
		return api.Backfill{}, err
	}
	return Get(ctx, s.Runs.DB, id, 0)
}

// Monitor moves the open backfills on, until ctx ends.
func (s Service) Monitor(ctx context.Context) {
	for {
		open, err := listOpen(ctx, s.Runs.DB)
		for _, b := range open {
			failure := s.advance(ctx, b)
			if _, hopeless := errors.AsType[runs.BadRequest](failure); hopeless {
				failure = finish(ctx, s.Runs.DB, b.ID, failure.Error())
			}
			err = errors.Join(err, failure)
		}
		interval := idleInterval
		if err != nil && ctx.Err() == nil {
			s.Runs.Log.Warn("a backfill could not be moved on", "error", err)
		} else if len(open) > 0 {
			interval = busyInterval
		}
		if pause.For(ctx, interval) != nil {
			return
		}
	}
}

// advance settles the commits that it can, and stops at the first that needs a run or a machine.
func (s Service) advance(ctx context.Context, b openBackfill) error {
	pool := s.Runs.DB
	if b.Behind != 0 {
		// Side by side, two would measure the same commits.
		return noteWaiting(ctx, pool, b.ID, fmt.Sprintf("backfill %d of the same suite goes first", b.Behind))
	}
	next, err := nextTurns(ctx, pool, b.ID, turnsPerRound)
	switch {
	case err != nil:
		return err
	case len(next) == 0:
		s.Runs.Log.Info("backfill ended", "backfill", b.ID)
		return finish(ctx, pool, b.ID, "")
	case next[0].RunID != 0:
		return s.readRun(ctx, b, next[0])
	}
	// This plan spares most commits that have their results the making of a bundle.
	sample, err := s.plan(ctx, b.Run, b.History)
	if err != nil {
		return err
	}
	if len(sample.Lanes) == 0 {
		return s.wait(ctx, b, strings.Join(sample.Notes, "; "), sample.request.QueueTimeout.Duration())
	}
	for _, t := range next {
		sample.request.Commit, sample.request.Branch, sample.request.Vouched = t.SHA, t.Branch, &api.Vouched{Backfill: true}
		lanes, err := runs.VouchedLanes(ctx, pool, sample.request, sample.suite, sample.Lanes)
		if err != nil {
			return err
		}
		if len(lanes) > 0 {
			return s.measure(ctx, b, t)
		}
		if err := settle(ctx, pool, b.ID, t, api.BackfillPresent, strings.Join(sample.Notes, "; ")); err != nil {
			return err
		}
		b.Idle = 0
	}
	return nil
}

func (s Service) readRun(ctx context.Context, b openBackfill, t turn) error {
	run, err := runs.Get(ctx, s.Runs.DB, t.RunID)
	switch {
	case err != nil || run.State.Open():
		return err
	case run.State == api.RunCancelled:
		return finish(ctx, s.Runs.DB, b.ID, fmt.Sprintf("its run %d was cancelled", run.ID))
	}
	outcome, reason, err := outcomeOf(ctx, s.Runs.DB, run)
	if err != nil {
		return err
	}
	return settle(ctx, s.Runs.DB, b.ID, t, outcome, reason)
}

// measure starts a commit's run, if it needs one and a machine is there for it.
func (s Service) measure(ctx context.Context, b openBackfill, t turn) (err error) {
	request := b.Run
	request.Commit, request.Branch = t.SHA, t.Branch
	if request.Bundle, err = s.Runs.BundleFromHistory(ctx, b.History, t.Position); err != nil {
		return err
	}
	if err := s.Runs.Vouch(ctx, &request); err != nil {
		return err
	}
	request.Vouched.Backfill = true
	p, err := s.plan(ctx, request, request.Bundle)
	if _, refused := errors.AsType[runs.BadRequest](err); refused {
		// The commit's own suite asks for what the farm lacks.
		return settle(ctx, s.Runs.DB, b.ID, t, api.BackfillIncomplete, err.Error())
	} else if err != nil {
		return err
	}
	lanes, err := runs.VouchedLanes(ctx, s.Runs.DB, p.request, p.suite, p.Lanes)
	switch {
	case err != nil:
		return err
	case len(p.Lanes) == 0:
		return settle(ctx, s.Runs.DB, b.ID, t, api.BackfillIncomplete, strings.Join(p.Notes, "; "))
	case len(lanes) == 0:
		return settle(ctx, s.Runs.DB, b.ID, t, api.BackfillPresent, strings.Join(p.Notes, "; "))
	}
	if obstacle := p.obstacleTo(lanes); obstacle != "" {
		// Each further commit would be given a run with nothing but lost results.
		return errors.Join(s.wait(ctx, b, obstacle, p.request.Grace.Duration()), pause.For(ctx, idleInterval))
	}
	runID, err := addRun(ctx, s.Runs.DB, b.ID, t, p.request)
	if err == nil && runID != 0 {
		s.Runs.Launch(ctx, runID)
	}
	return err
}

func (s Service) wait(ctx context.Context, b openBackfill, obstacle string, limit time.Duration) error {
	if min(b.Idle, time.Since(s.Started)) > limit {
		return finish(ctx, s.Runs.DB, b.ID, obstacle)
	}
	return noteWaiting(ctx, s.Runs.DB, b.ID, obstacle)
}

// plan is a prepared request, with what it comes to on the present fleet.
type plan struct {
	planner.Plan
	request  api.RunRequest
	suite    *suite.Suite
	machines []api.Machine
}

func (s Service) plan(ctx context.Context, request api.RunRequest, bundle string) (p plan, err error) {
	p.request = request
	p.request.Bundle = bundle
	if p.suite, err = runs.SuiteOf(request); err != nil {
		return p, runs.Refuse(err)
	}
	if selection, err := p.suite.Select(request.Filter); err == nil && !selection.NeedsFiles() {
		return p, runs.Refuse(errors.New("the suite runs the workers' own kernels, which are the same at every commit"))
	}
	if err := s.Runs.Prepare(ctx, &p.request); err != nil {
		return p, err
	}
	if p.machines, err = fleet.Machines(ctx, s.Runs.DB); err != nil {
		return p, err
	}
	if p.Plan, err = planner.Make(p.request, p.suite, p.machines); err != nil {
		return p, runs.Refuse(err)
	}
	return p, nil
}

// obstacleTo says why no machine can take any of the lanes. It is empty if one can.
func (p plan) obstacleTo(lanes []planner.Lane) string {
	var states []string
	for _, m := range p.machines {
		if !slices.ContainsFunc(lanes, func(lane planner.Lane) bool { return slices.Contains(lane.Pool, m.ID) }) {
			continue
		}
		if m.State == api.Online {
			return ""
		}
		states = append(states, m.DescribeState())
	}
	return strings.Join(states, "; ")
}
