package httpapi

import (
	"context"
	"net/http"
	"reflect"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/tuning"
)

type tuningTaskPath struct {
	ID   int64 `path:"id"`
	Task int   `path:"task" minimum:"0" maximum:"1000000" doc:"Its position among the tuning's tasks, from 0."`
}

// addTuningRoutes comes before any route that has defines. A tuning is submitted as a run with "tune".
func (s *Server) addTuningRoutes() {
	// A define is a number, a boolean or a word, whatever Go holds it as.
	s.api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[job.Defines](), reflect.TypeFor[map[string]any]())
	register(s, route{"list-tunings", http.MethodGet, "/tunings", "List tunings, newest first", api.RoleRead},
		func(ctx context.Context, in *pageQuery) ([]api.Tuning, error) {
			return tuning.List(ctx, s.DB, in.page())
		})
	register(s, route{"get-tuning", http.MethodGet, "/tunings/{id}", "Get a tuning, with its best so far or its winners", api.RoleRead},
		func(ctx context.Context, in *runPath) (api.Tuning, error) { return tuning.Get(ctx, s.DB, in.ID) })
	register(s, route{"get-tuning-task", http.MethodGet, "/tunings/{id}/tasks/{task}", "Get a task's tries, and how each parameter matters", api.RoleRead},
		func(ctx context.Context, in *tuningTaskPath) (api.TuningDetail, error) {
			return tuning.Detail(ctx, s.DB, in.ID, in.Task)
		})
	register(s, route{"cancel-tuning", http.MethodPost, "/tunings/{id}/cancel", "Ask a tuning to stop", api.RoleCI},
		func(ctx context.Context, in *runPath) (api.Tuning, error) {
			t, err := tuning.Get(ctx, s.DB, in.ID)
			if err == nil {
				_, err = s.Runs.Cancel(ctx, in.ID)
			}
			return t, err
		})
}
