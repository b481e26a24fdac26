package changes

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/alerts"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

type staleBranch struct {
	Project, Branch string
	First, Last     time.Time
}

// regroupStaleBranches passes over a branch while series are stale that were so before it, or an import would raise
// alerts from its first few series only to merge them.
func regroupStaleBranches(ctx context.Context, tx pgx.Tx) error {
	stale, err := db.All[staleBranch](ctx, tx, `
		DELETE FROM kfarm.stale_branches WHERE (project, branch) IN (
			SELECT project, branch FROM kfarm.stale_branches
			WHERE queued_at < coalesce((SELECT min(queued_at) FROM kfarm.stale_series), 'infinity') ORDER BY queued_at LIMIT $1)
		RETURNING project, branch, first_place, last_place`, branchesARound)
	if err != nil {
		return err
	}
	for _, branch := range stale {
		if err := branch.regroup(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (b staleBranch) regroup(ctx context.Context, tx pgx.Tx) error {
	known, err := db.All[alerts.Known](ctx, tx, `
		SELECT id, place, acknowledged_at IS NOT NULL FROM kfarm.alerts
		WHERE project = $1 AND branch = $2 AND last_place >= $3 AND first_place <= $4`, b.Project, b.Branch, b.First, b.Last)
	if err != nil {
		return err
	}
	var knownIDs []int64
	for _, alert := range known {
		knownIDs = append(knownIDs, alert.ID)
	}
	steps, err := readSteps(ctx, tx, `c.id = ANY (ARRAY (
		SELECT id FROM kfarm.change_points WHERE alert_id = ANY ($3) AND NOT withdrawn UNION ALL
		SELECT id FROM kfarm.change_points WHERE alert_id IS NULL AND NOT withdrawn AND branch = $2
			AND (SELECT project FROM kfarm.series WHERE id = series_id) = $1))`, b.Project, b.Branch, knownIDs)
	if err != nil {
		return err
	}
	groups, liveIDs := alerts.Regroup(steps, known), []int64{}
	for i := range groups {
		if err := b.gather(ctx, tx, &groups[i]); err != nil {
			return err
		}
	}
	// The evidence counts an alert's steps, so all of them have to be in place first.
	for _, group := range groups {
		if err := describeAlert(ctx, tx, group); err != nil {
			return err
		}
		liveIDs = append(liveIDs, group.ID)
	}
	_, err = tx.Exec(ctx, `
		UPDATE kfarm.alerts SET withdrawn_at = now(), news_since = NULL
		WHERE id = ANY ($1) AND id <> ALL ($2) AND withdrawn_at IS NULL`, knownIDs, liveIDs)
	return err
}

// gather gives a group an alert if it has none, and moves its steps there.
func (b staleBranch) gather(ctx context.Context, tx pgx.Tx, group *alerts.Group) (err error) {
	if group.ID == 0 {
		if group.ID, err = b.raise(ctx, tx, *group); err != nil {
			return err
		}
	}
	var joining []int64
	for _, step := range group.Steps {
		if step.AlertID != group.ID {
			joining = append(joining, step.ID)
		}
	}
	_, err = tx.Exec(ctx, `UPDATE kfarm.change_points SET alert_id = $1 WHERE id = ANY ($2)`, group.ID, joining)
	return err
}

// raise makes an alert. One that splits off another tells nobody anything new, so it is as seen and as sent as that.
func (b staleBranch) raise(ctx context.Context, tx pgx.Tx, group alerts.Group) (id int64, err error) {
	err = tx.QueryRow(ctx, `
		INSERT INTO kfarm.alerts (project, branch, place, first_place, last_place, acknowledged_at, acknowledged_by, note, news_since, notified_at)
		SELECT $1, $2, $3, $3, $3, acknowledged_at, acknowledged_by, coalesce(note, ''), news_since, notified_at
		FROM (SELECT) always LEFT JOIN kfarm.alerts ON id = $4 RETURNING id`, b.Project, b.Branch, group.Anchor.At.Place, group.SplitFrom).Scan(&id)
	return id, err
}

// describeAlert stores what follows from an alert's steps.
func describeAlert(ctx context.Context, tx pgx.Tx, group alerts.Group) error {
	lead, clearest := group.Steps[0], group.Clearest()
	first, last := lead.Good.Place, lead.Bad.Place
	var slower, onOwnMachine int
	var news bool
	for _, step := range group.Steps {
		if step.Slower() {
			slower++
		}
		if step.MachineID == clearest.MachineID {
			onOwnMachine++
		}
		if step.Good.Place.Before(first) {
			first = step.Good.Place
		}
		if step.Bad.Place.After(last) {
			last = step.Bad.Place
		}
		news = news || step.News
	}
	benchmark, evidence, err := weighStep(ctx, tx, clearest)
	if err != nil {
		return err
	}
	evidence.OwnSteps, evidence.AllSteps = onOwnMachine, len(group.Steps)
	cause, reason := evidence.Judge()
	_, err = tx.Exec(ctx, `
		UPDATE kfarm.alerts SET commit_sha = $2, place = $3, first_place = least($3, $4::timestamptz), last_place = greatest($3, $5::timestamptz),
			good_commit = $6, bad_commit = $7, slower = $8, faster = $9, lead_id = $10, cause = $11, reason = $12, bisect_command = $13,
			withdrawn_at = NULL, news_since = coalesce(news_since, CASE WHEN $14 THEN now() END)
		WHERE id = $1`,
		group.ID, group.Anchor.At.Commit, group.Anchor.At.Place, first, last, clearest.Good.Commit, clearest.Bad.Commit, slower, len(group.Steps)-slower,
		lead.ID, cause, reason, alerts.BisectCommand(benchmark, clearest), news)
	return err
}
