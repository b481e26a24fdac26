// Package host reads facts about this machine, and its state at a moment.
package host

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/cpu"
	hostinfo "github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
)

// The thermal states, as macOS names them. Linux is mapped onto the same scale.
const (
	ThermalNominal  = "nominal"
	ThermalFair     = "fair"
	ThermalSerious  = "serious"
	ThermalCritical = "critical"
)

// The power sources.
const (
	PowerMains   = "ac"
	PowerBattery = "battery"
)

// State is the machine at one moment. What the platform does not tell is left zero.
type State struct {
	// Load is the one-minute load average.
	Load     *float64 `json:"load,omitempty"`
	Thermal  string   `json:"thermal,omitempty"`
	Celsius  float64  `json:"celsius,omitempty"`
	Power    string   `json:"power,omitempty"`
	LowPower bool     `json:"low_power,omitempty"`
	ClockMHz float64  `json:"clock_mhz,omitempty"`
	// MemoryPressure is "warning" or "critical" while a Mac is short of memory.
	MemoryPressure string `json:"memory_pressure,omitempty"`
	// CPUQuota is how many CPUs' worth of time a control group allows.
	CPUQuota float64 `json:"cpu_quota,omitempty"`
	// ThrottleEvents counts the times that heat has held the CPU back.
	ThrottleEvents int64 `json:"-"`
}

// ReadState reads the current state.
func ReadState() State {
	s := readPlatformState()
	if average, err := load.Avg(); err == nil {
		s.Load = &average.Load1
	}
	return s
}

func (s State) String() string {
	var facts []string
	add := func(known bool, format string, value any) {
		if known {
			facts = append(facts, fmt.Sprintf(format, value))
		}
	}
	if s.Load != nil {
		add(true, "load %.2f", *s.Load)
	}
	add(s.Thermal != "", "thermal state %s", s.Thermal)
	add(s.Celsius != 0, "%.0f °C", s.Celsius)
	add(s.ClockMHz != 0, "%.0f MHz", s.ClockMHz)
	add(s.Power != "", "power %s", s.Power)
	add(s.MemoryPressure != "", "memory pressure %s", s.MemoryPressure)
	add(s.LowPower, "%s", "low-power mode")
	add(s.CPUQuota != 0, "a quota of %g CPUs", s.CPUQuota)
	return strings.Join(facts, ", ")
}

// Hot reports whether the machine is shedding speed to cool down.
func (s State) Hot() bool { return s.Thermal == ThermalSerious || s.Thermal == ThermalCritical }

// ThrottledSince reports whether heat held the machine back between an earlier state and s.
// A quota or a power mode does not pass as heat does, so it is a condition of the series instead.
func (s State) ThrottledSince(earlier State) bool {
	return s.Hot() || earlier.Hot() || s.ThrottleEvents > earlier.ThrottleEvents
}

// Chip is the CPU's model name.
var Chip = sync.OnceValue(func() string {
	var model string
	if cpus, err := cpu.Info(); err == nil && len(cpus) > 0 {
		model = strings.Join(strings.Fields(cpus[0].ModelName), " ")
	}
	return cmp.Or(model, runtime.GOARCH)
})

// OS names the operating system with its version and build.
var OS = sync.OnceValue(func() string {
	platform, _, version, err := hostinfo.PlatformInformation()
	if err != nil || platform == "" {
		platform = runtime.GOOS
	}
	return strings.Join(strings.Fields(platform+" "+version+" "+osBuild()), " ")
})

// Memory is in bytes.
type Memory struct {
	// Limit is what is installed, or a container's limit if that is lower.
	Limit int64
	// Available is what this process can take now without swapping or being killed.
	Available int64
}

// ReadMemory reads the machine's memory.
func ReadMemory() (Memory, error) {
	system, err := mem.VirtualMemory()
	if err != nil {
		return Memory{}, err
	}
	return adjustMemory(Memory{int64(system.Total), int64(system.Available)}), nil
}
