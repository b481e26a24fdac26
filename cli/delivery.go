package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/download"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// deliveryFlags choose the files that a suite's commands run in.
type deliveryFlags struct {
	files   []string
	rebuild bool
	// assets are all that the suite names by path. They travel apart from the files.
	assets []job.Asset
}

func (d *deliveryFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&d.files, "files", nil, "send this file or folder, such as a prebuilt program, instead of the repository (repeatable)")
	flags.BoolVar(&d.rebuild, "rebuild", false, "build again on each machine, whatever it has cached")
}

// root is the directory on this machine that commands would run in. It is empty if there is none.
func (d *deliveryFlags) root(ctx context.Context) string {
	if len(d.files) == 0 {
		return gitinfo.Top(ctx)
	}
	dir, _ := os.Getwd()
	return dir
}

func (d *deliveryFlags) assetPaths(root string) (paths []string) {
	for _, asset := range d.assets {
		paths = append(paths, assetPath(root, asset))
	}
	return paths
}

// untracked is gitinfo.Untracked without the files that a bundle leaves out, which cannot make a run dirty.
func (d *deliveryFlags) untracked(ctx context.Context) []string {
	// Git's top has no links in its path.
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir)
	top := gitinfo.Top(ctx)
	assets := d.assetPaths(top)
	var screen bundle.Screen
	return slices.DeleteFunc(gitinfo.Untracked(ctx), func(name string) bool {
		onDisk := filepath.Join(dir, name)
		fromTop, err := filepath.Rel(top, onDisk)
		return slices.Contains(assets, onDisk) || err == nil && screen.Private(top, fromTop) != ""
	})
}

// pack bundles the prebuilt files, else the given commit, else the working tree.
func (d *deliveryFlags) pack(ctx context.Context, commit string) (*bundle.Bundle, error) {
	root := d.root(ctx)
	if root == "" {
		return nil, badInput("the suite runs in your files, but this is not a git repository; name the files to send with --files")
	}
	source := bundle.Source{Dir: root, Files: d.files, Omit: d.assetPaths(root)}
	if len(d.files) == 0 {
		source.Commit = commit
	}
	packed, err := bundle.Pack(ctx, source)
	switch {
	case err != nil && ctx.Err() == nil:
		return nil, badInput("packing the files: %w", err)
	case err == nil && len(packed.Withheld) > 0:
		const mostNamed = 10
		names := packed.Withheld
		if len(names) > mostNamed {
			names = append(slices.Clone(names[:mostNamed]), "and more")
		}
		warnf(`left out as possible credentials: %s; to send one, track it in git or name it with --files`, report.Printable(strings.Join(names, ", ")))
	}
	return packed, err
}

// deliver uploads all that a request needs. A nil bundle is skipped.
func (d *deliveryFlags) deliver(ctx context.Context, f *farm, request api.RunRequest, bundles ...*bundle.Bundle) error {
	if err := d.uploadAssets(ctx, f, request); err != nil {
		return err
	}
	return f.upload(ctx, bundles...)
}

// deliverTo lets a supervisor in this process take the working tree and the assets from where they are.
func (d *deliveryFlags) deliverTo(ctx context.Context, supervisor *supervise.Supervisor, suite *suite.Suite, selection suite.Selection) (*bundle.Bundle, error) {
	d.assets = suite.All().UploadedAssets()
	if err := d.checkAssets(ctx, selection.UploadedAssets()); err != nil {
		return nil, err
	}
	files, err := d.pack(ctx, "")
	root := d.root(ctx)
	supervisor.Fetch = func(context.Context, string) (io.ReadCloser, error) { return io.NopCloser(files.Reader()), nil }
	supervisor.Asset = func(asset job.Asset) download.Source { return download.FromFile(assetPath(root, asset)) }
	return files, err
}
