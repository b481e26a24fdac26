package host

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func filesOf(files map[string]string) sysFiles {
	root := fstest.MapFS{}
	for name, content := range files {
		root[name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return sysFiles{root}
}

func TestAHotLaptop(t *testing.T) {
	state := filesOf(map[string]string{
		"sys/class/thermal/thermal_zone0/temp":                             "96000",
		"sys/class/thermal/thermal_zone0/trip_point_0_type":                "passive",
		"sys/class/thermal/thermal_zone0/trip_point_0_temp":                "95000",
		"sys/class/thermal/thermal_zone1/temp":                             "40000",
		"sys/class/power_supply/BAT0/status":                               "Discharging",
		"sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq":          "1200000",
		"sys/devices/system/cpu/cpu0/thermal_throttle/core_throttle_count": "7",
	}).state()
	require.Equal(t, State{Thermal: ThermalSerious, Celsius: 96, Power: PowerBattery, ClockMHz: 1200, ThrottleEvents: 7}, state)
	require.True(t, state.ThrottledSince(state))
}

func TestAContainer(t *testing.T) {
	files := filesOf(map[string]string{
		"proc/self/cgroup":                  "0::/jobs/one",
		"proc/cpuinfo":                      "processor\t: 0\ncpu MHz\t\t: 2445.406",
		"sys/fs/cgroup/jobs/one/memory.max": "max",
		"sys/fs/cgroup/jobs/one/cpu.stat":   "nr_periods 9\nnr_throttled 3",
		"sys/fs/cgroup/jobs/one/cpu.max":    "400000 100000",
		"sys/fs/cgroup/jobs/cpu.max":        "150000 100000",
		"sys/fs/cgroup/cpu.max":             "max 100000",
		"sys/fs/cgroup/jobs/memory.max":     "1000",
		"sys/fs/cgroup/jobs/memory.current": "700",
		"sys/fs/cgroup/jobs/memory.stat":    "active_file 5\ninactive_file 100",
	})
	require.Equal(t, Memory{Limit: 1000, Available: 400}, files.confine(Memory{Limit: 5000, Available: 4000}))
	state := files.state()
	require.Equal(t, State{Power: PowerMains, ClockMHz: 2445.406, CPUQuota: 1.5}, state)
	require.Equal(t, 0.5, filesOf(map[string]string{"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "50000", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000"}).cpuQuota())
}

func TestOnlyHeatThrottlesAndNotAQuotaOrAPowerMode(t *testing.T) {
	standing := State{LowPower: true, CPUQuota: 1.5, ThrottleEvents: 2}
	require.False(t, standing.ThrottledSince(standing))
	require.True(t, State{ThrottleEvents: 3}.ThrottledSince(standing))
}
