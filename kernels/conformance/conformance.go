// Package conformance is the one table of small and odd cases that every back end must get right.
package conformance

import (
	_ "embed"

	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/kernels/suites"
)

//go:embed conformance.yaml
var source string

// Suite returns the table as a suite. Its jobs are checked and not timed.
func Suite() (*suites.Suite, error) { return suites.Parse("the conformance table", source) }

// Jobs lists the table for one back end.
func Jobs(backendName string, seed int64) ([]job.Spec, error) {
	suite, err := Suite()
	if err != nil {
		return nil, err
	}
	selection, err := suite.Select(suites.Filter{Backends: []string{backendName}})
	if err != nil {
		return nil, err
	}
	return selection.Jobs(nil, suites.Settings{Seed: seed}), nil
}
