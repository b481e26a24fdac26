package cli

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/worker/hostlock"
	"github.com/kernelfarm/kernelfarm/worker/local"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// machineFlags say how kernels run on this machine.
type machineFlags struct {
	runner   string
	lockFile string
	threads  int
	options  map[string]string
	sandbox  sandboxFlags
}

func (m *machineFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&m.runner, "runner", "", "kfarm-runner program to run kernels in (default: this program's own)")
	flags.StringVar(&m.lockFile, "lock-file", hostlock.DefaultPath, "lock that keeps measurements on this host apart")
	flags.IntVar(&m.threads, "threads", 0, "CPU threads for kernels (default: all cores)")
	flags.StringToStringVar(&m.options, "option", nil, "back-end setting, such as cpu.path=avx2, cuda.device=1 or python.path=.venv/bin/python")
	m.sandbox.addFlags(flags)
}

func (m *machineFlags) supervisor(g *globals) (*supervise.Supervisor, error) {
	const mostThreads = 4096
	if m.threads < 0 || m.threads > mostThreads {
		return nil, badinput.Errorf("--threads must be from 1 to %d, not %d", mostThreads, m.threads)
	}
	for key := range m.options {
		if name, _, dotted := strings.Cut(key, "."); key != kernels.PythonOption && (!dotted || !slices.Contains(kernels.Names(), name)) {
			return nil, badinput.Errorf("--option %s: an option is named BACKEND.SETTING, for one of %s, or is %s", key, strings.Join(kernels.Names(), ", "), kernels.PythonOption)
		}
	}
	if python := m.options[kernels.PythonOption]; strings.Contains(python, "/") {
		// Jobs run in other folders.
		path, err := filepath.Abs(python)
		if err != nil {
			return nil, err
		}
		m.options[kernels.PythonOption] = path
	}
	s := &supervise.Supervisor{
		LockFile: m.lockFile, Machine: host.Name(),
		Config: protocol.Config{CacheDir: supervise.CacheDir(g.dataDir), Threads: m.threads, Options: m.options},
	}
	options, err := m.sandbox.options(g)
	if err != nil {
		return nil, err
	}
	if err := s.Confine(options); err != nil {
		return nil, badinput.Mark(err)
	}
	if m.runner == "" {
		return s, nil
	}
	path, err := exec.LookPath(m.runner)
	if err != nil {
		return nil, badinput.Errorf("--runner: %w", err)
	}
	s.Runner, err = filepath.Abs(path)
	return s, err
}

// open is for a command that measures on this machine itself.
func (m *machineFlags) open(ctx context.Context, g *globals) (*local.Machine, error) {
	supervisor, err := m.supervisor(g)
	if err != nil {
		return nil, err
	}
	return local.Open(ctx, supervisor, console.PrintStderr)
}
