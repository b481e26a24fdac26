package ipu_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
)

func TestEachErrorClassEndsTheJobItsOwnWay(t *testing.T) {
	for _, c := range []struct {
		point, injected string
		status          job.Status
		fault           job.Fault
		reason, resets  string
	}{
		{"compile", "memory", job.Unsupported, "", "does not fit in the IPU's memory", ""},
		{"compile", "stream", job.Unsupported, "", "does not fit in the IPU's memory", ""},
		{"compile", "link", job.Unsupported, "", "does not fit in the IPU's memory", ""},
		{"compile", "constraints", job.Unsupported, "", "does not fit in the IPU's memory", ""},
		{"run1", "application", job.Crashed, "", "run on IPU 1", ""},
		{"run1", "IPU_RESET", job.Lost, job.FaultTransient, "the IPU was reset after run on IPU 1", "-d 1\n"},
		{"load", "IPU_RESET", job.Lost, job.FaultTransient, "the IPU was reset after load on IPU 1", "-d 1\n"},
		{"attach", "IPU_RESET", job.Lost, job.FaultTransient, "the IPU was reset after attach on IPU 1", "-d 1\n"},
		{"run1", "PARTITION_RESET", job.Lost, job.FaultDeviceBroken, "asks for a PARTITION_RESET", ""},
		{"run1", "FULL_RESET", job.Lost, job.FaultDeviceBroken, "asks for a FULL_RESET", ""},
		{"run0", "unrecoverable", job.Lost, job.FaultDeviceBroken, "prepare on IPU 1", ""},
		{"run1", "unknown", job.Lost, job.FaultDeviceBroken, "run on IPU 1", ""},
		{"load", "system", job.Lost, job.FaultTransient, "load on IPU 1", ""},
		{"run1", "abort", job.Crashed, "", "no answer to run: the IPU runner ended with signal: aborted", ""},
	} {
		t.Run(c.injected+" at "+c.point, func(t *testing.T) {
			scenario := iputest.NewScenario(t)
			scenario.Fail(c.point, c.injected)
			// No other test's graph has this package hash, so the cache cannot spare a failing compile.
			scenario.Package(c.point)
			result := measure.Run(tinyJob(t), openDouble(t, options{ipu.OptionDevice: "1"}), measure.Options{})

			assert.Equal(t, c.status, result.Status)
			assert.Equal(t, c.fault, result.Fault)
			assert.Contains(t, result.Reason, c.reason)
			assert.Contains(t, result.Reason, "injected \""+c.injected+"\"\nat "+c.point)
			assert.Equal(t, c.resets, scenario.Resets())
			scenario.Hold(1)
		})
	}
}

func TestAFailedResetIsReported(t *testing.T) {
	iputest.NewScenario(t).Fail("run1", "IPU_RESET")
	// The stand-in gc-reset fails without this.
	t.Setenv("POPLAR_DOUBLE_STATE", "")
	result := measure.Run(tinyJob(t), openDouble(t, nil), measure.Options{})
	assert.Equal(t, job.FaultTransient, result.Fault)
	assert.Contains(t, result.Reason, "the IPU could not be reset (gc-reset: exit status")
}

func TestAnIPUThatPoplarCannotFindIsNoDevice(t *testing.T) {
	iputest.NewScenario(t).Devices(0)
	result := measure.Run(tinyJob(t), openDouble(t, nil), measure.Options{})
	assert.Equal(t, job.FaultNoDevice, result.Fault)
	assert.Equal(t, "Poplar finds no IPU with the ID 0,1", result.Reason)
}

func TestBusyIPUs(t *testing.T) {
	testenv.Slow(t)
	scenario := iputest.NewScenario(t)
	impatient := openDouble(t, options{ipu.OptionWait: "300ms"})
	releaseFirst := scenario.Hold(0)
	assert.Equal(t, "1", runOK(t, tinyJob(t), impatient).Conditions.Notes["ipu"], "a free IPU is taken")

	scenario.Hold(1)
	result := measure.Run(tinyJob(t), impatient, measure.Options{})
	assert.Equal(t, job.Lost, result.Status)
	assert.Equal(t, job.FaultTransient, result.Fault)
	assert.Contains(t, result.Reason, "other processes hold every IPU that may be used (2)")

	time.AfterFunc(time.Second, releaseFirst)
	assert.Equal(t, "0", runOK(t, tinyJob(t), openDouble(t, nil)).Conditions.Notes["ipu"], "one that comes free is taken")
}

func TestLibraryPrintsDoNotReachTheProtocol(t *testing.T) {
	iputest.NewScenario(t).Chatter(`{"protocol": 1, "class": "unrecoverable", "error": "only a log line"}`)
	runOK(t, tinyJob(t), openDouble(t, nil))
}

// The double refuses to compile while the variable is set.
func TestEngineOptionsAreClearedAndRecorded(t *testing.T) {
	const override = `{"debug.instrument": "true"}`
	t.Setenv("POPLAR_ENGINE_OPTIONS", override)
	notes := runOK(t, tinyJob(t), openDouble(t, options{ipu.OptionModel: "true"})).Conditions.Notes
	assert.Equal(t, override, notes["ignored POPLAR_ENGINE_OPTIONS"])
}
