package host

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	hostinfo "github.com/shirou/gopsutil/v4/host"
)

// sysFiles is a root file system with /sys and /proc.
type sysFiles struct{ fs.FS }

var system = sysFiles{os.DirFS("/")}

func readPlatformState() State     { return system.state() }
func adjustMemory(m Memory) Memory { return system.confine(m) }

func osBuild() string {
	kernel, err := hostinfo.KernelVersion()
	if err != nil {
		return ""
	}
	return "(Linux " + kernel + ")"
}

func (f sysFiles) state() State {
	s := State{ClockMHz: f.clockMHz(), Power: f.power(), CPUQuota: f.cpuQuota()}
	s.Thermal, s.Celsius = f.thermal()
	s.LowPower = f.text("sys/firmware/acpi/platform_profile") == "low-power"
	for _, name := range f.glob("sys/devices/system/cpu/cpu[0-9]*/thermal_throttle/*_throttle_count") {
		count, _ := f.number(name)
		s.ThrottleEvents += count
	}
	return s
}

// cpuQuota is that of the tightest control group, or 0.
func (f sysFiles) cpuQuota() (cpus float64) {
	consider := func(quota, period string) {
		allowed, _ := parseNumber(quota) // "max" and -1 mean no limit.
		if every, _ := parseNumber(period); allowed > 0 && every > 0 {
			share := float64(allowed) / float64(every)
			cpus = min(cmp.Or(cpus, share), share)
		}
	}
	for _, group := range f.controlGroups() {
		quota, period, _ := strings.Cut(f.text(group+"/cpu.max"), " ")
		consider(quota, period)
	}
	consider(f.text("sys/fs/cgroup/cpu/cpu.cfs_quota_us"), f.text("sys/fs/cgroup/cpu/cpu.cfs_period_us"))
	return cpus
}

func (f sysFiles) clockMHz() float64 {
	var fastestKHz int64
	for _, name := range f.glob("sys/devices/system/cpu/cpufreq/policy*/scaling_cur_freq") {
		kHz, _ := f.number(name)
		fastestKHz = max(fastestKHz, kHz)
	}
	if fastestKHz > 0 {
		return float64(fastestKHz) / 1e3
	}
	// Virtual machines have no cpufreq.
	mHz, _ := strconv.ParseFloat(strings.TrimLeft(f.field("proc/cpuinfo", "cpu MHz"), "\t :"), 64)
	return mHz
}

// thermal is serious once any zone passes the point at which the kernel slows it down.
func (f sysFiles) thermal() (state string, celsius float64) {
	for _, zone := range f.glob("sys/class/thermal/thermal_zone*") {
		milliCelsius, ok := f.number(zone + "/temp")
		if !ok {
			continue
		}
		celsius = max(celsius, float64(milliCelsius)/1e3)
		if state == "" {
			state = ThermalNominal
		}
		for _, trip := range f.glob(zone + "/trip_point_*_type") {
			limit, _ := f.number(strings.TrimSuffix(trip, "type") + "temp")
			if f.text(trip) == "passive" && limit > 0 && milliCelsius >= limit {
				state = ThermalSerious
			}
		}
	}
	return state, celsius
}

func (f sysFiles) power() string {
	for _, supply := range f.glob("sys/class/power_supply/*") {
		// A wireless mouse is a battery too, with the scope Device.
		if f.text(supply+"/status") == "Discharging" && f.text(supply+"/scope") != "Device" {
			return PowerBattery
		}
	}
	return PowerMains
}

// confine lowers m to what the tightest control group allows. File cache counts as free.
func (f sysFiles) confine(m Memory) Memory {
	consider := func(group, limitFile, usageFile, cacheField string) {
		if limit, ok := f.number(group + limitFile); ok {
			used, _ := f.number(group + usageFile)
			cache, _ := parseNumber(f.field(group+"/memory.stat", cacheField))
			m = Memory{min(m.Limit, limit), min(m.Available, limit-max(0, used-cache))}
		}
	}
	for _, group := range f.controlGroups() {
		consider(group, "/memory.max", "/memory.current", "inactive_file ")
	}
	consider("sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_inactive_file ")
	return m
}

// controlGroups lists this process's version 2 group and its ancestors.
func (f sysFiles) controlGroups() []string {
	var groups []string
	for group := path.Clean("/" + f.field("proc/self/cgroup", "0::")); ; group = path.Dir(group) {
		groups = append(groups, path.Join("sys/fs/cgroup", group))
		if group == "/" {
			return groups
		}
	}
}

func (f sysFiles) glob(pattern string) []string {
	names, _ := fs.Glob(f.FS, pattern)
	return names
}

// text is a file's content. Most of these files are optional, so a missing one is empty.
func (f sysFiles) text(name string) string {
	content, _ := fs.ReadFile(f.FS, name)
	return strings.TrimSpace(string(content))
}

// field is the rest of the first line that starts with prefix.
func (f sysFiles) field(name, prefix string) string {
	for line := range strings.Lines(f.text(name)) {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (f sysFiles) number(name string) (int64, bool) { return parseNumber(f.text(name)) }

func parseNumber(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}
