package worker

import (
	"maps"
	"runtime"
	"strconv"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/internal/labels"
	"github.com/kernelfarm/kernelfarm/internal/protocol"
)

// machineLabels is what was discovered, overlaid with what was given.
func machineLabels(devices []protocol.Device, given map[string]string) map[string]string {
	all := map[string]string{
		"os":         runtime.GOOS,
		"os-version": host.OS(),
		"arch":       runtime.GOARCH,
		"cores":      strconv.Itoa(runtime.NumCPU()),
		labels.Chip:  host.Chip(),
	}
	if memory, err := host.TotalMemory(); err == nil {
		const gibibyte = 1 << 30
		all["memory-gb"] = strconv.FormatInt((memory+gibibyte/2)/gibibyte, 10)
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

func readHealth(dataDir string) api.Health {
	health := api.Health{State: host.ReadState()}
	if usage, err := disk.Usage(dataDir); err == nil {
		health.DiskFreeBytes = usage.Free
	}
	return health
}
