package diffs

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/analysis/diff"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// side is what one name stands for, by suite.
type side struct {
	target
	runs    map[string][]run
	results map[string][]diff.Stored
}

func (s side) describe(suite string) *api.DiffSide {
	if len(s.results[suite]) == 0 {
		return nil
	}
	newest := s.runs[suite][len(s.runs[suite])-1]
	return &api.DiffSide{
		Commit: newest.Commit, CommitTime: newest.CommitTime, MeasuredAt: newest.CreatedAt, Runs: db.Array(s.runs[suite], func(r run) int64 { return r.ID }),
	}
}

func (d *differ) sides(ctx context.Context) (base, head side, err error) {
	if base.target, err = d.resolve(ctx, d.Base); err != nil {
		return base, head, err
	}
	if head.target, err = d.resolve(ctx, d.Head); err != nil {
		return base, head, err
	}
	var at *target
	switch machines := base.kind == machineKind; {
	case machines != (head.kind == machineKind):
		err = db.Errorf(db.ErrInvalid, "%s cannot be compared with %s: name two machines, or two of commits, branches and runs", base, head)
	case base.kind == head.kind && base.name == head.name:
		err = db.Errorf(db.ErrInvalid, "both sides are %s", base)
	case machines && len(d.Machines) > 0:
		err = db.Errorf(db.ErrInvalid, "the sides are machines already, so there are none to choose")
	case !machines && d.At != nil:
		err = db.Errorf(db.ErrInvalid, "only two machines are compared at a commit")
	case d.At != nil:
		at = new(target)
		if *at, err = d.resolve(ctx, *d.At); err == nil && at.kind == machineKind {
			err = db.Errorf(db.ErrInvalid, "two machines are compared at a commit, a branch or a run, not at %s", at)
		}
	}
	if err == nil {
		err = d.load(ctx, &base, head.name, at)
	}
	if err == nil {
		err = d.load(ctx, &head, base.name, at)
	}
	return base, head, err
}

// load reads a side, which must not be empty.
func (d *differ) load(ctx context.Context, s *side, other string, at *target) (err error) {
	var all []run
	code, machines, subject := s.target, d.Machines, s.String()
	if s.kind == machineKind {
		machines = []string{s.name}
	}
	if at != nil {
		code, subject = *at, fmt.Sprintf("%s at %s", s, at)
	}
	if code.kind == machineKind {
		all, err = d.runsOfMachine(ctx, s.name, other)
	} else {
		all, err = d.runsOf(ctx, code)
	}
	if err != nil {
		return err
	}
	d.note(code.note)
	if len(all) == 0 {
		where := "the project " + d.Project
		if d.Suite != "" {
			where = fmt.Sprintf("the suite %s of %s", d.Suite, where)
		}
		return db.Errorf(db.ErrNotFound, "%s has no results in %s; a dirty or excluded run counts only if it is named, as run:NUMBER", subject, where)
	}
	s.runs, s.results = map[string][]run{}, map[string][]diff.Stored{}
	for _, r := range all {
		s.runs[r.Suite] = append(s.runs[r.Suite], r)
		if r.Open {
			d.note(fmt.Sprintf("run %d has not ended, so results may be missing", r.ID))
		}
	}
	for name, ofSuite := range s.runs {
		results, err := d.resultsOf(ctx, ofSuite, machines)
		if err != nil {
			return err
		}
		if len(results) > 0 {
			s.results[name] = results
		}
	}
	if len(s.results) == 0 {
		return db.Errorf(db.ErrNotFound, "%s has no results that match the filters", subject)
	}
	return nil
}
