package native

import (
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/child"
)

//go:embed harness/harness.c
var harnessSource string

// buildHarness returns the path of the program.
func (t *toolchain) buildHarness(cacheDir string, timed bool) (string, error) {
	const name = "kfarm-kernel"
	// Optimising takes most of the compiler's time.
	level := map[bool]string{false: "-O0", true: "-O2"}[timed]
	dir, err := compiled(cacheDir, append(t.harness.key(), harnessSource, level), func(dir string) error {
		printed, err := t.harness.run(dir, harnessSource, level, "-std=gnu11", "-x", "c", "-", "-o", name, "-pthread", "-ldl")
		if err != nil {
			return backend.NoTool("%s cannot build a plain C program: %s", t.harness, FirstErrors(printed, err))
		}
		return nil
	})
	return filepath.Join(dir, name), err
}

// start runs the harness with the arguments that its function "load" reads.
func start(harness string, built *library, task backend.Task, details backend.Details) (backend.Kernel, error) {
	p, tensors := task.Program, task.Tensors.All()
	flag := map[bool]int{true: 1}
	words := []any{built.file, rand.Uint64(), flag[p.Role != ""], len(tensors), len(p.Launches)}
	for _, t := range tensors {
		region, offset := t.Fenced()
		words = append(words, t.Name, int(t.Role), len(region), offset, t.Size(), t.DType.Bytes(t.DType.BlockLen()))
	}
	for i, l := range p.Launches {
		args, err := built.Signatures[i].bind(l, p.Role)
		if err != nil {
			return nil, err
		}
		f, err := layOut(hostConvention, args, tensors)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.Entry, err)
		}
		words = append(append(words, l.Entry, entrySymbol(i)), f.words()...)
	}
	cmd := exec.Command(harness)
	for _, word := range words {
		cmd.Args = append(cmd.Args, fmt.Sprint(word))
	}
	cmd.Dir, cmd.Env = p.Dir, environment(p, details.Threads)
	process, err := child.Start(cmd, tensors)
	if err != nil {
		return nil, err
	}
	process.Known = details
	if _, err := process.Call("load", nil); err != nil {
		return nil, errors.Join(err, process.Close())
	}
	return process, nil
}

func environment(p *backend.Program, threads int) []string {
	var env []string
	if p.Role == "" && threads == runtime.NumCPU() && runtime.GOOS == "linux" {
		// A thread that wakes on the core of one that spins for it waits out a whole time slice. The worker's own setting comes later, and wins.
		env = append(env, "OMP_PROC_BIND=true")
	}
	env = append(env, os.Environ()...)
	for _, name := range []string{"OMP_NUM_THREADS", "RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"} {
		env = append(env, name+"="+strconv.Itoa(threads))
	}
	if p.Role != "" {
		// A reference's idle threads must not spin while the kernel is timed.
		env = append(env, "OMP_WAIT_POLICY=passive")
	}
	// The library outlives the folder in which it was linked, so it cannot hold the paths of those that it needs.
	var folders []string
	for _, source := range p.Sources {
		if extension := filepath.Ext(source); extension == ".so" || extension == ".dylib" {
			folders = append(folders, filepath.Dir(source))
		}
	}
	folders = append(folders, flagValues(p.Flags, "-L")...)
	if folders == nil {
		return env
	}
	variable := map[bool]string{false: "LD_LIBRARY_PATH", true: "DYLD_LIBRARY_PATH"}[runtime.GOOS == "darwin"]
	return append(env, variable+"="+strings.Join(append(folders, filepath.SplitList(os.Getenv(variable))...), ":"))
}

// flagValues finds the values of an option, whether written as "-Lx" or as "-L x".
func flagValues(flags []string, option string) (values []string) {
	for i, flag := range flags {
		if value, ok := strings.CutPrefix(flag, option); ok && value != "" {
			values = append(values, value)
		} else if ok && i+1 < len(flags) {
			values = append(values, flags[i+1])
		}
	}
	return values
}
