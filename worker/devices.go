package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/hostlock"
)

// A driver or a GPU's fabric mostly comes up soon after the worker, so the looks start often and then grow rare.
const firstLook, rarestLook = 15 * time.Second, 5 * time.Minute

// deviceList is what the machine has been found to have.
type deviceList struct {
	mutex   sync.Mutex
	devices []protocol.Device
}

func (l *deviceList) get() []protocol.Device {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.devices
}

// include takes a new list, but for devices that were there before: one that has gone must go on failing its jobs, not leave their runs.
// It returns the back ends that have become usable.
func (l *deviceList) include(found []protocol.Device) (appeared []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	merged := slices.Clone(found)
	for i, now := range found {
		at := slices.IndexFunc(l.devices, func(d protocol.Device) bool { return d.Backend == now.Backend })
		switch {
		case at < 0:
		case l.devices[at].Absent == "", l.devices[at].Failing && now.Absent != "":
			merged[i] = l.devices[at]
		case now.Absent == "":
			appeared = append(appeared, now.Backend)
		}
	}
	l.devices = merged
	return appeared
}

// lookForDevices finds those that appear after the worker has started. The next heartbeat tells the farm.
func (a *agent) lookForDevices(ctx context.Context, wait time.Duration) {
	for ; pause.For(ctx, wait) == nil; wait = min(2*wait, rarestLook) {
		if devices := a.devices.get(); len(protocol.Present(devices)) == len(devices) {
			return
		}
		found, err := a.discoverBetweenJobs(ctx)
		if err != nil {
			a.Log.Debug("looking for new devices", "error", err)
		} else if appeared := a.devices.include(found); appeared != nil {
			a.Log.Info("found a new device", "backends", appeared)
		}
	}
}

// discoverBetweenJobs holds the host, since starting a runner would disturb a measurement.
func (a *agent) discoverBetweenJobs(ctx context.Context) ([]protocol.Device, error) {
	lock, err := hostlock.Acquire(ctx, a.Supervisor.LockFile, func() {})
	if err != nil {
		return nil, err
	}
	found, err := a.Supervisor.Discover(ctx)
	return found, errors.Join(err, lock.Close())
}
