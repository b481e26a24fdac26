package ipu_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
)

func TestOpenSaysWhatIsMissing(t *testing.T) {
	for name, c := range map[string]struct {
		options           options
		inventory, reason string
		fault             job.Fault
	}{
		"no SDK":             {options: options{ipu.OptionSDK: ""}, reason: "no Poplar SDK: source its enable script"},
		"no such directory":  {options: options{ipu.OptionSDK: "/no/such/sdk"}, reason: "/no/such/sdk: no such file"},
		"not an SDK":         {options: options{ipu.OptionSDK: t.TempDir()}, reason: "it has no include/poplar/Engine.hpp"},
		"no compiler":        {options: options{ipu.OptionCompiler: "/no/such/c++"}, reason: "no C++ compiler"},
		"misspelt option":    {options: options{"ipu.modle": "true"}, reason: `ipu.modle="true": unknown`},
		"bad model":          {options: options{ipu.OptionModel: "please"}, reason: "must be true or false"},
		"bad wait":           {options: options{ipu.OptionWait: "-1s"}, reason: "must be a duration"},
		"bad device":         {options: options{ipu.OptionDevice: "0,1"}, reason: "must be an ID"},
		"absent device":      {options: options{ipu.OptionDevice: "7"}, reason: "no IPU with the ID 7"},
		"a multi-IPU device": {options: options{ipu.OptionDevice: "2"}, reason: "no IPU with the ID 2"},
		"no device":          {inventory: `{"devices": []}`, reason: "lists no IPU"},
		"no list":            {inventory: `{}`, reason: "lists no IPU"},
		"not JSON":           {inventory: "driver not loaded", reason: `printed "driver not loaded\n"`},
		"all unhealthy": {
			inventory: `{"devices": [{"id": "0", "ipu error state": "memory failure"}]}`,
			reason:    `IPU 0 reports "memory failure"`, fault: job.FaultDeviceBroken,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("POPLAR_SDK_ENABLED", "")
			iputest.NewScenario(t).Inventory(c.inventory)
			config := iputest.Config(t)
			maps.Copy(config.Options, c.options)
			_, err := ipu.Backend.Open(config)
			require.ErrorContains(t, err, c.reason)

			status, fault := backend.Outcome(err)
			if c.fault == "" {
				c.fault = job.FaultNoDevice
			}
			assert.Equal(t, c.fault, fault)
			assert.Equal(t, 4, job.TallyOf([]job.Result{{Status: status, Fault: fault}}).Verdict(1).ExitCode())
		})
	}
}

func TestOpenFindsAnEnabledOrWholeSDK(t *testing.T) {
	poplar := iputest.Options(t)[ipu.OptionSDK]
	for _, c := range []struct{ enabled, option string }{{enabled: poplar}, {enabled: "/elsewhere", option: filepath.Dir(poplar)}} {
		t.Setenv("POPLAR_SDK_ENABLED", c.enabled)
		assert.Equal(t, filepath.Base(poplar), openDouble(t, options{ipu.OptionSDK: c.option}).Info().Driver)
	}
}

func TestOpenNeitherCompilesNorAttaches(t *testing.T) {
	scenario := iputest.NewScenario(t)
	config := protocol.Config{CacheDir: t.TempDir(), Options: iputest.Options(t)}
	assert.True(t, open(t, config).Info().Emulated)
	scenario.Hold(0)
	scenario.Hold(1)
	entries, err := os.ReadDir(config.CacheDir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

// The keys and values are in the forms that Graphcore's manual shows, with the drift that occurs.
const mixedInventory = `[warning] a line from the driver
{"devices": [
  {"id": "0", "target": "Fabric", "board type": "M2000", "ipu architecture": "ipu2", "ipu error state": "memory failure"},
  {"id": 1, "target": "Fabric", "board type": "M2000", "board variant": "N/A", "ipu architecture": "ipu2",
   "driver version": "1.0.56", "clock": "1850MHz", "average die temp": "39.2 C", "ipu error state": "N/A", "new": {"x": 1}},
  {"id": "2", "target": "PCIe", "board type": "C2", "ipu architecture": "ipu1"},
  {"id": "3", "target": "Multi IPU"}]}`

func TestInventoryGivesHealthAndConditions(t *testing.T) {
	scenario := iputest.NewScenario(t)
	scenario.Inventory(mixedInventory)
	scenario.Devices(3)
	device := openDouble(t, options{ipu.OptionWait: "0s"})
	assert.Equal(t, protocol.Info{
		Chip: "Graphcore M2000 (ipu2)", Driver: "poplar-double, driver 1.0.56",
		Labels: map[string]string{"ipus": "1", "ipus-unhealthy": "1", "ipu-architecture": "ipu2"},
	}, device.Info())

	spec := tinyJob(t)
	spec.Timer = job.TimerDevice
	result := runOK(t, spec, device)
	assert.Equal(t, "1", result.Conditions.Notes["ipu"])
	assert.InDelta(t, 39.2, result.Conditions.Celsius, 1e-9)
	assert.InDelta(t, 1850, result.Conditions.ClockMHz, 1e-9)
	assert.InEpsilon(t, *result.Cycles/1850e6, *result.Seconds, 1e-9)

	// The unhealthy IPU and the one of another kind are free, and must not be taken instead.
	scenario.Hold(1)
	assert.Equal(t, job.FaultTransient, measure.Run(spec, device, measure.Options{}).Fault)
}

func TestAnImplausibleClockGivesWayToPoplars(t *testing.T) {
	for _, clock := range []string{"20MHz", "N/A"} {
		iputest.NewScenario(t).Inventory(`{"devices": [{"id": "0", "clock": "` + clock + `"}]}`)
		conditions := runOK(t, tinyJob(t), openDouble(t, nil)).Conditions
		assert.InDelta(t, 1330, conditions.ClockMHz, 1e-9)
		assert.Equal(t, "Poplar's target", conditions.Notes["clock from"])
		assert.False(t, conditions.Throttled)
	}
}

func TestAClockThatFallsMarksTheResult(t *testing.T) {
	scenario := iputest.NewScenario(t)
	slowDown := func(building bool) {
		if !building {
			scenario.Inventory(`{"devices": [{"id": "0", "clock": "1000MHz"}]}`)
		}
	}
	result := measure.Run(tinyJob(t), openDouble(t, nil), measure.Options{Building: slowDown})
	require.Equal(t, job.OK, result.Status, result.Reason)
	assert.True(t, result.Conditions.Throttled)
}

func TestModelChecksAnswersWithoutACardAndGivesNoTime(t *testing.T) {
	scenario := iputest.NewScenario(t)
	scenario.Inventory(`{"devices": []}`)
	scenario.Devices(0)
	spec := chunkedJob(t, "4x6x2-q3-kv2/backward")
	spec.Timer = job.TimerDevice
	result := runWithTwin(t, spec, openDouble(t, options{ipu.OptionModel: "true"}))
	assert.Equal(t, "Graphcore IPUModel (ipu2)", result.Conditions.Device)
	assert.Zero(t, result.Timing)
	assert.Zero(t, result.Twin.Timing)
	assert.Nil(t, result.TFLOPs)
}
