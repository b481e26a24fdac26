package changes

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// AcknowledgeAlert records who has seen an alert. If it is acknowledged already, this only adds the note.
func AcknowledgeAlert(ctx context.Context, pool *db.Pool, id int64, by, note string) (api.Alert, error) {
	return actOn(ctx, pool, api.AlertNote{AlertID: id, Author: by, Action: api.Acknowledged, Note: note})
}

// ReopenAlert takes an acknowledgement back. The notes stay.
func ReopenAlert(ctx context.Context, pool *db.Pool, id int64, by, note string) (api.Alert, error) {
	return actOn(ctx, pool, api.AlertNote{AlertID: id, Author: by, Action: api.Reopened, Note: note})
}

// actOn takes the lock of change detection, since regrouping goes by what has been acknowledged.
func actOn(ctx context.Context, pool *db.Pool, note api.AlertNote) (api.Alert, error) {
	note.Note = strings.TrimSpace(note.Note)
	err := pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ChangesLock); err != nil {
			return err
		}
		return record(ctx, tx, note)
	})
	if err != nil {
		return api.Alert{}, err
	}
	return Alert(ctx, pool, note.AlertID)
}

func record(ctx context.Context, tx pgx.Tx, note api.AlertNote) error {
	arguments := pgx.NamedArgs{"id": note.AlertID, "author": note.Author, "note": note.Note}
	before, err := db.OneByName[struct{ Acknowledged, Repeated bool }](ctx, tx, fmt.Sprint("alert ", note.AlertID), `
		SELECT acknowledged_at IS NOT NULL AS acknowledged,
			(SELECT author = @author AND note = @note FROM kfarm.alert_notes WHERE alert_id = @id ORDER BY id DESC LIMIT 1) IS TRUE AS repeated
		FROM kfarm.alerts WHERE id = @id`, arguments)
	if err != nil {
		return err
	}
	// The alert's own columns hold one acknowledgement whole: the first, or the first that has a note.
	change := `UPDATE kfarm.alerts SET acknowledged_at = now(), acknowledged_by = @author, note = @note WHERE id = @id AND note = ''`
	if note.Action == api.Reopened {
		change = `UPDATE kfarm.alerts SET acknowledged_at = NULL, acknowledged_by = NULL, note = '' WHERE id = @id`
	}
	if before.Acknowledged == (note.Action == api.Acknowledged) {
		// A request that is sent twice leaves one note.
		if note.Note == "" || before.Repeated {
			return nil
		}
		note.Action = api.Noted
	}
	if _, err := tx.Exec(ctx, change, arguments); err != nil {
		return err
	}
	arguments["action"] = note.Action
	_, err = tx.Exec(ctx, `INSERT INTO kfarm.alert_notes (alert_id, written_at, author, action, note) VALUES (@id, now(), @author, @action, @note)`, arguments)
	return err
}

// inheritNotes gives a split-off alert its parent's notes.
func inheritNotes(ctx context.Context, tx pgx.Tx, id, parent int64) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO kfarm.alert_notes (alert_id, written_at, author, action, note)
		SELECT $1, written_at, author, action, note FROM kfarm.alert_notes WHERE alert_id = $2 ORDER BY id`, id, parent)
	return err
}

func addNotes(ctx context.Context, q db.Querier, alerts []api.Alert) error {
	byID, ids := indexAlerts(alerts)
	notes, err := db.AllByName[api.AlertNote](ctx, q, `
		SELECT alert_id, written_at, author, action, note FROM kfarm.alert_notes WHERE alert_id = ANY ($1) ORDER BY id`, ids)
	for _, note := range notes {
		alert := byID[note.AlertID]
		alert.Notes = append(alert.Notes, note)
	}
	return err
}
