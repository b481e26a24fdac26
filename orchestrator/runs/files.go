package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/suite"
)

// checkFiles refuses a request whose bundles or assets the farm lacks, and keeps those that it has.
func (s *Service) checkFiles(ctx context.Context, request api.RunRequest, suite *suite.Suite) error {
	selection, err := suite.Select(request.Filter)
	if err != nil {
		return BadRequest{err}
	}
	if !selection.NeedsFiles() {
		return nil
	}
	if err := s.requireBundle(ctx, request.Bundle, "the suite runs in your files"); err != nil {
		return err
	}
	if compare := request.Compare; compare != nil && !compare.OneCommit() && (!compare.AddsSuite || compare.BaseBundle != "") {
		if err := s.requireBundle(ctx, request.Compare.BaseBundle, "a comparison needs the base's files"); err != nil {
			return err
		}
	}
	return s.requireAssets(ctx, request)
}

func (s *Service) requireBundle(ctx context.Context, digest, why string) error {
	present, err := s.Content.KeepBundle(ctx, digest)
	if err == nil && !present {
		return BadRequest{errors.New(why + ": upload them as a bundle first, and give its digest")}
	}
	return err
}

func (s *Service) requireAssets(ctx context.Context, request api.RunRequest) error {
	head, base := request.UploadedAssets()
	assets := slices.Concat(head, base)
	if len(assets) == 0 {
		return nil
	}
	digests := make([]string, len(assets))
	for i, asset := range assets {
		digests[i] = asset.SHA256
	}
	missing, err := s.Content.MissingBlobs(ctx, digests)
	if err != nil || len(missing) == 0 {
		return err
	}
	asset := assets[slices.Index(digests, missing[0])]
	return BadRequest{fmt.Errorf("the farm lacks the asset %s: upload %s under its SHA-256 %s first", asset.Variable, asset.Path, asset.SHA256)}
}
