package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
)

// AssetPath is where this machine has an asset that is named by path. A relative one starts at root.
func AssetPath(root string, asset job.Asset) string {
	if rest, inHome := strings.CutPrefix(asset.Path, "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(asset.Path) {
		return filepath.Clean(asset.Path)
	}
	return filepath.Join(root, asset.Path)
}

// CheckAsset returns fs.ErrNotExist if the file is not on this machine.
func CheckAsset(ctx context.Context, path string, asset job.Asset) error {
	info, err := os.Stat(path)
	if err != nil {
		return badinput.Errorf("the asset %s: %w", asset.Variable, err)
	}
	if !info.Mode().IsRegular() || info.Size() > job.MaxAssetBytes {
		return badinput.Errorf("the asset %s: %s must be one file of at most %d GiB", asset.Variable, path, job.MaxAssetBytes>>30)
	}
	switch found, err := bundle.SumFile(ctx, path); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return badinput.Errorf("the asset %s: %w", asset.Variable, err)
	case found != asset.SHA256:
		return badinput.Errorf("the asset %s: %s has the SHA-256 %s, and the suite says %s", asset.Variable, path, found, asset.SHA256)
	}
	return nil
}

// CheckAssets reads those that are on this machine. Otherwise a run would take an edited file's earlier content from a cache.
func (f Files) CheckAssets(ctx context.Context, assets []job.Asset) error {
	root := f.Root(ctx)
	for _, asset := range assets {
		if err := CheckAsset(ctx, AssetPath(root, asset), asset); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
