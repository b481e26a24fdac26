package python

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/child"
	"github.com/kernelfarm/kernelfarm/kernels/shipped"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

//go:embed kfarm_host/*.py
var hostFiles embed.FS

// bootstrap puts the host's folder in the place of the current one, where a file could hide a framework.
const bootstrap = "import sys; sys.path[:] = [sys.argv.pop()] + [p for p in sys.path if p]; from kfarm_host.start import main; main(sys.argv.pop())"

// findInterpreter takes the suite's choice, or else the machine's. A path in the suite starts at dir.
func findInterpreter(config protocol.Config, named, dir string) (string, error) {
	if strings.Contains(named, "/") && !filepath.IsAbs(named) {
		named = filepath.Join(dir, named)
	}
	name := cmp.Or(named, config.Options[kernels.PythonOption])
	if environment := os.Getenv("VIRTUAL_ENV"); name == "" && environment != "" {
		name = filepath.Join(environment, "bin", "python3")
	}
	path, err := exec.LookPath(cmp.Or(name, "python3"))
	if err != nil {
		return "", backend.NoTool("this machine has no Python at %s; --option %s=PATH names one", cmp.Or(name, "python3"), kernels.PythonOption)
	}
	return filepath.Abs(path)
}

// host is a running Python.
type host struct {
	*child.Process
	// folder holds its source. One in the cache could have been changed by an earlier job.
	folder string
}

// start runs the host in dir, and has it import the framework.
func start(config protocol.Config, interpreter, dir string, d description, tensors []*tensor.Tensor, more ...*os.File) (*host, error) {
	folder, err := os.MkdirTemp("", "kfarm-python-")
	if err != nil {
		return nil, backend.Transient("starting Python: %w", err)
	}
	isPeer := d.Role == string(backend.Peer)
	if err = os.CopyFS(folder, hostFiles); err == nil && isPeer {
		dir = filepath.Join(folder, "shipped")
		d.Source, err = shipped.Unpack(dir, d.Source)
	}
	if err != nil {
		return nil, backend.Transient("starting Python: %w", errors.Join(err, os.RemoveAll(folder)))
	}
	threads := cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	command := slices.Concat(d.launcher, []string{interpreter, "-c", bootstrap, config.BytecodeDir, folder})
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.ExtraFiles = dir, more
	cmd.Env = append(cmd.Environ(), environment(interpreter, threads, d.Role != "" && !isPeer)...)
	process, err := child.Start(cmd, tensors)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	h := &host{process, folder}
	if d.Backend == backend.CPU {
		h.Known.Threads = threads
	}
	// The back end has checked this option.
	d.Device, _ = strconv.Atoi(config.Options["cuda.device"])
	for _, t := range tensors {
		d.Tensors = append(d.Tensors, describeTensor(t))
	}
	if err := h.call("open", d, nil); err != nil {
		return nil, h.abandon(err)
	}
	return h, nil
}

func environment(interpreter string, threads int, helper bool) []string {
	env := []string{
		"PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1", "PYTHONHASHSEED=0",
		// PyTorch looks there for ninja.
		"PATH=" + filepath.Dir(interpreter) + string(filepath.ListSeparator) + os.Getenv("PATH"),
	}
	for _, name := range []string{"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"} {
		env = append(env, fmt.Sprint(name, "=", threads))
	}
	if helper {
		// Threads that spun after a reference had ended would slow the kernel.
		env = append(env, "OMP_WAIT_POLICY=PASSIVE", "KMP_BLOCKTIME=0", "OPENBLAS_THREAD_TIMEOUT=4")
	}
	return env
}

// call runs a method of the host's session. Its argument and its reply may be nil.
func (h *host) call(method string, argument, reply any) error {
	if argument != nil {
		text, err := json.Marshal(argument)
		if err != nil {
			return err
		}
		method += " " + string(text)
	}
	_, err := h.Call(method, reply)
	return err
}

// abandon closes a host that has failed with err.
func (h *host) abandon(err error) error { return errors.Join(err, h.Close()) }

func (h *host) Close() error { return errors.Join(h.Process.Close(), os.RemoveAll(h.folder)) }
