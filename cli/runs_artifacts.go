package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/artifactdir"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/worker/local"
)

// savedArtifact has a path once it has been downloaded.
type savedArtifact struct {
	api.Artifact
	Path string `json:"path,omitempty"`
}

func artifactsCommand(g *globals) *cobra.Command {
	var output string
	cmd := oneRunCommand(g, "artifacts", "List the files that a run's jobs kept, or download them", func(ctx context.Context, f *farm.Conn, id int64) error {
		artifacts, err := f.Artifacts(ctx, id)
		if err != nil {
			return err
		}
		saved := make([]savedArtifact, len(artifacts))
		for i := range artifacts {
			saved[i].Artifact = artifacts[i]
		}
		if output != "" {
			err = downloadArtifacts(ctx, f, output, saved)
		}
		if len(saved) == 0 {
			console.Progressf("run %d has no artifacts", id)
			return errors.Join(err, g.Print(saved, ""))
		}
		table := report.Table{Header: []string{"MACHINE", "JOB", "SIDE", "BYTES", "FILE"}}
		for _, a := range saved {
			file := cmp.Or(a.Path, a.File)
			if a.LeftOut != "" {
				file += " (left out: " + a.LeftOut + ")"
			}
			table.Add(a.Machine, a.String(), a.Side, fmt.Sprint(a.Size), file)
		}
		return errors.Join(err, g.Print(saved, table.String()))
	})
	cmd.Example += " --output out"
	cmd.Flags().StringVar(&output, "output", "", "folder to download the files into")
	return cmd
}

// downloadArtifacts goes on past a file that fails.
func downloadArtifacts(ctx context.Context, f *farm.Conn, output string, artifacts []savedArtifact) error {
	dir, err := artifactdir.Open(output)
	if err != nil {
		return err
	}
	defer dir.Close()
	var failures []error
	for i, a := range artifacts {
		if a.LeftOut != "" {
			continue
		}
		content, err := f.OpenArtifact(ctx, a.ArtifactID)
		if err == nil {
			artifacts[i].Path, err = dir.Save(a.Artifact, content)
			_ = content.Close()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%q of %s: %w", a.File, a.ID, err))
		}
	}
	return errors.Join(failures...)
}

// keepArtifactsIn has this machine's jobs write their files into dir. One that cannot be written does not fail its job.
func keepArtifactsIn(dir *artifactdir.Dir, here *local.Machine) {
	here.Keep = func(spec job.Spec, a job.Artifact, content io.Reader) {
		if a.LeftOut == "" {
			path, err := dir.Save(api.Artifact{ID: spec.ID, Machine: here.Name, Paired: spec.Base != nil, Artifact: a}, content)
			if err == nil {
				console.Progressf("kept %s", report.Printable(path))
				return
			}
			a.LeftOut = err.Error()
		}
		console.Progressf("%s", report.Printable(fmt.Sprintf("%s: %s is left out: %s", spec.ID, a.File, a.LeftOut)))
	}
}
