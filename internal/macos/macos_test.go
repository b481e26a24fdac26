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

	standIn.Set("thermal-pressure", 3)
	standIn.Set("low-power", 1)
	require.Equal(t, []any{Serious, true, false, 10}, facts())

	standIn.Set("on-battery", 1)
	standIn.Set("gpu-cores", 0)
	require.Equal(t, []any{Serious, true, true, 0}, facts())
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
