package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/internal/bundle"
	"github.com/kernelfarm/kernelfarm/internal/gitinfo"
)

// deliveryFlags choose the files that a suite's commands run in.
type deliveryFlags struct{ files []string }

func (d *deliveryFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&d.files, "files", nil, "send this file or folder, such as a prebuilt program, instead of the repository (repeatable)")
}

// pack bundles the prebuilt files, else the given commit, else the working tree.
func (d *deliveryFlags) pack(ctx context.Context, commit string) (*bundle.Bundle, error) {
	source := bundle.Source{Dir: gitinfo.Top(ctx), Commit: commit}
	switch {
	case len(d.files) > 0:
		dir, err := filepath.Abs(".")
		if err != nil {
			return nil, err
		}
		source = bundle.Source{Dir: dir, Files: d.files}
	case source.Dir == "":
		return nil, badInput("the suite runs in your files, but this is not a git repository; name the files to send with --files")
	}
	packed, err := bundle.Pack(ctx, source)
	if err != nil && ctx.Err() == nil {
		return nil, badInput("packing the files: %w", err)
	}
	return packed, err
}
