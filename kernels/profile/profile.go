// Package profile runs a job under its device's profiler, apart from any timing: perf on the CPU, Nsight Compute on
// CUDA, Metal's capture, or Poplar's reports. It leaves the raw files in a folder and returns a small summary.
//
// Profilers want to start the process that they watch. So for a kernel the runner starts a second runner under the
// profiler, which builds and warms the kernel unwatched, and has only its calls recorded.
package profile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// profiler is one vendor's tool.
type profiler interface {
	name() string
	// wrap changes cmd so that it runs under the tool.
	wrap(p *pass, cmd *exec.Cmd) error
	// collect puts the raw files in the pass's folder, and summarises them.
	collect(p *pass, summary *job.Profile) error
	// explain says what stood in the tool's way, from what it printed, or else returns "".
	explain(printed string) string
}

func profilerFor(backendName string) profiler {
	switch backendName {
	case backend.CUDA:
		return new(nsight)
	case backend.Metal:
		return metalCapture{}
	case backend.IPU:
		return poplarReport{}
	default:
		return new(perf)
	}
}

// pass is one run under a profiler.
type pass struct {
	// out gets the raw files. scratch is removed afterwards.
	out, scratch string
	// whole is set for a command, which is recorded from start to end.
	whole bool
	// direct is set if the tool must start the kernel's own process. Nsight Compute does not follow the children of a Go program.
	direct bool
}

// Kernel profiles the request's kernel, and leaves the raw files in out.
func Kernel(request protocol.Request, out string, log io.Writer) *job.Profile {
	spec := request.Job
	p := &pass{out: out, direct: spec.Backend == backend.CUDA && spec.Kernel != nil && spec.Kernel.Framework != ""}
	return run(spec.Backend, p, log, func(p *pass) (*exec.Cmd, error) { return innerRunner(request, p) })
}

// Command profiles all of a user's program.
func Command(backendName string, cmd *exec.Cmd, out string, log io.Writer) *job.Profile {
	return run(backendName, &pass{out: out, whole: true}, log, func(*pass) (*exec.Cmd, error) { return cmd, nil })
}

func run(backendName string, p *pass, log io.Writer, command func(*pass) (*exec.Cmd, error)) *job.Profile {
	tool := profilerFor(backendName)
	summary := &job.Profile{Tool: tool.name()}
	if err := p.record(tool, summary, log, command); err != nil {
		summary.Problem = err.Error()
	}
	entries, _ := os.ReadDir(p.out)
	for _, entry := range entries {
		summary.Files = append(summary.Files, entry.Name())
	}
	return summary
}

func (p *pass) record(tool profiler, summary *job.Profile, log io.Writer, command func(*pass) (*exec.Cmd, error)) (err error) {
	if p.scratch, err = os.MkdirTemp("", "kfarm-profile-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(p.scratch) }()
	cmd, err := command(p)
	if err != nil {
		return err
	}
	if p.direct {
		err = leaveLauncher(tool, p)
	} else {
		err = tool.wrap(p, cmd)
	}
	if err := cmp.Or(err, os.MkdirAll(p.out, 0o755)); err != nil {
		return err
	}
	var printed tail
	cmd.Stdout = io.MultiWriter(log, &printed)
	cmd.Stderr, cmd.WaitDelay = cmd.Stdout, time.Second
	exit := cmd.Run()
	if errors.Is(exit, exec.ErrWaitDelay) {
		exit = nil
	}
	if failure, missing := os.ReadFile(filepath.Join(p.scratch, failureFile)); missing == nil {
		err = fmt.Errorf("the kernel failed under %s: %s", tool.name(), failure)
	} else if exit != nil {
		err = fmt.Errorf("the pass under %s failed (%w)%s", tool.name(), exit, printed.quote())
	} else {
		err = tool.collect(p, summary)
	}
	if obstacle := tool.explain(string(printed)); err != nil && obstacle != "" {
		return errors.New(obstacle)
	}
	return err
}

// prepend has cmd started by another program.
func prepend(cmd *exec.Cmd, program string, args ...string) {
	cmd.Args = slices.Concat([]string{program}, args, []string{cmd.Path}, cmd.Args[1:])
	cmd.Path = program
}

// output runs a tool that reads a raw file.
func output(program string, args ...string) ([]byte, error) {
	var printed tail
	cmd := exec.Command(program, args...)
	cmd.Stderr, cmd.Env = &printed, append(cmd.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s could not read its own file (%w)%s", filepath.Base(program), err, printed.quote())
	}
	return out, nil
}

// largestShares turns weights by name into a summary's functions.
func largestShares(weights map[string]float64) (functions []job.Function) {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	for name, weight := range weights {
		if weight > 0 {
			functions = append(functions, job.Function{Name: name, Share: weight / total})
		}
	}
	slices.SortFunc(functions, func(a, b job.Function) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), strings.Compare(a.Name, b.Name))
	})
	return functions[:min(len(functions), job.MaxProfileFunctions)]
}

// tail keeps the end of what a process prints.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keptBytes = 8 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keptBytes):]
	return len(p), nil
}

// quote is the last whole lines, to follow a reason. A part of a line could hold a part of a secret, which would not be masked.
func (t *tail) quote() string {
	const keptLines, longest = 3, 1000
	text := strings.TrimSpace(string(*t))
	if len(text) > longest {
		_, text, _ = strings.Cut(text[len(text)-longest:], "\n")
	}
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return ": " + strings.Join(lines[max(0, len(lines)-keptLines):], " | ")
}
