package farm

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
)

// Upload sends all that a request needs and the farm lacks: its assets, which are among files, and the bundles. A nil bundle is skipped.
func (f *Conn) Upload(ctx context.Context, files checkout.Files, request api.RunRequest, bundles ...*bundle.Bundle) error {
	if err := f.uploadAssets(ctx, files, request); err != nil {
		return err
	}
	return f.uploadBundles(ctx, bundles)
}

func (f *Conn) uploadBundles(ctx context.Context, bundles []*bundle.Bundle) error {
	for _, files := range bundles {
		if files == nil {
			continue
		}
		err := f.Retry(ctx, func() error {
			sent, err := files.Send(ctx, f.Client)
			if sent > 0 && err == nil {
				console.Progressf("uploaded %d KiB of files", (sent+1023)>>10)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// uploadAssets sends those of a request's assets that the farm lacks. The others need not be on this machine.
func (f *Conn) uploadAssets(ctx context.Context, files checkout.Files, request api.RunRequest) error {
	head, base := request.UploadedAssets()
	if len(head)+len(base) == 0 {
		return nil
	}
	if err := files.CheckAssets(ctx, head); err != nil {
		return err
	}
	root := files.Root(ctx)
	for _, asset := range slices.Concat(head, base) {
		var missing []string
		err := f.Retry(ctx, func() (err error) {
			missing, err = f.MissingBlobs(ctx, []string{asset.SHA256})
			return err
		})
		if err == nil && len(missing) > 0 {
			err = f.uploadAsset(ctx, checkout.AssetPath(root, asset), asset, slices.Contains(head, asset))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Conn) uploadAsset(ctx context.Context, path string, asset job.Asset, checked bool) error {
	file, err := os.Open(path)
	if err != nil {
		return badinput.Errorf("the farm does not have the asset %s, and it cannot be read here: %w", asset.Variable, err)
	}
	defer file.Close()
	if !checked {
		if err := checkout.CheckAsset(ctx, path, asset); err != nil {
			return badinput.Errorf("the farm does not have the base's version of an asset, and this machine has another: %w", err)
		}
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	console.Progressf("uploading the asset %s (%d MiB)", report.Printable(asset.Path), (size+1<<20-1)>>20)
	return f.Retry(ctx, func() error { return f.PutBlob(ctx, asset.SHA256, size, io.NewSectionReader(file, 0, size)) })
}
