package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

type schedulePath struct {
	Name string `path:"name"`
}

// A schedule runs commands long after its maker's token has gone, so changing one takes an admin.
func (s *Server) addScheduleRoutes() {
	service := schedules.Service{Runs: s.Runs}
	register(s, route{"create-schedule", http.MethodPost, "/schedules", "Make a run recur", api.RoleAdmin},
		func(ctx context.Context, in *withBody[api.ScheduleRequest]) (api.Schedule, error) {
			return service.Create(ctx, in.Body)
		})
	register(s, route{"list-schedules", http.MethodGet, "/schedules", "List schedules", api.RoleRead},
		func(ctx context.Context, _ *none) ([]api.Schedule, error) { return schedules.List(ctx, s.DB) })
	register(s, route{"get-schedule", http.MethodGet, "/schedules/{name}", "Get a schedule, with its latest and its coming firings", api.RoleRead},
		func(ctx context.Context, in *schedulePath) (api.Schedule, error) { return service.Get(ctx, in.Name) })
	register(s, route{"pause-schedule", http.MethodPost, "/schedules/{name}/pause", "Stop a schedule from firing", api.RoleAdmin},
		func(ctx context.Context, in *schedulePath) (api.Schedule, error) {
			return service.Pause(ctx, in.Name, true)
		})
	register(s, route{"resume-schedule", http.MethodPost, "/schedules/{name}/resume", "Let a paused schedule fire again", api.RoleAdmin},
		func(ctx context.Context, in *schedulePath) (api.Schedule, error) {
			return service.Pause(ctx, in.Name, false)
		})
	register(s, route{"trigger-schedule", http.MethodPost, "/schedules/{name}/trigger", "Start a schedule's run now", api.RoleCI},
		func(ctx context.Context, in *schedulePath) (api.Run, error) { return service.Trigger(ctx, in.Name) })
	register(s, route{"delete-schedule", http.MethodDelete, "/schedules/{name}", "Delete a schedule, but not its runs", api.RoleAdmin},
		func(ctx context.Context, in *schedulePath) (api.Schedule, error) { return service.Delete(ctx, in.Name) })
}
