package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
)

// assetPath is where this machine has an asset that is named by path. A relative one starts at root.
func assetPath(root string, asset job.Asset) string {
	if rest, inHome := strings.CutPrefix(asset.Path, "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(asset.Path) {
		return filepath.Clean(asset.Path)
	}
	return filepath.Join(root, asset.Path)
}

// checkAsset returns fs.ErrNotExist if the file is not on this machine.
func checkAsset(ctx context.Context, path string, asset job.Asset) error {
	info, err := os.Stat(path)
	if err != nil {
		return badInput("the asset %s: %w", asset.Variable, err)
	}
	if !info.Mode().IsRegular() || info.Size() > job.MaxAssetBytes {
		return badInput("the asset %s: %s must be one file of at most %d GiB", asset.Variable, path, job.MaxAssetBytes>>30)
	}
	switch found, err := bundle.SumFile(ctx, path); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return badInput("the asset %s: %w", asset.Variable, err)
	case found != asset.SHA256:
		return badInput("the asset %s: %s has the SHA-256 %s, and the suite says %s", asset.Variable, path, found, asset.SHA256)
	}
	return nil
}

// checkAssets reads those that are on this machine. Otherwise a run would take an edited file's earlier content from a cache.
func (d *deliveryFlags) checkAssets(ctx context.Context, assets []job.Asset) error {
	root := d.root(ctx)
	for _, asset := range assets {
		if err := checkAsset(ctx, assetPath(root, asset), asset); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// uploadAssets sends those of a request's assets that the farm lacks. The others need not be on this machine.
func (d *deliveryFlags) uploadAssets(ctx context.Context, f *farm, request api.RunRequest) error {
	head, base := request.UploadedAssets()
	if len(head)+len(base) == 0 {
		return nil
	}
	if err := d.checkAssets(ctx, head); err != nil {
		return err
	}
	root := d.root(ctx)
	for _, asset := range slices.Concat(head, base) {
		var missing []string
		err := f.Retry(ctx, f.patience(), func() (err error) {
			missing, err = f.MissingBlobs(ctx, []string{asset.SHA256})
			return err
		})
		if err == nil && len(missing) > 0 {
			err = f.uploadAsset(ctx, assetPath(root, asset), asset, slices.Contains(head, asset))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *farm) uploadAsset(ctx context.Context, path string, asset job.Asset, checked bool) error {
	file, err := os.Open(path)
	if err != nil {
		return badInput("the farm does not have the asset %s, and it cannot be read here: %w", asset.Variable, err)
	}
	defer file.Close()
	if !checked {
		if err := checkAsset(ctx, path, asset); err != nil {
			return badInput("the farm does not have the base's version of an asset, and this machine has another: %w", err)
		}
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	progressf("uploading the asset %s (%d MiB)", report.Printable(asset.Path), (size+1<<20-1)>>20)
	return f.Retry(ctx, f.patience(), func() error { return f.PutBlob(ctx, asset.SHA256, size, io.NewSectionReader(file, 0, size)) })
}
