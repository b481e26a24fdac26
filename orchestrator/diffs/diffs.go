// Package diffs answers "kfarm diff" and its page. It finds the runs that two names stand for, reads their results, and has
// package diff put them side by side. It measures and stores nothing.
package diffs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/analysis/diff"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
)

// differ answers one request.
type differ struct {
	api.DiffRequest
	pool   *db.Pool
	labels map[string]map[string]string
	notes  []string
	// read counts the results so far.
	read int
}

// Get compares the stored results that a request names.
func Get(ctx context.Context, pool *db.Pool, request api.DiffRequest) (answer api.Diff, err error) {
	d := &differ{DiffRequest: request, pool: pool}
	if err := d.check(ctx); err != nil {
		return answer, err
	}
	base, head, err := d.sides(ctx)
	if err != nil {
		return answer, err
	}
	answer = api.Diff{Project: d.Project, Base: base.String(), Head: head.String()}
	var suites []diff.Suite
	var runIDs []string
	names := slices.AppendSeq(slices.Collect(maps.Keys(base.results)), maps.Keys(head.results))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s, described, err := d.suiteOf(ctx, name, base, head)
		if err != nil {
			return answer, err
		}
		suites, answer.Suites = append(suites, s), append(answer.Suites, described)
		for _, r := range slices.Concat(base.runs[name], head.runs[name]) {
			runIDs = append(runIDs, fmt.Sprint(r.ID))
		}
	}
	all, blind := diff.Compare(suites)
	d.noteUnmatched(all)
	answer.Counts, answer.Notes, answer.Evidence = diff.Count(all), d.notes, evidence(base.kind == machineKind, blind)
	all = slices.DeleteFunc(all, func(c api.DiffComparison) bool { return d.Outcome != "" && c.Outcome != d.Outcome })
	answer.Comparisons = all[:min(len(all), cmp.Or(d.Limit, len(all)))]
	answer.SQL = "SELECT suite, name, variant, dtype, backend, machine, commit_sha, run_id, status, figure, value, unit\nFROM all_results\n" +
		"WHERE run_id IN (" + strings.Join(slices.Compact(runIDs), ", ") + ")\nORDER BY suite, name, variant, dtype, backend, machine, commit_time, run_id\n"
	return answer, nil
}

func (d *differ) check(ctx context.Context) (err error) {
	for _, rule := range d.MinEffects {
		if err := rule.Check(); err != nil {
			return db.Errorf(db.ErrInvalid, "%v", err)
		}
	}
	if d.Project, err = findProject(ctx, d.pool, d.Project, d.Base.GitCommit, d.Head.GitCommit); err != nil {
		return err
	}
	suites, err := db.Column[string](ctx, d.pool, `SELECT DISTINCT suite FROM kfarm.runs WHERE project = $1 AND NOT tuning ORDER BY 1`, d.Project)
	if err != nil {
		return err
	}
	if d.Suite != "" && !slices.Contains(suites, d.Suite) {
		return db.Errorf(db.ErrNotFound, "the project %s has no suite %q, only %s", d.Project, d.Suite, someOf(suites))
	}
	if d.labels, err = machineLabels(ctx, d.pool); err != nil {
		return err
	}
	for _, name := range d.Machines {
		if _, found := d.labels[name]; !found {
			return db.Errorf(db.ErrNotFound, "there is no machine %q", name)
		}
	}
	return nil
}

func (d *differ) note(text string) {
	if text != "" && !slices.Contains(d.notes, text) {
		d.notes = append(d.notes, text)
	}
}

// suiteOf gathers all that one suite is compared by.
func (d *differ) suiteOf(ctx context.Context, name string, base, head side) (s diff.Suite, described api.DiffSuite, err error) {
	s = diff.Suite{Name: name, Base: base.results[name], Head: head.results[name], BetweenMachines: base.kind == machineKind}
	described = api.DiffSuite{Suite: name, Base: base.describe(name), Head: head.describe(name)}
	var rules []suite.MinEffect
	s.MinEffect = func(r diff.Stored) float64 {
		for _, rule := range slices.Backward(rules) {
			if rule.Applies(r.Name, r.Backend, d.labels[r.Machine]) {
				return rule.Percent / 100
			}
		}
		return abtest.DefaultMinEffect
	}
	before, after := described.Base, described.Head
	if before == nil || after == nil {
		return s, described, nil
	}
	request, err := runs.Request(ctx, d.pool, slices.Max(after.Runs))
	if err != nil {
		return s, described, err
	}
	// An import has no suite file, and so no rules.
	if parsed, err := suite.Parse("the head's suite", request.SuiteYAML); err == nil {
		s.Succession, rules = parsed.Succession, parsed.MinEffects
	}
	rules = slices.Concat(rules, d.MinEffects)

	var seriesIDs []int64
	machines := map[string]bool{}
	for _, r := range slices.Concat(s.Base, s.Head) {
		seriesIDs, machines[r.Machine] = append(seriesIDs, r.SeriesID), true
	}
	switch sameCommit := before.CommitTime.Equal(after.CommitTime); {
	case s.BetweenMachines && !sameCommit:
		d.note(fmt.Sprintf("the machines have no commit of %s in common, so the code may differ too", name))
	case !s.BetweenMachines && slices.Equal(before.Runs, after.Runs):
		d.note(fmt.Sprintf("both sides are the same runs of %s", name))
	case !sameCommit && before.Commit != "" && after.Commit != "":
		file, only := cmp.Or(request.SuiteFile, suite.DefaultFile), ""
		if request.SuiteFile == "" && slices.Contains(suite.BuiltinNames(), name) {
			file = name
		}
		if len(machines) == 1 && request.SuiteYAML != "" || len(d.Machines) == 1 {
			only = s.Head[0].Machine
		}
		described.Settle = api.CompareCommand(file, d.Project, short(before.Commit), short(after.Commit), only, d.Filter)
	}
	later := after.CommitTime
	if before.CommitTime.After(later) {
		later = before.CommitTime
	}
	slices.Sort(seriesIDs)
	s.Histories, err = historiesOf(ctx, d.pool, slices.Compact(seriesIDs), later)
	return s, described, err
}

// noteUnmatched names the devices that only one side has, so that their many rows need not be read.
func (d *differ) noteUnmatched(all []api.DiffComparison) {
	for _, only := range []struct {
		side   string
		change api.Change
	}{{"base", api.Vanished}, {"head", api.New}} {
		devices := map[string][]string{}
		for _, c := range all {
			if device := c.Machine + " " + c.Backend; c.Outcome == api.Unmatched && c.Change == only.change && !slices.Contains(devices[c.Suite], device) {
				devices[c.Suite] = append(devices[c.Suite], device)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(devices)) {
			d.note(fmt.Sprintf("only the %s has %s on %s", only.side, name, someOf(slices.Sorted(slices.Values(devices[name])))))
		}
	}
}

func evidence(betweenMachines bool, blind int) string {
	text := "This is weak evidence: the two sides were not measured in turns, so a change in the machine looks like one in the code."
	if betweenMachines {
		text = "This is weak evidence: two machines cannot be measured in turns, so load or heat on the day looks like a difference in hardware."
	}
	if blind > 0 {
		text += fmt.Sprintf(" History is too short to show the noise of %d of the figures. They have no interval, and only a change of %.0f%% or more is named.", blind, 100*abtest.BlindEffect)
	}
	return text
}
