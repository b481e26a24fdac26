// Package native loads C, C++ and libraries with a C interface, for the CPU. It compiles the user's sources into a
// shared library, holds each launch against the entry's real signature, and has a small C harness, in a process of
// its own, call and time it.
package native

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Load plans a kernel, a reference or a generator.
func Load(config protocol.Config, task backend.Task) (backend.Plan, error) {
	p := task.Program
	tools, err := findToolchain(p)
	if err != nil {
		return backend.Plan{}, err
	}
	plan := backend.Plan{Child: true}
	if p.Role == "" {
		plan.HostScratch = privateBytes(task.Tensors)
	}
	plan.Build = func() (backend.Kernel, error) {
		cacheDir := config.CacheDir
		// Kernels can write to the cache, so what judges them is built elsewhere, and has no files once it is loaded.
		if p.Role != "" {
			var err error
			if cacheDir, err = os.MkdirTemp("", "kfarm-"+string(p.Role)); err != nil {
				return nil, backend.Transient("building the %s: %w", p.Role, err)
			}
			defer os.RemoveAll(cacheDir)
			restoreBuild(config.CacheDir, p.Builds[string(p.Role)], cacheDir)
		}
		var harness string
		harnessBuilt := make(chan error)
		go func() {
			var err error
			harness, err = tools.buildHarness(cacheDir, p.Role == "")
			harnessBuilt <- err
		}()
		built, err := tools.buildLibrary(cacheDir, p)
		// A compiler that cannot build the harness is to blame for the rest too.
		if err := cmp.Or(<-harnessBuilt, err); err != nil {
			return nil, err
		}
		if p.Builds != nil {
			p.Builds[string(p.Role)] = keepBuild(config.CacheDir, cacheDir, filepath.Dir(harness), filepath.Dir(built.file))
		}
		facts, code := built.facts(p)
		return start(harness, built, task, backend.Details{
			Facts: facts, Code: code,
			Path: built.Path, Threads: cmp.Or(config.Threads, runtime.GOMAXPROCS(0)), Toolchain: tools.linker.version,
		})
	}
	return plan, nil
}

// privateBytes is the harness's copy of the tensors, and of the first values of those that are updated in place.
func privateBytes(tensors *tensor.Set) int64 {
	total := tensors.Size()
	for _, t := range tensors.All() {
		if t.Role == tensor.InPlace {
			total += int64(t.Size())
		}
	}
	return total
}
