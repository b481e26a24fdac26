package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/phrase"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/suite"
)

// records implements gate.Records for one call of an activity.
type records struct {
	ctx        context.Context
	pool       *db.Pool
	rules      *rules
	machineID  string
	jobID      int64
	spec       job.Spec
	conditions job.Conditions
}

func (r records) Rounds(from int, visit func(job.Result)) error {
	return visitRounds(r.ctx, r.pool, r.jobID, from, visit)
}

func (r records) lookup(id job.ID, commits []string) Lookup {
	spec := r.spec
	spec.ID = id
	// An old name that has been given anew is another benchmark's.
	oldNames := slices.DeleteFunc(r.rules.succession.OldNames(id.Name), func(name string) bool { return r.rules.jobNames[name] })
	return Lookup{Run: r.rules.run, MachineID: r.machineID, Spec: spec, Names: append(oldNames, id.Name), Commits: commits}
}

func (r records) History(id job.ID, figure job.Figure) (values []float64, err error) {
	lookup := r.lookup(id, r.rules.baseline.Commits)
	lookup.Spec.Definition = r.conditions.SeriesDefinition(r.spec.Definition)
	stored, err := Baseline(r.ctx, r.pool, lookup, figure.Name, abtest.MaxHistory)
	for _, f := range stored {
		if value, convertible := f.In(figure.Unit); convertible {
			values = append(values, value)
		}
	}
	return values, err
}

func (r records) AtBase() (figures []gate.StoredFigure, err error) {
	lookup := r.lookup(r.spec.ID, []string{r.rules.compare.BaseCommit})
	lookup.Spec.Definition = r.conditions.SeriesDefinition(r.spec.Definition)
	stored, err := figuresOfJob(r.ctx, r.pool, lookup)
	for _, f := range stored {
		figures = append(figures, gate.StoredFigure(f))
	}
	return figures, err
}

func (r records) Earlier() (gate.Earlier, error) {
	if r.spec.Workspace == nil || len(r.rules.ancestors) == 0 {
		return gate.Earlier{}, nil
	}
	passed, err := lastPassedJob(r.ctx, r.pool, r.lookup(r.spec.ID, r.rules.ancestors))
	if passed == nil {
		return gate.Earlier{}, err
	}
	earlier := gate.Earlier{
		Where: fmt.Sprintf("at %.12s in run %d", passed.Commit, passed.RunID), Command: passed.Spec.Command,
		MainFigures: map[job.ID]string{}, Refiled: map[job.ID]string{}, JobRenamed: passed.Spec.Name != r.spec.Name,
	}
	for _, main := range passed.Measured {
		earlier.Measured, earlier.MainFigures[main.ID] = append(earlier.Measured, main.ID), main.Figure
		earlier.Refiled[main.ID] = main.SeriesName
	}
	return earlier, err
}

// holdToEarlier adds to the results of a plain run's job those that it gave in its last passing run, and lacks now.
func (a *Activities) holdToEarlier(ctx context.Context, runID int64, machineID string, spec job.Spec, results []job.Result) ([]job.Result, error) {
	if spec.Workspace == nil {
		return results, nil
	}
	rules, err := a.rulesOf(ctx, runID)
	if err != nil {
		return nil, err
	}
	earlier, err := records{ctx: ctx, pool: a.DB, rules: rules, machineID: machineID, spec: spec}.Earlier()
	if err != nil {
		return nil, err
	}
	excuseNewJob(rules.vouched, spec, results)
	results, gone := earlier.Hold(spec, results, rules.succession)
	var excused []string
	for _, g := range gone {
		if g.Excuse != "" {
			excused = append(excused, g.Name)
		}
	}
	if len(excused) > 0 {
		err = AddNote(ctx, a.DB, runID, "retired or named anew by the suite: "+someOf(excused))
	}
	return results, err
}

// deletedJobs is a note on the jobs that the suite had in its last passing run and has no more, if there are any.
func deletedJobs(ctx context.Context, pool *db.Pool, request api.RunRequest, parsed *suite.Suite, ancestors []string) (notes []string, err error) {
	if request.Compare != nil || len(ancestors) == 0 {
		return nil, nil
	}
	source, err := lastPassingSuite(ctx, pool, request.Project, request.Suite, ancestors)
	if err != nil || source == "" || source == parsed.Source {
		return nil, err
	}
	var deleted []string
	// A suite that can no longer be read has no jobs to list.
	if earlier, err := suite.Parse("the earlier suite", source); err == nil {
		deleted = parsed.Lacks(earlier)
	}
	if len(deleted) > 0 {
		notes = append(notes, job.CleanReason("deleted or changed in the suite since its last passing run: "+someOf(deleted)))
	}
	return notes, nil
}

func someOf(names []string) string {
	return phrase.List(slices.Compact(slices.Sorted(slices.Values(names))), 20)
}

// renameHistory lets the results that a run's suite has renamed keep their past.
func (a *Activities) renameHistory(ctx context.Context, runID int64) error {
	rules, err := a.rulesOf(ctx, runID)
	if _, unreadable := errors.AsType[BadRequest](err); unreadable {
		// Such a suite has given no results.
		return nil
	}
	if err != nil || !rules.succession.Renames() {
		return err
	}
	names, err := history.RightNames(ctx, a.DB, runID)
	slices.Sort(names)
	var renames []history.Rename
	for _, name := range names {
		// An old commit that is measured late gives the old name.
		if present := rules.succession.NewName(name); present != name && rules.vouched != nil {
			renames = append(renames, history.Rename{Old: name, New: present})
		}
		for _, old := range rules.succession.OldNames(name) {
			if _, stillGiven := slices.BinarySearch(names, old); !stillGiven {
				renames = append(renames, history.Rename{Old: old, New: name})
			}
		}
	}
	if err != nil || len(renames) == 0 {
		return err
	}
	return history.RenameHistory(ctx, a.DB, runID, renames)
}
