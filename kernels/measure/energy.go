package measure

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// powercap has the CPU's energy counters (RAPL). Linux shows them only to root, unless the owner opens them.
const powercap = "/sys/class/powercap"

// energy is a reading of each CPU package's counter, in microjoules.
type energy struct {
	at       time.Time
	packages map[string]float64
}

func readEnergy(root string) energy {
	e := energy{at: time.Now(), packages: map[string]float64{}}
	zones, _ := filepath.Glob(filepath.Join(root, "intel-rapl:*"))
	for _, zone := range zones {
		// The other zones are parts of a package, or hold it.
		name, _ := os.ReadFile(filepath.Join(zone, "name"))
		text, _ := os.ReadFile(filepath.Join(zone, "energy_uj"))
		if value, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil && strings.HasPrefix(string(name), "package") {
			e.packages[zone] = value
		}
	}
	return e
}

// wattsSince is 0 if there are no counters, or one has wrapped.
func (e energy) wattsSince(start energy) float64 {
	joules := 0.0
	for zone, before := range start.packages {
		if e.packages[zone] < before {
			return 0
		}
		joules += (e.packages[zone] - before) / 1e6
	}
	if joules == 0 {
		return 0
	}
	return joules / e.at.Sub(start.at).Seconds()
}

// withEnergy adds the CPU's power, if it was read, and the energy of an iteration at the device's power.
func withEnergy(facts job.Facts, cpuWatts float64, seconds *float64) job.Facts {
	all := job.Facts{}
	if maps.Copy(all, facts); cpuWatts > 0 {
		all[job.FactWatts] = cpuWatts
	}
	if all[job.FactWatts] == 0 || seconds == nil {
		return facts
	}
	all[job.FactJoules] = all[job.FactWatts] * *seconds
	return all
}
