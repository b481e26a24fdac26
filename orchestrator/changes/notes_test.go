package changes_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

func notesOf(alert api.Alert) (notes []string) {
	for _, note := range alert.Notes {
		notes = append(notes, fmt.Sprintf("%s %s: %s", note.Author, note.Action, note.Note))
	}
	return notes
}

func testNotes(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 10, 2))
	require.Len(f.t, f.alerts(), 1)
	for _, step := range []struct {
		reopen             bool
		by, note, standing string
	}{
		{false, "ann", "", "acknowledged ann: "},
		{false, "bob", " ", "acknowledged ann: "},
		{false, "bob", "the tiling", "acknowledged bob: the tiling"},
		{false, "bob", "the tiling", "acknowledged bob: the tiling"},
		{false, "cy", "the driver", "acknowledged bob: the tiling"},
		{true, "ann", "neither", "open : "},
		{true, "ann", "neither", "open : "},
		{false, "cy", "", "acknowledged cy: "},
	} {
		act := changes.AcknowledgeAlert
		if step.reopen {
			act = changes.ReopenAlert
		}
		alert, err := act(f.t.Context(), f.DB, 1, step.by, step.note)
		require.NoError(f.t, err)
		require.Equal(f.t, step.standing, fmt.Sprintf("%s %s: %s", alert.State, alert.AcknowledgedBy, alert.Note))
	}
	listed, err := changes.Alerts(f.t.Context(), f.DB, api.AlertFilter{State: "all", Limit: 1, Steps: 1})
	require.NoError(f.t, err)
	require.Equal(f.t, []string{
		"ann acknowledged: ", "bob noted: the tiling", "cy noted: the driver", "ann reopened: neither", "cy acknowledged: ",
	}, notesOf(listed[0]))
	_, err = changes.AcknowledgeAlert(f.t.Context(), f.DB, 2, "ann", "")
	require.ErrorIs(f.t, err, db.ErrNotFound)
}

func TestAReleasedNoteBeginsTheHistory(t *testing.T) {
	const releasedSchema = 11
	old := dbtest.AtSchema(t, postgrestest.Start(t).NewDatabase(t), releasedSchema)
	old.Exec(`INSERT INTO kfarm.alerts (project, branch, place, first_place, last_place, acknowledged_at, acknowledged_by, note)
		VALUES ('p', '', now(), now(), now(), '2020-02-03 04:05Z', 'ann', 'known'), ('p', '', now(), now(), now(), NULL, NULL, '')`)
	f := newFixture(t, old.URL)
	alert, err := changes.ReopenAlert(t.Context(), f.DB, 1, "bob", "")
	require.NoError(t, err)
	require.Equal(t, []string{"ann acknowledged: known", "bob reopened: "}, notesOf(alert))
	require.Equal(t, "2020-02-03 04:05", alert.Notes[0].WrittenAt.UTC().Format("2006-01-02 15:04"))
	require.Empty(t, f.texts(`SELECT author FROM public.alert_notes WHERE alert_id = 2`))
}
