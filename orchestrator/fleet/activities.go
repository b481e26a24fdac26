package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Activities implements workflows.FleetActivities.
type Activities struct {
	DB   *db.Pool
	Log  *slog.Logger
	Pace health.Pace
}

var _ workflows.FleetActivities = (*Activities)(nil)

// MachineAbsent reports whether a machine's worker is gone.
func (a *Activities) MachineAbsent(ctx context.Context, machineID string) (bool, error) {
	return Absent(ctx, a.DB, machineID)
}

// CanaryJobs lists the canaries for a machine's real devices: those of the given back ends, or all.
func (a *Activities) CanaryJobs(ctx context.Context, machineID string, backends []string) ([]job.Spec, error) {
	machine, err := Machine(ctx, a.DB, machineID)
	if err != nil {
		return nil, err
	}
	var checked []string
	for _, d := range machine.Devices {
		if d.Absent == "" && !d.Emulated && (backends == nil || slices.Contains(backends, d.Backend)) {
			checked = append(checked, d.Backend)
		}
	}
	return suite.Canaries(checked)
}

// RecordCanary stores a reading, which may quarantine or readmit the machine.
func (a *Activities) RecordCanary(ctx context.Context, machineID, attempt string, spec job.Spec, result job.Result) error {
	result = result.Vetted(spec)
	canary := Canary{MachineID: machineID, Backend: spec.Backend, Attempt: attempt}
	switch c := result.Conditions; {
	case result.Status == job.OK && len(result.Samples) > 0:
		canary.Class = fmt.Sprintf("%s, %s, %d threads, %s", c.Device, c.Path, c.Threads, spec.Definition)
		canary.Seconds = slices.Min(result.Samples)
	case result.Status == job.Incorrect:
		canary.Grade = health.Wrong
	case result.Status == job.Unsupported && result.Fault == "":
		return nil
	default:
		canary.Grade = health.Failed
	}
	before, err := Machine(ctx, a.DB, machineID)
	if err != nil {
		return err
	}
	err = RecordCanary(ctx, a.DB, canary, a.Pace)
	if errors.Is(err, db.ErrInvalid) {
		canary.Class, canary.Seconds, canary.Grade = "", 0, health.Failed
		err = RecordCanary(ctx, a.DB, canary, a.Pace)
	}
	if err != nil {
		return err
	}
	after, err := Machine(ctx, a.DB, machineID)
	if err == nil && (after.State != before.State || after.Warning != before.Warning) {
		a.Log.Warn("the canary changed a machine's standing", "machine", after.Name, "state", after.State, "reason", after.Reason+after.Warning)
	}
	return err
}

// PostponeCanary leaves a canary that could not run to the periodic check.
func (a *Activities) PostponeCanary(ctx context.Context, machineID string) error {
	return MakeCanaryDue(ctx, a.DB, machineID, a.Pace.Recheck)
}
