package macos

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
)

func openStandIn(t *testing.T) (*System, *metaltest.StandIn) {
	standIn := metaltest.NewStandIn(t)
	mac, err := Open(standIn.Path)
	require.NoError(t, err)
	return mac, standIn
}

func TestFactsFollowTheMachine(t *testing.T) {
	mac, standIn := openStandIn(t)
	facts := func() []any { return []any{mac.ThermalState(), mac.LowPowerMode(), mac.OnBattery(), mac.GPUCores()} }
	require.Equal(t, []any{Nominal, false, false, 10}, facts())

	standIn.Set("thermal-pressure", 2)
	standIn.Set("low-power", 1)
	require.Equal(t, []any{Serious, true, false, 10}, facts())

	standIn.Set("on-battery", 1)
	standIn.Set("gpu-cores", 0)
	require.Equal(t, []any{Serious, true, true, 0}, facts())
}

func TestHeavyPressureIsThrottling(t *testing.T) {
	mac, standIn := openStandIn(t)
	for level, want := range []ThermalState{Nominal, Fair, Serious, Critical, Critical} {
		standIn.Set("thermal-pressure", level)
		require.Equal(t, want, mac.ThermalState(), "level %d", level)
	}
}

func TestMemoryFollowsTheKernelsOwnLevels(t *testing.T) {
	values := map[string]uint32{"kern.memorystatus_level": 75}
	read := Sysctl(func(name string) (uint32, error) { return values[name], nil })
	require.EqualValues(t, 6<<30, read.AvailableMemory(8<<30))
	for level, want := range map[uint32]string{1: "", 2: "warning", 4: "critical"} {
		values["kern.memorystatus_vm_pressure_level"] = level
		require.Equal(t, want, read.MemoryPressure())
	}
}

func TestKeepAwakeEndsItsActivityOnce(t *testing.T) {
	mac, standIn := openStandIn(t)
	release, err := mac.KeepAwake("a test")
	require.NoError(t, err)
	require.Equal(t, 1, standIn.Get("activities"))
	release()
	release()
	require.Zero(t, standIn.Get("activities"))
}
