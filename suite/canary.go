package suite

import (
	"maps"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
)

// Canaries lists the jobs that show the health of the given back ends.
func Canaries(backends []string) ([]job.Spec, error) {
	var entries []map[string]any
	for _, b := range kernels.Catalog() {
		entry := map[string]any{"name": "canary", "backends": b.Name}
		maps.Copy(entry, b.Canary)
		entries = append(entries, entry)
	}
	source, err := yaml.Marshal(map[string]any{"suite": "canary", "benchmarks": entries})
	if err != nil {
		return nil, err
	}
	canaries, err := Parse("the canary", string(source))
	if err != nil {
		return nil, err
	}
	specs := canaries.All().Jobs(backends, Settings{Seed: NewSeed()})
	for i := range specs {
		// It runs with every run, so it has to be brief.
		budget := &specs[i].Budget
		budget.WarmUp, budget.MinSampling, budget.MaxSampling = 0.02, 0.03, 0.06
	}
	return specs, nil
}
