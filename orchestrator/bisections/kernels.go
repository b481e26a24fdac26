package bisections

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// useOwnLaunches gives each side of a step its commit's own tuned values and launches, since today's may hide the culprit.
func (s Service) useOwnLaunches(ctx context.Context, request *api.RunRequest) error {
	present, err := runs.SuiteOf(*request)
	if err != nil {
		return err
	}
	if request.SuiteYAML, err = s.Runs.SuiteAt(ctx, *request, present, request.Bundle); err != nil || request.Compare == nil {
		return err
	}
	base, err := s.Runs.SuiteAt(ctx, *request, present, request.Compare.BaseBundle)
	if base != request.SuiteYAML {
		request.Compare.BaseSuiteDir, request.Compare.BaseSuiteYAML = request.SuiteDir, base
	}
	return err
}
