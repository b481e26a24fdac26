// Package conformancetest runs the conformance table in a back end's tests.
package conformancetest

import (
	"testing"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite/conformance"
)

// Options say what a back end claims to do.
type Options struct {
	// Lacks replaces conformance.Lacks, for a device that is only part of a back end.
	Lacks     func(job.Spec) bool
	Placement tensor.Placement
	// Skips, if set, leaves jobs out.
	Skips func(job.Spec) bool
}

// Run checks device against the whole table, one subtest a job.
func Run(t *testing.T, backendName string, device backend.Device, options Options) {
	specs, err := conformance.Jobs(backendName, seeded.Seed(t))
	if err != nil {
		t.Fatal(err)
	}
	if options.Lacks == nil {
		options.Lacks = conformance.Lacks
	}
	for _, spec := range specs {
		if options.Skips != nil && options.Skips(spec) {
			continue
		}
		t.Run(spec.Name+"/"+spec.Variant+"/"+spec.DType, func(t *testing.T) {
			want := job.OK
			if options.Lacks(spec) {
				want = job.Unsupported
			}
			result := measure.Run(spec, device, measure.Options{Placement: options.Placement})
			if result.Status != want || result.Fault != "" {
				t.Errorf("seed %d: status %s, want %s: %s", spec.Seed, result.Status, want, result.Reason)
			}
		})
	}
}
