package supervise

import (
	"context"
	"fmt"
	"io"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/bundle"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// Sources are where a machine gets what is not in its cache.
type Sources struct {
	// Fetch opens a bundle of the job in hand.
	Fetch func(ctx context.Context, digest string) (io.ReadCloser, error)
}

// unpack checks the whole bundle's digest before it reads any of it.
func (s *Supervisor) unpack(ctx context.Context, spec job.Spec, w workspace) (*job.Result, error) {
	download, err := s.Fetch(ctx, spec.Workspace.Bundle)
	if err != nil {
		return nil, fmt.Errorf("fetching the files: %w", err)
	}
	defer download.Close()
	file, err := atomicfile.Scratch(string(w))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := bundle.Copy(file, download, spec.Workspace.Bundle); err != nil {
		return nil, fmt.Errorf("fetching the files: %w", err)
	}
	if err := bundle.Unpack(io.NewSectionReader(file, 0, bundle.MaxPackedBytes), w.files()); err != nil {
		return new(job.Failure(spec, job.Lost, "unpacking the files: %v", err)), nil
	}
	return nil, nil
}
