package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

type alertPath struct {
	ID int64 `path:"id"`
}

type alertAcknowledgement struct {
	ID   int64 `path:"id"`
	Body *api.Acknowledgement
}

// detectionSlice is how long one request goes on starting rounds of detection.
const detectionSlice = 5 * time.Second

func (s *Server) addAlertRoutes() {
	// A reader may ask, since it only brings forward what the farm is about to do anyway.
	register(s, route{"detect-changes", http.MethodPost, "/changes/detect", "Examine new results now, for a few seconds", api.RoleRead},
		func(ctx context.Context, _ *none) (api.Detection, error) {
			for start := time.Now(); ; {
				behind, err := changes.Detect(ctx, s.DB)
				if err != nil || !behind || time.Since(start) > detectionSlice {
					return api.Detection{Behind: behind}, err
				}
			}
		})
	register(s, route{"list-alerts", http.MethodGet, "/alerts", "List alerts with their steps, the latest commit first", api.RoleRead},
		func(ctx context.Context, in *api.AlertFilter) ([]api.Alert, error) {
			return changes.Alerts(ctx, s.DB, *in)
		})
	register(s, route{"get-alert", http.MethodGet, "/alerts/{id}", "Get an alert with its steps", api.RoleRead},
		func(ctx context.Context, in *alertPath) (api.Alert, error) { return changes.Alert(ctx, s.DB, in.ID) })
	register(s, route{"acknowledge-alert", http.MethodPost, "/alerts/{id}/acknowledge", "Mark an alert as seen, or add a note to one that is", api.RoleCI},
		s.actingOnAlert(changes.AcknowledgeAlert))
	register(s, route{"reopen-alert", http.MethodPost, "/alerts/{id}/reopen", "Take an acknowledgement back", api.RoleCI},
		s.actingOnAlert(changes.ReopenAlert))
}

type alertAction func(ctx context.Context, pool *db.Pool, id int64, by, note string) (api.Alert, error)

// actingOnAlert signs an action with the name of the request's token.
func (s *Server) actingOnAlert(act alertAction) func(context.Context, *alertAcknowledgement) (api.Alert, error) {
	return func(ctx context.Context, in *alertAcknowledgement) (api.Alert, error) {
		token, body := tokenOf(ctx), cmp.Or(in.Body, &api.Acknowledgement{})
		return act(ctx, s.DB, in.ID, cmp.Or(token.Name, fmt.Sprint("token ", token.ID)), body.Note)
	}
}
