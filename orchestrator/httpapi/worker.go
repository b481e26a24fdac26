package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
)

func (s *Server) addWorkerRoutes() {
	s.addLogRoutes()
	register(s, route{"enrol", http.MethodPost, "/worker/enroll", "Trade an enrolment token for a machine's own", api.RoleEnroll}, s.enrol)
	register(s, route{"heartbeat", http.MethodPost, "/worker/heartbeat", "Report that a machine is alive, and how it is", api.RoleWorker}, s.heartbeat)
}

func (s *Server) enrol(ctx context.Context, in *withBody[api.Enrolment]) (api.Identity, error) {
	if err := cmp.Or(checkProtocol(in.Body.Protocol), unprocessable(labels.CheckName(in.Body.Name))); err != nil {
		return api.Identity{}, err
	}
	identity, err := fleet.Enrol(ctx, s.DB, in.Body, tokenOf(ctx).Role == api.RoleAdmin, s.Runs.Pace.Recheck)
	if err == nil {
		s.Log.Info("a machine enrolled", "machine", in.Body.Name, "token", tokenOf(ctx).ID)
	}
	return identity, err
}

func (s *Server) heartbeat(ctx context.Context, in *withBody[api.Heartbeat]) (none, error) {
	beat, machineID := in.Body, tokenOf(ctx).MachineID
	if err := checkProtocol(beat.Protocol); err != nil {
		return none{}, cmp.Or(fleet.RecordOutdatedWorker(ctx, s.DB, machineID, beat.Version, beat.Protocol), err)
	}
	if err := cmp.Or(labels.CheckName(beat.Name), labels.Check(beat.Labels)); err != nil {
		return none{}, unprocessable(err)
	}
	if beat.Labels == nil {
		beat.Labels = map[string]string{}
	}
	beat.Labels[labels.Name] = beat.Name
	return none{}, fleet.RecordHeartbeat(ctx, s.DB, machineID, beat)
}

func checkProtocol(workerProtocol int) error {
	advice := "the worker is too old: upgrade kfarm on this machine"
	switch {
	case workerProtocol > api.WorkerProtocol:
		advice = "the worker is newer than the orchestrator: upgrade that first"
	case workerProtocol == api.WorkerProtocol:
		return nil
	}
	return huma.NewError(http.StatusUpgradeRequired, fmt.Sprintf("%s (the worker speaks protocol %d, and the orchestrator %d)",
		advice, workerProtocol, api.WorkerProtocol))
}

func unprocessable(err error) error {
	if err == nil {
		return nil
	}
	return huma.Error422UnprocessableEntity(err.Error())
}
