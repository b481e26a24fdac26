package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

//go:embed python/*.py
var scripts embed.FS

// python is the process that runs PyTorch on a GPU.
type python struct {
	command  *exec.Cmd
	requests *json.Encoder
	replies  *json.Decoder
	version  string
}

type request struct {
	Build      *job.Spec `json:"build,omitempty"`
	Run        string    `json:"run,omitempty"`
	WarmUps    int       `json:"warm_ups"`
	Iterations int       `json:"iterations"`
}

type reply struct {
	Version    string      `json:"version"`
	Candidates []string    `json:"candidates"`
	Wall       job.Seconds `json:"wall"`
	Device     job.Seconds `json:"device"`
}

func startPython(ctx context.Context, s settings, log io.Writer) (*python, error) {
	if err := os.CopyFS(s.config.CacheDir, scripts); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, s.python, filepath.Join(s.config.CacheDir, "python", "serve.py"), cmp.Or(s.config.Options["cuda.device"], "0"))
	command.Stderr = log
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting Python (see --python): %w", err)
	}
	p := &python{command: command, requests: json.NewEncoder(stdin), replies: json.NewDecoder(stdout)}
	hello, err := p.ask(request{})
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("%s must have PyTorch (see --python): %w", s.python, err)
	}
	p.version = hello.Version
	return p, nil
}

func (p *python) ask(r request) (answer reply, err error) {
	if err := p.requests.Encode(r); err != nil {
		return answer, fmt.Errorf("writing to Python: %w", err)
	}
	if err := p.replies.Decode(&answer); err != nil {
		return answer, fmt.Errorf("no answer from Python: %w", err)
	}
	return answer, nil
}

// build returns each way that PyTorch has of doing the job, which may be none.
func (p *python) build(spec job.Spec) ([]*side, error) {
	built, err := p.ask(request{Build: &spec})
	var sides []*side
	for _, name := range built.Candidates {
		sides = append(sides, &side{name: name, timer: spec.Timer, run: func(warmUps, iterations int) (backend.Elapsed, error) {
			timed, err := p.ask(request{Run: name, WarmUps: warmUps, Iterations: iterations})
			return backend.Elapsed{Wall: timed.Wall, Device: timed.Device}, err
		}})
	}
	return sides, err
}

// stop has nothing to report: the process holds no results, and ends by being killed.
func (p *python) stop() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}
