package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
)

type machineAction struct {
	Machine string `path:"machine" doc:"Name or ID."`
	Body    *api.MachineChange
}

func (s *Server) addMachineRoutes() {
	register(s, route{"list-machines", http.MethodGet, "/machines", "List the fleet", api.RoleRead},
		func(ctx context.Context, _ *none) ([]api.Machine, error) { return fleet.Machines(ctx, s.DB) })

	for _, action := range []struct {
		verb, summary string
		state         api.MachineState
	}{
		{"drain", "Let a machine finish its job and give it no more", api.Drained},
		{"reserve", "Lend a machine to a person until a stated time", api.Reserved},
		{"retire", "Take a machine out of the farm and revoke its token", api.Retired},
		{"resume", "Put a drained, reserved or quarantined machine back in service", api.Online},
	} {
		register(s, route{action.verb + "-machine", http.MethodPost, "/machines/{machine}/" + action.verb, action.summary, api.RoleAdmin},
			func(ctx context.Context, in *machineAction) (api.Machine, error) {
				return s.changeMachine(ctx, in, action.state)
			})
	}
}

func (s *Server) changeMachine(ctx context.Context, in *machineAction, state api.MachineState) (api.Machine, error) {
	var change api.MachineChange
	if in.Body != nil {
		change = *in.Body
	}
	machine, err := fleet.Machine(ctx, s.DB, in.Machine)
	switch {
	case err != nil:
	case state == api.Reserved && (change.Until == nil || !change.Until.After(time.Now())):
		err = huma.Error422UnprocessableEntity("a reservation needs an end that is in the future")
	case state != api.Reserved && change.Until != nil:
		err = huma.Error422UnprocessableEntity("only a reservation has an end")
	case state == api.Online:
		err = fleet.Resume(ctx, s.DB, machine.ID)
	default:
		err = fleet.Hold(ctx, s.DB, machine.ID, state, change)
	}
	if err != nil {
		return machine, err
	}
	s.Log.Info("a machine was changed", "machine", machine.Name, "to", state, "reason", change.Reason, "token", tokenOf(ctx).ID)
	return fleet.Machine(ctx, s.DB, machine.ID)
}
