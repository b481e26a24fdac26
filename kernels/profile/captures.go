package profile

import (
	"archive/tar"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// metalCapture has Metal record one iteration, for Xcode to replay.
type metalCapture struct{}

func (metalCapture) name() string          { return "Metal's capture" }
func (metalCapture) explain(string) string { return "" }

func (metalCapture) wrap(p *pass, cmd *exec.Cmd) error {
	if p.whole {
		return errors.New("only a program itself can start Metal's capture; have it call MTLCaptureManager, and name the trace in artifacts")
	}
	cmd.Env = append(cmd.Environ(), "MTL_CAPTURE_ENABLED=1")
	return nil
}

// collect packs the trace, which is a folder of many files and links.
func (metalCapture) collect(p *pass, _ *job.Profile) error {
	captured := filepath.Join(p.scratch, backend.CaptureFolder)
	if entries, _ := os.ReadDir(captured); len(entries) == 0 {
		return errors.New("no trace was written by Metal")
	}
	return writeArchive(filepath.Join(p.out, "kernel.gputrace.tar.gz"), func(w *tar.Writer) error { return w.AddFS(os.DirFS(captured)) })
}

// poplarReport has Poplar instrument the graph, for the PopVision Graph Analyser.
type poplarReport struct{}

func (poplarReport) name() string          { return "Poplar's profile" }
func (poplarReport) explain(string) string { return "" }

// wrap leaves a kernel to its back end, which keeps Poplar's variables from the graph.
func (poplarReport) wrap(p *pass, cmd *exec.Cmd) error {
	if p.whole {
		cmd.Env = append(cmd.Environ(), backend.PoplarReport(p.scratch))
	}
	return nil
}

func (poplarReport) collect(p *pass, _ *job.Profile) error {
	captured := filepath.Join(p.scratch, backend.CaptureFolder)
	if entries, _ := os.ReadDir(captured); len(entries) == 0 {
		return errors.New("no report was written by Poplar")
	}
	return os.CopyFS(p.out, os.DirFS(captured))
}
