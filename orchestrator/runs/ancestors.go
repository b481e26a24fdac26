package runs

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// maxAncestors bounds how far back a run looks for the results that it is held to.
const maxAncestors = 5000

// Ancestors lists a commit and those of its ancestors that clients have described, the nearest first.
func Ancestors(ctx context.Context, pool *db.Pool, project, commit string) ([]string, error) {
	return db.Column[string](ctx, pool, `
		WITH RECURSIVE line (sha) AS (
			SELECT $2::text
			UNION
			SELECT earlier FROM line, LATERAL (SELECT * FROM kfarm.commits WHERE (project, sha) = ($1, line.sha) OFFSET 0) c,
				unnest(CASE WHEN c.same_as IS NULL THEN c.parents ELSE ARRAY[c.same_as] END) AS earlier)
		SELECT sha FROM line LIMIT $3`, project, commit, maxAncestors)
}

// ofItsCommit admits the runs that their commit's own files made. A bisection runs a later suite on every commit.
const ofItsCommit = `NOT run.dirty AND NOT EXISTS (SELECT FROM kfarm.bisection_steps WHERE run_id = run.id)`

// passedAtAnAncestor admits the runs whose results a later run of the same suite is held to. A backfill was itself held to
// nothing, so its pass would excuse a row that its commit has lost.
const passedAtAnAncestor = `run.project = @project AND run.suite = @suite AND run.commit_sha IN (SELECT unnest(@ancestors::text[]))
	AND run.verdict IN ('pass', 'inconclusive') AND run.excluded_at IS NULL AND run.import_key IS NULL
	AND NOT EXISTS (SELECT FROM kfarm.backfill_commits WHERE run_id = run.id) AND ` + ofItsCommit

// lastPassingSuite is the text of the suite in the last run that passed at one of the given commits, or "".
func lastPassingSuite(ctx context.Context, pool *db.Pool, project, suite string, ancestors []string) (string, error) {
	texts, err := db.Column[string](ctx, pool, `
		SELECT request->>'suite_yaml' FROM kfarm.runs WHERE id = (
			SELECT id FROM kfarm.runs run WHERE `+passedAtAnAncestor+` ORDER BY commit_time DESC, id DESC LIMIT 1)`,
		pgx.NamedArgs{"project": project, "suite": suite, "ancestors": ancestors})
	if len(texts) == 0 {
		return "", err
	}
	return texts[0], err
}

// Lookup says which earlier results of one machine are wanted.
type Lookup struct {
	Run       api.Run
	MachineID string
	Spec      job.Spec
	// Names are the present name and the old ones.
	Names []string
	// Commits are nearest first.
	Commits []string
}

func (l Lookup) args() pgx.NamedArgs {
	return pgx.NamedArgs{
		"run": l.Run.ID, "project": l.Run.Project, "suite": l.Run.Suite, "machine": l.MachineID, "names": l.Names, "ancestors": l.Commits,
		"variant": l.Spec.Variant, "dtype": l.Spec.DType, "backend": l.Spec.Backend, "timer": l.Spec.Timer, "definition": l.Spec.Definition,
	}
}

// PassedJob is a job of a run that passed.
type PassedJob struct {
	ID, RunID int64
	Commit    string
	Spec      job.Spec
	// Measured are those of its results that had a figure, as they were named then, with the main one if that has a direction.
	Measured []PassedResult `db:"-"`
}

// PassedResult is a result as it was named, with the name that its series has now.
type PassedResult struct {
	FigureName
	SeriesName string
}

// FigureName names a figure of a result.
type FigureName struct {
	job.ID
	Figure string
}

// lastPassedJob finds a job in the last run that passed at one of the commits, or returns nil. A run whose filters left other rows out does not count.
func lastPassedJob(ctx context.Context, pool *db.Pool, l Lookup) (*PassedJob, error) {
	args := l.args()
	args["command"] = l.Spec.Command
	// A bisection or a run of an old commit is recent without being near, so the nearest of the recent ones is taken.
	jobs, err := db.All[PassedJob](ctx, pool, `
		SELECT id, run_id, commit_sha, spec FROM unnest(@names::text[]) AS wanted (name), LATERAL (
			SELECT j.id, l.run_id, run.commit_sha, j.spec, run.commit_time
			FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id JOIN kfarm.runs run ON run.id = l.run_id
			WHERE j.spec ? 'workspace' AND j.machine_id = @machine AND j.spec->>'name' = wanted.name
				AND (j.spec->>'variant', j.spec->>'dtype', j.spec->>'backend', j.spec->>'timer', j.spec->>'definition') =
					(@variant, @dtype, @backend, @timer, @definition)
				AND coalesce(j.spec->'command'->'only_variants' = @command::jsonb->'only_variants', j.spec->'command'->'only_variants' IS NULL)
				AND coalesce(j.spec->'command'->'only_dtypes' = @command::jsonb->'only_dtypes', j.spec->'command'->'only_dtypes' IS NULL)
				AND `+passedAtAnAncestor+`
			ORDER BY j.id DESC LIMIT 100) recent
		ORDER BY commit_time DESC, id DESC LIMIT 1`, args)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	passed := &jobs[0]
	passed.Measured, err = db.All[PassedResult](ctx, pool, `
		SELECT coalesce(r.former_name, s.name), s.variant, s.dtype, s.backend, coalesce((SELECT figure FROM kfarm.main_figure_of(r)), ''), s.name
		FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id
		WHERE r.job_id = $1 AND r.status = 'ok' AND (num_nonnulls(r.seconds, r.cycles, r.tflops, r.gbps) > 0 OR r.external AND EXISTS (
			SELECT FROM jsonb_object_keys(CASE WHEN jsonb_typeof(r.metrics) = 'object' THEN r.metrics END) AS metric
			WHERE r.metric_units->metric->'side' IS NULL))
		ORDER BY r.part`, passed.ID)
	return passed, err
}

// Baseline gives the last trusted values of a figure at the commits, those of the oldest commit first. It leaves out the run that asks.
func Baseline(ctx context.Context, pool *db.Pool, l Lookup, figure string, limit int) ([]job.Figure, error) {
	args := l.args()
	args["figure"], args["limit"] = figure, limit
	return db.All[job.Figure](ctx, pool, `
		SELECT figure, value, unit, better FROM (
			SELECT f.*, ancestor.age, r.id
			FROM kfarm.series s
			JOIN kfarm.results r ON r.series_id = s.id
			JOIN kfarm.runs run ON run.id = r.run_id
			JOIN unnest(@ancestors::text[]) WITH ORDINALITY AS ancestor (sha, age) ON ancestor.sha = run.commit_sha,
			kfarm.figures_of(r) f
			WHERE (s.project, s.suite, s.variant, s.dtype, s.backend, s.machine_id, s.timer, s.definition) =
				(@project, @suite, @variant, @dtype, @backend, @machine, @timer, @definition) AND s.name = ANY (@names)
				AND run.id <> @run AND `+ofItsCommit+` AND r.counts AND r.trusted AND f.figure = @figure
			ORDER BY ancestor.age, r.id DESC LIMIT @limit) newest
		ORDER BY age DESC, id`, args)
}

// figuresOfJob lists the trusted figures that a job has given at the commits, or that were imported under its name. It leaves out the run that asks.
func figuresOfJob(ctx context.Context, pool *db.Pool, l Lookup) ([]FigureName, error) {
	args := l.args()
	args["name"] = l.Spec.Name
	return db.All[FigureName](ctx, pool, `
		SELECT DISTINCT s.name, s.variant, s.dtype, s.backend, f.figure
		FROM kfarm.runs run, LATERAL (
			SELECT r.id FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id JOIN kfarm.results r ON r.job_id = j.id
			WHERE l.run_id = run.id AND j.spec ? 'workspace' AND j.machine_id = @machine
				AND (j.spec->>'name', j.spec->>'variant', j.spec->>'dtype') = (@name, @variant, @dtype)
			UNION ALL
			SELECT r.id FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id
			WHERE run.import_key IS NOT NULL AND r.run_id = run.id AND s.machine_id = @machine AND starts_with(s.name || '/', @name || '/')) given
		JOIN kfarm.results r USING (id) JOIN kfarm.series s ON s.id = r.series_id, kfarm.figures_of(r) f
		WHERE run.project = @project AND run.suite = @suite AND run.commit_sha = ANY (@ancestors) AND run.id <> @run AND `+ofItsCommit+`
			AND (s.backend, s.definition) = (@backend, @definition) AND r.trusted`, args)
}
