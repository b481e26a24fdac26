package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// The two runners talk through files in the pass's scratch folder, since a profiler prints where it likes.
const (
	scratchVariable = "BENCH_PROFILE_SCRATCH"
	requestFile     = "request.json"
	launcherFile    = "launcher.json"
	failureFile     = "failure"
)

// innerRunner starts this program again.
func innerRunner(request protocol.Request, p *pass) (*exec.Cmd, error) {
	encoded, err := json.Marshal(request)
	if err := cmp.Or(err, os.WriteFile(filepath.Join(p.scratch, requestFile), encoded, 0o600)); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	// In the sandbox, or after an upgrade, the path may not lead to this program.
	link := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	if running, linkErr := os.Stat(link); linkErr == nil {
		if onDisk, statErr := os.Stat(self); statErr != nil || !os.SameFile(running, onDisk) {
			self, err = link, nil
		}
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(cmd.Environ(), scratchVariable+"="+p.scratch)
	return cmd, err
}

// leaveLauncher has the inner runner start the kernel's process under the tool.
func leaveLauncher(tool profiler, p *pass) error {
	placeholder := &exec.Cmd{Args: []string{""}}
	if err := tool.wrap(p, placeholder); err != nil {
		return err
	}
	encoded, err := json.Marshal(placeholder.Args[:len(placeholder.Args)-1])
	return cmp.Or(err, os.WriteFile(filepath.Join(p.scratch, launcherFile), encoded, 0o600))
}

// Watched is the runner of a profiler's pass.
type Watched struct {
	Request protocol.Request
	backend.Pass
}

// Inner returns nil unless Kernel has started this process.
func Inner() (*Watched, error) {
	w := &Watched{Pass: backend.Pass{Dir: os.Getenv(scratchVariable)}}
	if w.Dir == "" {
		return nil, nil
	}
	if launcher, err := os.ReadFile(filepath.Join(w.Dir, launcherFile)); err == nil {
		if err := json.Unmarshal(launcher, &w.Launcher); err != nil {
			return w, err
		}
	}
	encoded, err := os.ReadFile(filepath.Join(w.Dir, requestFile))
	return w, cmp.Or(err, json.Unmarshal(encoded, &w.Request), os.Unsetenv(scratchVariable))
}

// Fail tells the outer runner why the kernel could not be called.
func (w *Watched) Fail(reason string) error {
	return os.WriteFile(filepath.Join(w.Dir, failureFile), []byte(reason), 0o600)
}

// Call has the profiler record calls of a kernel that is ready.
func (w *Watched) Call(kernel backend.Kernel) error {
	name := w.Request.Job.Backend
	if _, err := kernel.Run(1); err != nil || name == backend.IPU {
		// Poplar records every run.
		return err
	}
	if name == backend.CPU {
		return w.sample(kernel)
	}
	capturer, ok := kernel.(backend.Capturer)
	if !ok {
		return errors.New("this kind of kernel cannot be captured")
	}
	return capturer.Capture(w.Dir)
}

// sample calls a kernel for about a second with perf's events on.
func (w *Watched) sample(kernel backend.Kernel) error {
	const recorded, shortestBatch, largestBatch = time.Second, 20 * time.Millisecond, 1 << 24
	batch := 1
	for ; batch < largestBatch; batch *= 2 {
		start := time.Now()
		if _, err := kernel.Run(batch); err != nil {
			return err
		}
		if time.Since(start) >= shortestBatch {
			break
		}
	}
	if err := tellPerf(w.Dir, "enable"); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < recorded; {
		if _, err := kernel.Run(batch); err != nil {
			return err
		}
	}
	return tellPerf(w.Dir, "disable")
}
