package runs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/suite"
)

// This file lets the farm run one suite on the files of many commits.

// BundleFromHistory stores the files of the commit at a position of a history bundle.
func (s *Service) BundleFromHistory(ctx context.Context, historyDigest string, position int) (digest string, err error) {
	history, pipe := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		err := s.Content.WriteBundle(ctx, pipe, historyDigest)
		pipe.CloseWithError(err)
		copied <- err
	}()
	files, err := bundle.FromHistory(ctx, history, position)
	_ = history.Close()
	copyErr := <-copied
	_, ourDisk := errors.AsType[*fs.PathError](err)
	switch ourStore := copyErr != nil && !errors.Is(copyErr, io.ErrClosedPipe); {
	case err == nil:
	case errors.Is(copyErr, db.ErrNotFound):
		return "", Refuse(errors.New("the history has gone from the farm's store"))
	case ourDisk, ourStore, ctx.Err() != nil:
		return "", err
	default:
		return "", Refuse(fmt.Errorf("the history cannot be read: %w", err))
	}
	defer files.Close()
	_, err = files.Send(ctx, s.Content)
	return files.Digest, err
}

// SuiteAt is the text of the suite to run on a commit's bundle. It has the commit's tuned values, and is the commit's own where that
// has the same kernels for the same cases. A kernel's sources, arguments and sizes are part of its code, so today's may not fit it.
func (s *Service) SuiteAt(ctx context.Context, request api.RunRequest, present *suite.Suite, bundle string) (string, error) {
	own, err := s.ownSuite(ctx, request, present, bundle)
	if err != nil {
		return "", err
	}
	chosen := present.Untuned()
	if own != nil && own.HasKernelsOf(present, request.Filter) {
		chosen = own
	}
	return s.tunedAt(ctx, request, chosen, bundle)
}

func suitePath(request api.RunRequest) string {
	return path.Join(request.SuiteDir, path.Base(cmp.Or(request.SuiteFile, suite.DefaultFile)))
}

// readAt takes a file that the bundle lacks for an empty one.
func (s *Service) readAt(ctx context.Context, bundle, name string, mostBytes int64) ([]byte, error) {
	text, err := s.Content.ReadFile(ctx, bundle, name, mostBytes)
	if errors.Is(err, db.ErrNotFound) {
		err = nil
	}
	return text, err
}

// ownSuite is the commit's version of a suite, or nil if it has none that can be read.
func (s *Service) ownSuite(ctx context.Context, request api.RunRequest, present *suite.Suite, bundle string) (*suite.Suite, error) {
	text, err := s.readAt(ctx, bundle, suitePath(request), suite.MaxFileBytes+1)
	if own, unreadable := suite.Read(suitePath(request), bytes.NewReader(text)); unreadable == nil && own.Name == present.Name {
		return own, err
	}
	return nil, err
}

func (s *Service) tunedAt(ctx context.Context, request api.RunRequest, chosen *suite.Suite, bundle string) (string, error) {
	beside := []string{suitePath(request)}
	if request.SuiteFile == "" && slices.Contains(suite.BuiltinNames(), chosen.Name) {
		beside = []string{path.Join(suite.BuiltinFolder, chosen.Name), path.Join(request.SuiteDir, chosen.Name)}
	}
	for _, name := range beside {
		text, err := s.readAt(ctx, bundle, suite.TunedPath(name), suite.MaxFileBytes+1)
		if err != nil {
			return "", err
		}
		// A commit whose tuned file cannot be read is still measured.
		if tuned, err := chosen.WithTuned(name, bytes.NewReader(text)); err == nil {
			chosen = tuned
		}
	}
	return chosen.Source, nil
}
