package samplefarm

import (
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

type run struct {
	id        int64
	commit    Commit
	branch    string
	createdAt time.Time
	duration  time.Duration
	// series are those of one suite, machine by machine.
	series []*series
}

// addRuns runs training and the programs at every commit, and the other suites at every seventh and the last.
func (l *lab) addRuns() {
	bySuite := map[string][]*series{}
	for _, s := range l.series {
		bySuite[s.suite] = append(bySuite[s.suite], s)
	}
	slot := min(10*time.Minute, l.commitGap()/10)
	add := func(c Commit, suite, branch string, after time.Time, position int) int64 {
		id := int64(len(l.runs) + 1)
		l.runs = append(l.runs, &run{id, c, branch, after.Add(slot * time.Duration(position+1)), slot, bySuite[suite]})
		return id
	}
	for _, c := range l.commits[:l.Commits] {
		for position, suite := range append(slices.Clone(suiteNames), ProgramSuite) {
			switch {
			case suite == trainingSuite && c == l.story.Backfilled:
			case suite == trainingSuite && c == l.story.BadRun:
				l.story.ExcludedRun = add(c, suite, "main", c.Time, position)
			case suite == trainingSuite || suite == ProgramSuite || l.Results > 0 || c.Index%7 == 0 || c == l.story.Last:
				add(c, suite, "main", c.Time, position)
			}
		}
	}
	add(l.story.Backfilled, trainingSuite, "main", l.story.PullRequest.Time, 0)
	l.story.ComparisonRun = add(l.story.PullRequest, trainingSuite, PullRequestBranch, l.End, -2)
}

func (l *lab) verdictOf(r *run) job.Verdict {
	var tally job.Tally
	for _, s := range r.series {
		tally.Count(l.story.fateOf(s, r).status, "")
	}
	return tally.Verdict(len(r.series))
}

// laneID needs no table, since no run has two lanes on a machine.
func (l *lab) laneID(r *run, m *machine) int64 {
	return r.id*int64(len(l.machines)) + int64(slices.Index(l.machines, m))
}

func (r *run) measuredAt(position int) time.Time {
	return r.createdAt.Add(r.duration * time.Duration(position+1) / time.Duration(len(r.series)))
}
