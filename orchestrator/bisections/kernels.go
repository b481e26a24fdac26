package bisections

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
)

// useOwnLaunches gives each side of a step its commit's own tuned values, and its own suite where that has the same kernels for
// the same cases. A kernel's sources, arguments and sizes are part of its code, so those of today may not fit it, or may hide the culprit.
func (s Service) useOwnLaunches(ctx context.Context, request *api.RunRequest) error {
	present, err := runs.SuiteOf(*request)
	if err != nil {
		return err
	}
	if request.SuiteYAML, err = s.sourceAt(ctx, *request, present, request.Bundle); err != nil || request.Compare == nil {
		return err
	}
	base, err := s.sourceAt(ctx, *request, present, request.Compare.BaseBundle)
	if base != request.SuiteYAML {
		request.Compare.BaseSuiteDir, request.Compare.BaseSuiteYAML = request.SuiteDir, base
	}
	return err
}

func (s Service) sourceAt(ctx context.Context, request api.RunRequest, present *suite.Suite, bundle string) (string, error) {
	read := func(name string) (io.Reader, error) {
		text, err := s.Runs.Content.ReadFile(ctx, bundle, name, suite.MaxFileBytes+1)
		if errors.Is(err, db.ErrNotFound) {
			err = nil
		}
		return bytes.NewReader(text), err
	}
	name := path.Join(request.SuiteDir, path.Base(cmp.Or(request.SuiteFile, suite.DefaultFile)))
	chosen, beside := present.Untuned(), []string{name}
	if request.SuiteFile == "" && slices.Contains(suite.BuiltinNames(), present.Name) {
		beside = []string{path.Join(suite.BuiltinFolder, present.Name), path.Join(request.SuiteDir, present.Name)}
	}
	if len(present.Sources()) > 0 {
		file, err := read(name)
		if err != nil {
			return "", err
		}
		if own, err := suite.Read(name, file); err == nil && own.HasKernelsOf(present, request.Filter) {
			chosen = own
		}
	}
	for _, name := range beside {
		file, err := read(suite.TunedPath(name))
		if err != nil {
			return "", err
		}
		// A commit whose tuned file cannot be read is still measured.
		if tuned, err := chosen.WithTuned(name, file); err == nil {
			chosen = tuned
		}
	}
	return chosen.Source, nil
}
