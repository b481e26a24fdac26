package host

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/internal/macos"
)

var openMac = sync.OnceValues(func() (*macos.System, error) { return macos.Open("") })

var sysctl = macos.Sysctl(unix.SysctlUint32)

var thermalNames = map[macos.ThermalState]string{
	macos.Nominal:  ThermalNominal,
	macos.Fair:     ThermalFair,
	macos.Serious:  ThermalSerious,
	macos.Critical: ThermalCritical,
}

func readPlatformState() State {
	mac, err := openMac()
	if err != nil {
		return State{}
	}
	s := State{Thermal: thermalNames[mac.ThermalState()], LowPower: mac.LowPowerMode(), Power: PowerMains, MemoryPressure: sysctl.MemoryPressure()}
	if mac.OnBattery() {
		s.Power = PowerBattery
	}
	return s
}

// KeepAwake holds off idle sleep until release is called. Closing a laptop's lid still puts it to sleep.
func KeepAwake() (release func(), err error) {
	mac, err := openMac()
	if err != nil {
		return nil, err
	}
	return mac.KeepAwake("kernelfarm is measuring a kernel")
}

func adjustMemory(m Memory) Memory {
	m.Available = max(m.Available, sysctl.AvailableMemory(m.Limit))
	return m
}

func osBuild() string {
	build, err := unix.Sysctl("kern.osversion")
	if err != nil {
		return ""
	}
	return "(" + build + ")"
}
