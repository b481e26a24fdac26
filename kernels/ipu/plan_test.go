package ipu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/suite"
)

func TestOnlyWhatCannotFitIsRefusedAndBeforeAnyMemoryIsTouched(t *testing.T) {
	device := openDouble(t, nil)
	tuned := []string{backend.Tuned}
	specs := suiteJobs(t, "serving", suite.Filter{Variants: tuned})
	specs = append(specs, suiteJobs(t, "training", suite.Filter{Variants: tuned, Cases: []string{"*/forward", "*/backward", "*-row-sums"}})...)
	specs = append(specs, suiteJobs(t, "dispatch", suite.Filter{Variants: []string{backend.Vendor}})...)
	for _, spec := range suiteJobs(t, "chunked", suite.Filter{}) {
		specs = append(specs, spec)
		spec.Variant = backend.Vanilla
		specs = append(specs, spec)
	}
	long := withParams(t, chunkedJob(t, "8x2048x128-q2-kv2/forward"), map[string]any{"seq": 32768})
	long.Name = "long"
	specs = append(specs, long)
	long.Variant = backend.Vanilla
	specs = append(specs, long)

	var refused []string
	for _, spec := range specs {
		if _, err := device.Plan(taskOf(t, spec)); err != nil {
			status, fault := backend.Outcome(err)
			assert.Equal(t, job.Unsupported, status)
			assert.Empty(t, fault)
			assert.ErrorContains(t, err, "does not fit in the IPU's memory")
			refused = append(refused, spec.String())
		}
	}
	assert.Equal(t, []string{"gpt-25m/backward tuned f32 ipu", "logits vendor f32 ipu", "long vanilla f16 ipu"}, refused)
}

func TestTheSmallestServingAndTrainingCasesRun(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds on the double")
	}
	device := openDouble(t, nil)
	tuned := []string{backend.Tuned}
	for _, spec := range suiteJobs(t, "serving", suite.Filter{Variants: tuned, Cases: []string{"*_BS1/forward"}}) {
		result := runOK(t, spec, device)
		assert.Equal(t, job.TimerWall, result.Timer)
		assert.NotNil(t, result.Cycles)
	}
	for _, spec := range suiteJobs(t, "training", suite.Filter{Variants: tuned, DTypes: []string{"f16"}, Cases: []string{"gpt-smoke/backward"}}) {
		spec.Timer = job.TimerNone
		runOK(t, spec, device)
	}
}
