package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/worker/hostlock"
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
	flags.StringToStringVar(&m.options, "option", nil, "back-end setting, such as cpu.path=avx2 or cuda.device=1")
	m.sandbox.addFlags(flags)
}

func (m *machineFlags) supervisor(g *globals) (*supervise.Supervisor, error) {
	const mostThreads = 4096
	if m.threads < 0 || m.threads > mostThreads {
		return nil, badInput("--threads must be from 1 to %d, not %d", mostThreads, m.threads)
	}
	for key := range m.options {
		if name, _, dotted := strings.Cut(key, "."); !dotted || !slices.Contains(backend.Names, name) {
			return nil, badInput("--option %s: an option is named BACKEND.SETTING, for one of %s", key, strings.Join(backend.Names, ", "))
		}
	}
	s := &supervise.Supervisor{
		LockFile: m.lockFile, Machine: hostName(),
		Config: backend.Config{CacheDir: cacheDir(g.dataDir), Threads: m.threads, Options: m.options},
	}
	options, err := m.sandbox.options(g)
	if err != nil {
		return nil, err
	}
	if err := s.Confine(options); err != nil {
		return nil, inputError{err}
	}
	if m.runner == "" {
		return s, nil
	}
	path, err := exec.LookPath(m.runner)
	if err != nil {
		return nil, badInput("--runner: %w", err)
	}
	s.Runner, err = filepath.Abs(path)
	return s, err
}

// cacheDir keeps root's own jobs out of the cache of a service that shares its data directory.
func cacheDir(dataDir string) string {
	dir := filepath.Join(dataDir, "cache")
	if info, err := os.Stat(dir); err == nil && os.Geteuid() == 0 && info.Sys().(*syscall.Stat_t).Uid != 0 {
		return dir + "-root"
	}
	return dir
}

// hostName is this machine's name unless it is given one.
func hostName() string {
	name, err := os.Hostname()
	if name, _, _ = strings.Cut(name, "."); err != nil || name == "" {
		return "local"
	}
	return name
}
