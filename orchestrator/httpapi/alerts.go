package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/kernelfarm/kernelfarm/internal/api"
)

type alertPath struct {
	ID int64 `path:"id"`
}

type alertAcknowledgement struct {
	ID   int64 `path:"id"`
	Body *api.Acknowledgement
}

func (s *Server) addAlertRoutes() {
	register(s, route{"list-alerts", http.MethodGet, "/alerts", "List alerts with their steps, the latest commit first", api.RoleRead},
		func(ctx context.Context, in *api.AlertFilter) ([]api.Alert, error) { return s.Store.Alerts(ctx, *in) })
	register(s, route{"get-alert", http.MethodGet, "/alerts/{id}", "Get an alert with its steps", api.RoleRead},
		func(ctx context.Context, in *alertPath) (api.Alert, error) { return s.Store.Alert(ctx, in.ID) })
	register(s, route{"acknowledge-alert", http.MethodPost, "/alerts/{id}/acknowledge", "Mark an alert as seen", api.RoleCI},
		func(ctx context.Context, in *alertAcknowledgement) (api.Alert, error) {
			token, body := tokenOf(ctx), cmp.Or(in.Body, &api.Acknowledgement{})
			return s.Store.AcknowledgeAlert(ctx, in.ID, cmp.Or(token.Name, fmt.Sprint("token ", token.ID)), body.Note)
		})
	register(s, route{"reopen-alert", http.MethodPost, "/alerts/{id}/reopen", "Take an acknowledgement back", api.RoleCI},
		func(ctx context.Context, in *alertPath) (api.Alert, error) { return s.Store.ReopenAlert(ctx, in.ID) })
}
