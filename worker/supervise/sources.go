package supervise

import (
	"context"
	"fmt"
	"io"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/download"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
)

// Sources are where a machine gets what is not in its cache.
type Sources struct {
	// Fetch opens a bundle of the job in hand.
	Fetch func(ctx context.Context, digest string) (io.ReadCloser, error)
	// Asset is the source of an asset that the job in hand names by path.
	Asset func(job.Asset) download.Source
}

// unpack checks the whole bundle's digest before it writes any of its files.
func (s *Supervisor) unpack(ctx context.Context, spec job.Spec, w workspace) (*job.Result, error) {
	archive, err := s.Fetch(ctx, spec.Workspace.Bundle)
	if err != nil {
		return nil, fmt.Errorf("fetching the files: %w", err)
	}
	defer archive.Close()
	file, err := atomicfile.Scratch(string(w))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := io.Copy(file, io.LimitReader(archive, bundle.MaxArchiveBytes))
	if err == nil {
		err = bundle.Verify(file, spec.Workspace.Bundle)
	}
	if err != nil {
		return nil, fmt.Errorf("fetching the files: %w", err)
	}
	switch err := bundle.Unpack(io.NewSectionReader(file, 0, size), w.files()); {
	case isFull(err):
		// The next try starts by making room.
		return nil, fmt.Errorf("unpacking the files: %w", err)
	case err != nil:
		return new(job.Failure(spec, job.Lost, "unpacking the files: %v", err)), nil
	}
	return nil, nil
}
