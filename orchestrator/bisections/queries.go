package bisections

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// Bisection is all that is known of a search.
type Bisection struct {
	ID                 int64
	MachineID, Machine string
	Project, Suite     string
	api.BisectionRequest
	// Bundles are the digests of the commits that have been tried, by position.
	Bundles    map[int]string
	Subject    *BisectionSubject
	Steps      []BisectionStep
	Conclusion *bisect.Conclusion
	CreatedAt  time.Time
	FinishedAt *time.Time
}

// BisectionSubject is the result and figure that a search follows. One that names no figure follows the time.
type BisectionSubject struct {
	job.ID
	Figure string `json:"figure,omitempty"`
}

// BisectionStep is a comparison and its run. Its reading is zero until it has been read.
type BisectionStep struct {
	bisect.Step
	RunID int64 `json:"run_id"`
}

// OpenStep is the step that has not been read yet, if there is one.
func (b Bisection) OpenStep() *BisectionStep {
	if len(b.Steps) == 0 || b.Steps[len(b.Steps)-1].Finding != "" {
		return nil
	}
	return &b.Steps[len(b.Steps)-1]
}

// Line is what the search has to know of the commits.
func (b Bisection) Line() bisect.Line {
	return bisect.Line{Commits: len(b.Commits), Forked: b.Commits[1].MergeBase}
}

// OpenBisection names a bisection that has not ended, and its workflow.
type OpenBisection struct {
	ID  int64
	Key string
}

const selectBisections = `
	SELECT b.id, m.id::text AS machine_id, m.name AS machine, b.project, b.suite, request AS run, case_glob AS case, commits, history, bundles, subject,
		(SELECT coalesce(jsonb_agg(
			jsonb_build_object('phase', phase, 'base', base, 'head', head, 'run_id', run_id) || coalesce(reading, '{}') ORDER BY position), '[]')
		FROM kfarm.bisection_steps WHERE bisection_id = b.id) AS steps,
		conclusion, b.created_at, finished_at
	FROM kfarm.bisections b JOIN kfarm.machines m ON m.id = b.machine_id `

// Create stores a checked request.
func Create(ctx context.Context, pool *db.Pool, machineID, project, suite string, r api.BisectionRequest) (OpenBisection, error) {
	return db.One[OpenBisection](ctx, pool, "new bisection", `
		INSERT INTO kfarm.bisections (machine_id, project, suite, request, case_glob, commits, history)
		VALUES (@machine, @project, @suite, @request, @case, @commits, @history) RETURNING id, key::text`,
		pgx.StrictNamedArgs{
			"machine": machineID, "project": project, "suite": suite, "request": r.Run, "case": r.Case, "commits": r.Commits,
			"history": r.History,
		})
}

// Find finds a bisection.
func Find(ctx context.Context, pool *db.Pool, id int64) (Bisection, error) {
	return db.OneByName[Bisection](ctx, pool, fmt.Sprint("bisection ", id), selectBisections+`WHERE b.id = $1`, id)
}

// findAll lists bisections, newest first.
func findAll(ctx context.Context, pool *db.Pool, page runs.Page) ([]Bisection, error) {
	return db.AllByName[Bisection](ctx, pool, selectBisections+`
		WHERE (NOT $1 OR finished_at IS NULL) AND ($2::bigint = 0 OR b.id < $2)
		ORDER BY b.id DESC LIMIT nullif($3::integer, 0)`, page.OpenOnly, page.Before, page.Limit)
}

// ListOpen lists those that have not ended.
func ListOpen(ctx context.Context, pool *db.Pool) ([]OpenBisection, error) {
	return db.All[OpenBisection](ctx, pool, `SELECT id, key::text FROM kfarm.bisections WHERE finished_at IS NULL ORDER BY id`)
}

// NoteBundle remembers a commit's bundle, so that it is made once and kept.
func NoteBundle(ctx context.Context, pool *db.Pool, id int64, position int, digest string) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.bisections SET bundles = bundles || $2 WHERE id = $1`, id, map[int]string{position: digest})
	return err
}

// AddStep stores a step together with its run, unless the bisection has ended or has a step at that position.
func AddStep(ctx context.Context, pool *db.Pool, id int64, position int, probe bisect.Probe, request api.RunRequest) error {
	return changeBisection(ctx, pool, id, func(tx pgx.Tx) error {
		taken, err := db.Column[int64](ctx, tx, `SELECT run_id FROM kfarm.bisection_steps WHERE bisection_id = $1 AND position = $2`, id, position)
		if err != nil || len(taken) > 0 {
			return err
		}
		run, err := runs.Insert(ctx, tx, request)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO kfarm.bisection_steps VALUES (@bisection, @position, @phase, @base, @head, @run)`,
			pgx.StrictNamedArgs{"bisection": id, "position": position, "phase": probe.Phase, "base": probe.Base, "head": probe.Head, "run": run.ID})
		return err
	})
}

// StoreReading stores what a step's run found, once, and the result to follow if none has been chosen.
func StoreReading(ctx context.Context, pool *db.Pool, id, runID int64, reading bisection.Reading, subject *BisectionSubject) error {
	return changeBisection(ctx, pool, id, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			WITH step AS (UPDATE kfarm.bisection_steps SET reading = @reading WHERE run_id = @run AND reading IS NULL RETURNING bisection_id)
			UPDATE kfarm.bisections SET subject = coalesce(subject, @subject) WHERE id = @bisection AND id IN (TABLE step)`,
			pgx.StrictNamedArgs{"bisection": id, "run": runID, "reading": reading, "subject": subject})
		return err
	})
}

// Finish ends a bisection, and asks for its open run to be cancelled. One that has ended stays as it is.
func Finish(ctx context.Context, pool *db.Pool, id int64, conclusion bisect.Conclusion) error {
	return changeBisection(ctx, pool, id, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			WITH stopped AS (
				UPDATE kfarm.runs SET cancel_requested = true
				WHERE finished_at IS NULL AND id IN (SELECT run_id FROM kfarm.bisection_steps WHERE bisection_id = $1))
			UPDATE kfarm.bisections SET conclusion = $2, finished_at = now() WHERE id = $1`, id, conclusion)
		return err
	})
}

// changeBisection calls change with an open bisection locked. It does nothing to one that has ended.
func changeBisection(ctx context.Context, pool *db.Pool, id int64, change func(pgx.Tx) error) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		open, err := db.Column[int64](ctx, tx, `SELECT id FROM kfarm.bisections WHERE id = $1 AND finished_at IS NULL FOR NO KEY UPDATE`, id)
		if err != nil || len(open) == 0 {
			return err
		}
		return change(tx)
	})
}
