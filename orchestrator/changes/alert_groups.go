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

// regroupStaleBranches groups the steps of stale branches into alerts. A branch waits until every series that was queued
// before it has been examined, or a large import would raise alerts from its first few series only to merge them.
func regroupStaleBranches(ctx context.Context, tx pgx.Tx) error {
	stale, err := db.All[staleBranch](ctx, tx, `
		DELETE FROM kfarm.stale_branches WHERE (project, branch) IN (
			SELECT project, branch FROM kfarm.stale_branches
			WHERE queued_at < coalesce((SELECT min(queued_at) FROM kfarm.stale_series), 'infinity') ORDER BY queued_at LIMIT $1)
		RETURNING project, branch, first_place, last_place`, branchesPerRound)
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
		WHERE project = @project AND branch = @branch AND last_place >= @first AND first_place <= @last`,
		pgx.StrictNamedArgs{"project": b.Project, "branch": b.Branch, "first": b.First, "last": b.Last})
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

// raise makes an alert. A split-off alert inherits its parent's acknowledged and sent state, so nobody is notified twice.
func (b staleBranch) raise(ctx context.Context, tx pgx.Tx, group alerts.Group) (id int64, err error) {
	err = tx.QueryRow(ctx, `
		INSERT INTO kfarm.alerts (project, branch, place, first_place, last_place, acknowledged_at, acknowledged_by, note, news_since, notified_at)
		SELECT @project, @branch, @place, @place, @place, acknowledged_at, acknowledged_by, coalesce(note, ''), news_since, notified_at
		FROM (SELECT) always LEFT JOIN kfarm.alerts ON id = @split_from RETURNING id`,
		pgx.StrictNamedArgs{"project": b.Project, "branch": b.Branch, "place": group.Anchor.At.Place, "split_from": group.SplitFrom}).Scan(&id)
	if err != nil || group.SplitFrom == 0 {
		return id, err
	}
	return id, inheritNotes(ctx, tx, id, group.SplitFrom)
}

// describeAlert stores what follows from an alert's steps.
func describeAlert(ctx context.Context, tx pgx.Tx, group alerts.Group) error {
	clearest, summary := group.Clearest(), group.Summary()
	benchmark, evidence, err := weighStep(ctx, tx, clearest)
	if err != nil {
		return err
	}
	evidence.OwnSteps, evidence.AllSteps = summary.OnClearestMachine, len(group.Steps)
	cause, reason := evidence.Judge()
	_, err = tx.Exec(ctx, `
		UPDATE kfarm.alerts SET commit_sha = @commit, place = @place, first_place = least(@place, @first::timestamptz), last_place = greatest(@place, @last::timestamptz),
			good_commit = @good_commit, bad_commit = @bad_commit, slower = @slower, faster = @faster, lead_id = @lead, cause = @cause, reason = @reason, bisect_command = @bisect,
			withdrawn_at = NULL, news_since = coalesce(news_since, CASE WHEN @news THEN now() END)
		WHERE id = @id`,
		pgx.StrictNamedArgs{
			"id": group.ID, "commit": group.Anchor.At.Commit, "place": group.Anchor.At.Place, "first": summary.First,
			"last": summary.Last, "good_commit": clearest.Good.Commit, "bad_commit": clearest.Bad.Commit, "slower": summary.Slower,
			"faster": summary.Faster, "lead": group.Steps[0].ID, "cause": cause, "reason": reason,
			"bisect": alerts.BisectCommand(benchmark, clearest), "news": summary.News,
		})
	return err
}
