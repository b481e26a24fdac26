package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"runtime"
	"strconv"
	"sync"

	"github.com/shirou/gopsutil/v4/disk"
	hostinfo "github.com/shirou/gopsutil/v4/host"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// Labels is what was discovered, overlaid with what was given.
func Labels(devices []protocol.Device, given map[string]string) map[string]string {
	all := map[string]string{
		"os":         runtime.GOOS,
		"os-version": host.OS(),
		"arch":       runtime.GOARCH,
		"cores":      strconv.Itoa(runtime.NumCPU()),
		labels.Chip:  host.Chip(),
	}
	if memory, err := host.ReadMemory(); err == nil {
		const gibibyte = 1 << 30
		all["memory-gb"] = strconv.FormatInt((memory.Limit+gibibyte/2)/gibibyte, 10)
	}
	for _, d := range devices {
		if d.Absent != "" {
			continue
		}
		maps.Copy(all, d.Labels)
		all[d.Backend] = d.Chip
		// The CPU comes first, so an accelerator names the machine's class.
		if !d.Emulated {
			all[labels.Chip] = d.Chip
		}
	}
	maps.Copy(all, given)
	return all
}

// readHealth also gives a full disk its room back, so that an idle machine recovers without a job.
func (a *agent) readHealth() api.Health {
	health := api.Health{State: host.ReadState(), DiskTrouble: a.Supervisor.DiskTrouble()}
	if usage, err := disk.Usage(a.DataDir); err == nil {
		health.DiskFreeBytes = usage.Free
	}
	health.Sandbox = a.Supervisor.Confinement()
	if health.DiskTrouble != "" {
		// Removing large trees must not hold up the heartbeat.
		go a.Supervisor.RelieveDisk(context.Background())
	}
	return health
}

// hostID is the same across restarts, and differs for a copy of the data directory, on this host or another.
func (a *agent) hostID() string {
	sum := sha256.Sum256([]byte(hardwareID() + a.DataDir))
	return fmt.Sprintf("%x", sum[:16])
}

// hardwareID is empty where the system does not tell.
var hardwareID = sync.OnceValue(func() string {
	id, _ := hostinfo.HostID()
	return id
})
