package bisections

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
)

// useOwnLaunches gives each side of a step its commit's own suite, where that has the same kernels for the same cases.
// A kernel's sources, arguments and sizes are part of its code, so the suite of today may not fit it, or may hide the culprit.
func (s Service) useOwnLaunches(ctx context.Context, request *api.RunRequest) error {
	present, err := runs.SuiteOf(*request)
	if err != nil || len(present.Sources()) == 0 {
		return err
	}
	name := path.Join(request.SuiteDir, path.Base(cmp.Or(request.SuiteFile, suite.DefaultFile)))
	sourceAt := func(bundle string) (string, error) {
		text, err := s.Runs.Content.ReadFile(ctx, bundle, name, suite.MaxFileBytes+1)
		if err != nil && !errors.Is(err, db.ErrNotFound) {
			return "", err
		}
		if own, err := suite.Read(name, bytes.NewReader(text)); err == nil && own.HasKernelsOf(present, request.Filter) {
			return own.Source, nil
		}
		return present.Source, nil
	}
	if request.SuiteYAML, err = sourceAt(request.Bundle); err != nil || request.Compare == nil {
		return err
	}
	request.Compare.BaseSuiteDir = request.SuiteDir
	request.Compare.BaseSuiteYAML, err = sourceAt(request.Compare.BaseBundle)
	return err
}
