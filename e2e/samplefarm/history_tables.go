package samplefarm

import (
	"iter"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
)

// runsWithWholeJobs bounds the size of a large lab. Only a run's own pages read its jobs.
const runsWithWholeJobs = 200

func (l *lab) historyTables() []table {
	return []table{
		{"commits", "project sha committed_at parents commit_time subject author", each(l.commits, l.commitRow)},
		{"projects", "project commit_url", slices.Values([][]any{{Project, CommitURL}})},
		{"series", "id project suite name variant dtype backend machine_id timer definition op params flops bytes", each(l.series, seriesRow)},
		{"runs", `id project suite commit_sha branch commit_time dirty seed priority attended request state verdict notes planned_jobs
			finished_jobs result_count created_at finished_at excluded_at excluded_reason gate base_commit pull_request mainline`, each(l.runs, l.runRow)},
		{"lanes", "id run_id machine_id pool finished_at", slices.Values(l.laneRows())},
		{"jobs", "id lane_id spec machine_id started_at log", l.eachJob(l.jobRow)},
		{"results", `id job_id run_id arrival series_id external status reason seconds spread timer stop batch samples cycles flops bytes
			max_error worst_row_error twin metrics metric_units conditions suspect measured_at commit_time mainline excluded tflops`, l.eachJob(l.resultRow)},
		{"comparisons", `run_id machine_id name variant dtype backend change reason ratio ratio_low ratio_high base_value head_value
			rounds min_effect detectable base_samples head_samples figure unit better`, each(l.runs[l.story.ComparisonRun-1].series, l.comparisonRow)},
	}
}

func (l *lab) commitRow(c Commit) []any {
	parents := []string{}
	if c.Index > 0 {
		parents = append(parents, l.commits[c.Index-1].SHA)
	}
	return []any{Project, c.SHA, c.Time, parents, c.Time, l.story.SubjectOf(c), Author}
}

func seriesRow(s *series) []any {
	spec, builtIn := s.spec, s.spec.Op != job.CommandOp
	return []any{s.id, Project, s.suite, spec.Name, spec.Variant, spec.DType, spec.Backend, s.machine.id, string(spec.Timer), spec.Definition,
		spec.Op, spec.Params, when(builtIn, orNull(spec.Work.FLOPs)), when(builtIn, orNull(spec.Work.Bytes))}
}

func (l *lab) runRow(r *run) []any {
	jobs, end := len(r.series), r.createdAt.Add(r.duration)
	excluded, compared := r.id == l.story.ExcludedRun, r.id == l.story.ComparisonRun
	return []any{r.id, Project, r.series[0].suite, r.commit.SHA, r.branch, r.commit.Time, false, 1, 3, false, map[string]string{"suite": r.series[0].suite},
		"finished", string(l.verdictOf(r)), []string{"synthetic: nothing was measured"}, jobs, jobs, jobs, r.createdAt, end,
		when(excluded, end), when(excluded, "a backup was running on every machine"),
		when(compared, "paired"), when(compared, l.story.Last.SHA), when(compared, 482), r.branch == "main"}
}

func (l *lab) laneRows() (rows [][]any) {
	for _, r := range l.runs {
		for i, s := range r.series {
			if m := s.machine; i == 0 || r.series[i-1].machine != m {
				rows = append(rows, []any{l.laneID(r, m), r.id, m.id, []string{m.id}, r.createdAt.Add(r.duration)})
			}
		}
	}
	return rows
}

// eachJob gives a job and its result the same id.
func (l *lab) eachJob(row func(id int64, r *run, position int) []any) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		var id int64
		for _, r := range l.runs {
			for position := range r.series {
				if id++; !yield(row(id, r, position)) {
					return
				}
			}
		}
	}
}

func (l *lab) jobRow(id int64, r *run, position int) []any {
	s := r.series[position]
	var spec any = s.spec.ID
	if l.Results == 0 || int(r.id) > len(l.runs)-runsWithWholeJobs {
		spec = s.spec
	}
	crashed := l.story.fateOf(s, r).status == job.Crashed
	return []any{id, l.laneID(r, s.machine), spec, s.machine.id, r.measuredAt(position - 1), when(crashed, "compiling the graph\nSegmentation fault\n")}
}

func (l *lab) resultRow(id int64, r *run, position int) []any {
	s := r.series[position]
	m := l.measure(s, r)
	return []any{id, id, r.id, position + 1, s.id, s.spec.Op == job.CommandOp, string(m.Status), orNull(m.Reason),
		m.Seconds, m.Spread, orNull(string(m.Timer)), orNull(string(m.Stop)), orNull(m.Batch), m.Samples, m.Cycles, orNull(m.Work.FLOPs), orNull(m.Work.Bytes),
		m.MaxError, m.WorstRowError, m.Twin, m.Metrics, m.Units, m.Conditions, m.Suspect, r.measuredAt(position),
		r.commit.Time, r.branch == "main", r.id == l.story.ExcludedRun, m.Stated.TFLOPs}
}

func (l *lab) comparisonRow(s *series) []any {
	const rounds, minEffect = 12, 0.03
	head := l.runs[l.story.ComparisonRun-1]
	row := []any{head.id, s.machine.id, s.spec.Name, s.spec.Variant, s.spec.DType, s.spec.Backend}
	after := l.story.fateOf(s, head)
	if after.status != job.OK {
		return append(row, "inconclusive", "the base failed (crashed): "+after.reason, nil, nil, nil, nil, nil, 0, minEffect, nil, nil, nil, nil, nil, nil)
	}
	before := l.story.fateOf(s, &run{commit: l.story.Last, createdAt: head.createdAt})
	var base, changed job.Result
	l.time(s, before.seconds, &base)
	l.time(s, after.seconds, &changed)
	ratio, margin, change := after.seconds/before.seconds*l.jitter(usualNoise/2), 0.012, "same"
	if s.machine.name == NoisyMac {
		margin, change = 0.05, "inconclusive"
	}
	if ratio+margin < 1-minEffect {
		change = "faster"
	}
	return append(row, change, when(change == "inconclusive", "the times are too noisy"), ratio, ratio-margin, ratio+margin,
		before.seconds, before.seconds*ratio, rounds, minEffect, 2*margin, base.Samples[:rounds], changed.Samples[:rounds], job.FigureSeconds, "s", string(job.Lower))
}
