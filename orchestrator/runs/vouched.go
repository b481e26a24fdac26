package runs

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/suite"
)

func jobKey(id job.ID) string { return id.Name + ":" + id.Variant }

// Vouch makes a request a clean run of its commit, whose bundle it names, whatever that commit has of the suite file.
// As with SuiteAt, kernels are called as the commit calls them.
func (s *Service) Vouch(ctx context.Context, request *api.RunRequest) error {
	present, err := SuiteOf(*request)
	if err != nil {
		return BadRequest{err}
	}
	own, err := s.ownSuite(ctx, *request, present, request.Bundle)
	if err != nil {
		return err
	}
	absent, err := s.absentSources(ctx, *request, present)
	if err != nil {
		return err
	}
	ownJobs := map[string]bool{}
	if own != nil {
		for _, t := range own.Jobs {
			ownJobs[jobKey(t.ID)] = true
			t.Name = present.Succession.NewName(t.Name)
			ownJobs[jobKey(t.ID)] = true
		}
	}
	vouched, possible := new(api.Vouched), *present
	possible.Jobs = nil
	for _, t := range present.Jobs {
		lacksSource := slices.ContainsFunc(t.UnbuiltSources(), func(source string) bool { return absent[source] })
		// A commit whose own suite names a source that it lacks is broken, and not old.
		if !ownJobs[jobKey(t.ID)] && (own != nil || lacksSource) {
			vouched.NewJobs = append(vouched.NewJobs, jobKey(t.ID))
		}
		if !lacksSource {
			possible.Jobs = append(possible.Jobs, t)
		}
	}
	chosen := present.Untuned()
	if own != nil && len(possible.Jobs) > 0 && own.HasKernelsOf(&possible, request.Filter) {
		chosen, vouched.NewJobs = own, nil
	}
	vouched.NewJobs, vouched.Foreign = slices.Compact(vouched.NewJobs), own == nil || own.Source != chosen.Source
	request.Suite, request.Dirty, request.Vouched = "", false, vouched
	request.SuiteYAML, err = s.tunedAt(ctx, *request, chosen, request.Bundle)
	return err
}

func (s *Service) absentSources(ctx context.Context, request api.RunRequest, present *suite.Suite) (map[string]bool, error) {
	absent := map[string]bool{}
	for _, source := range present.All().UnbuiltSources() {
		start, err := s.readAt(ctx, request.Bundle, path.Join(request.SuiteDir, source), 1)
		if err != nil {
			return nil, err
		}
		absent[source] = len(start) == 0
	}
	return absent, nil
}

// excuseNewJob makes the failure of a job that the commit never had an unsupported result. A wrong answer stays one.
func excuseNewJob(v *api.Vouched, spec job.Spec, results []job.Result) {
	if v == nil || len(results) != 1 || !slices.Contains(v.NewJobs, jobKey(spec.ID)) {
		return
	}
	if r := &results[0]; r.ID == spec.ID && r.Status == job.Crashed && !r.Killed() {
		r.Status, r.Cause, r.Reason = job.Unsupported, "", job.CleanReason("the commit does not have this benchmark: "+r.Reason)
	}
}

// VouchedLanes fits the plan of a prepared request to its commit, if its suite is vouched for.
func VouchedLanes(ctx context.Context, q db.Querier, request api.RunRequest, parsed *suite.Suite, planned []planner.Lane) ([]planner.Lane, error) {
	v := request.Vouched
	if v == nil {
		return planned, nil
	}
	var stored answers
	if v.Backfill {
		var err error
		if stored, err = answersAt(ctx, q, request, parsed.Succession); err != nil {
			return nil, err
		}
	}
	var lanes []planner.Lane
	for _, lane := range planned {
		// Lanes share their lists of jobs.
		lane.Jobs = slices.DeleteFunc(slices.Clone(lane.Jobs), func(spec job.Spec) bool { return stored.cover(spec, lane.Pool) })
		for i, spec := range lane.Jobs {
			if v.Foreign && spec.Command != nil {
				lane.Jobs[i].Command = expectingNothing(*spec.Command)
			}
		}
		if len(lane.Jobs) > 0 {
			lanes = append(lanes, lane)
		}
	}
	return lanes, nil
}

func expectingNothing(c job.Command) *job.Command {
	c.Expect, c.Pattern = 0, slices.Clone(c.Pattern)
	for i := range c.Pattern {
		c.Pattern[i].Optional = true
	}
	return &c
}

// answer is a job that a commit has results of. An import has no jobs, so it answers for a name alone.
type answer struct {
	MachineID string
	job.ID
	Definition string
}

type answers map[answer]bool

func (a answers) cover(spec job.Spec, pool []string) bool {
	return slices.ContainsFunc(pool, func(machineID string) bool {
		return a[answer{machineID, spec.ID, spec.Definition}] || a[answer{MachineID: machineID, ID: job.ID{Name: spec.Name, Backend: spec.Backend}}]
	})
}

// answersAt finds what a request's commit has in its branch's history. A failure counts only under the same suite, since another may mend it.
func answersAt(ctx context.Context, q db.Querier, r api.RunRequest, succession suite.Succession) (answers, error) {
	found, err := db.All[answer](ctx, q, `
		WITH run AS MATERIALIZED (
			SELECT id, NOT @rebuild::boolean AND request->>'suite_yaml' = @text AS repeated FROM kfarm.runs run
			WHERE project = @project AND suite = @suite AND @branch IN ('', branch)
				AND commit_sha = ANY (ARRAY (SELECT sha FROM kfarm.commits WHERE (project, same_as) = (@project, @commit)) || @commit::text)
				AND excluded_at IS NULL AND gate IS DISTINCT FROM 'self-test' AND `+ofItsCommit+`)
		SELECT DISTINCT s.machine_id::text, coalesce(j.spec->>'name', s.name), coalesce(j.spec->>'variant', ''), coalesce(j.spec->>'dtype', ''),
			s.backend, coalesce(j.spec->>'definition', '')
		FROM run JOIN kfarm.results r ON r.run_id = run.id JOIN kfarm.series s ON s.id = r.series_id LEFT JOIN kfarm.jobs j ON j.id = r.job_id
		WHERE NOT r.suspect AND (r.status = 'ok' OR run.repeated AND r.status NOT IN ('lost', 'cancelled') AND r.fault IS NULL AND r.cause IS DISTINCT FROM 'killed')`,
		pgx.StrictNamedArgs{"project": r.Project, "suite": r.Suite, "branch": r.Branch, "commit": r.Commit, "text": r.SuiteYAML, "rebuild": r.Rebuild})
	stored := answers{}
	for _, a := range found {
		stored[a] = true
		a.Name = succession.NewName(a.Name)
		stored[a] = true
		// An imported row answers for the job that would have printed it.
		for imported := a.Variant == ""; imported && strings.Contains(a.Name, "/"); {
			a.Name = a.Name[:strings.LastIndexByte(a.Name, '/')]
			stored[a] = true
		}
	}
	return stored, err
}
