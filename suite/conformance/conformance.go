// Package conformance is the one table of small and odd cases that every back end must get right. The back ends' tests run
// it, and so does "kfarm doctor" on a user's own machine.
package conformance

import (
	_ "embed"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/suite"
)

//go:embed conformance.yaml
var source string

// Suite returns the table as a suite. Its jobs are checked and not timed.
func Suite() (*suite.Suite, error) { return suite.Parse("the conformance table", source) }

// Jobs lists the table for one back end.
func Jobs(backendName string, seed int64) ([]job.Spec, error) {
	parsed, err := Suite()
	if err != nil {
		return nil, err
	}
	selection, err := parsed.Select(suite.Filter{Backends: []string{backendName}})
	if err != nil {
		return nil, err
	}
	return selection.Jobs(nil, suite.Settings{Seed: seed}), nil
}

// Sample keeps, for each operation and dtype, the tuned job that does the most work.
func Sample(specs []job.Spec) []job.Spec {
	var sample []job.Spec
	for _, spec := range specs {
		if spec.Variant != backend.Tuned {
			continue
		}
		i := slices.IndexFunc(sample, func(s job.Spec) bool { return s.Op == spec.Op && s.DType == spec.DType })
		if i < 0 {
			sample = append(sample, spec)
		} else if spec.Work.FLOPs > sample[i].Work.FLOPs {
			sample[i] = spec
		}
	}
	return sample
}
