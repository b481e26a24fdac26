package runs

import (
	"context"
	"errors"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/suite"
)

// checkSecrets refuses a run whose jobs, on either side, name a secret that they could not be given.
func (s *Service) checkSecrets(ctx context.Context, request api.RunRequest, suite *suite.Suite, plan planner.Plan) error {
	selection, err := suite.Select(request.Filter)
	if err != nil {
		return BadRequest{err}
	}
	names := selection.Secrets()
	// Only the plan knows which of the base's jobs will run.
	for _, lane := range plan.Lanes {
		for _, spec := range lane.Jobs {
			names = append(names, spec.SecretNames()...)
		}
	}
	slices.Sort(names)
	_, err = s.Secrets.Values(ctx, request.Project, slices.Compact(names))
	if errors.Is(err, db.ErrInvalid) {
		return BadRequest{err}
	}
	return err
}
