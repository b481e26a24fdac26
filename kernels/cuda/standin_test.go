package cuda

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// standIn is a fresh copy of the libraries in testdata, with state of its own.
type standIn struct {
	t        *testing.T
	dir      string
	cacheDir string
	handle   uintptr
}

var standInLibrary []byte

func newStandIn(t *testing.T) *standIn {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("CUDA needs Linux")
	}
	s := &standIn{t: t, dir: t.TempDir(), cacheDir: t.TempDir()}
	path := filepath.Join(s.dir, driver.LibraryName)
	var err error
	if standInLibrary == nil {
		// Bound to its own symbols, so that copies do not share them.
		output, err := exec.Command(testenv.Tool(t, "cc", "gcc", "clang"), "-shared", "-fPIC", "-Wall", "-Werror", "-Wl,-Bsymbolic",
			"-o", path, "testdata/driver.c", "testdata/nvml.c", "testdata/nvrtc.c").CombinedOutput()
		require.NoError(t, err, "%s", output)
		standInLibrary, err = os.ReadFile(path)
		require.NoError(t, err)
	}
	require.NoError(t, os.WriteFile(path, standInLibrary, 0o755))
	for _, name := range []string{"libnvidia-ml.so.1", "libnvrtc.so.13"} {
		require.NoError(t, os.Symlink(path, filepath.Join(s.dir, name)))
	}
	s.handle, err = purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	require.NoError(t, err)
	return s
}

func (s *standIn) variable(name string) unsafe.Pointer {
	address, err := purego.Dlsym(s.handle, name)
	require.NoError(s.t, err)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

func (s *standIn) get(name string) int        { return int(*(*int32)(s.variable(name))) }
func (s *standIn) set(name string, value int) { *(*int32)(s.variable(name)) = int32(value) }

// fail makes one function return status from now on.
func (s *standIn) fail(function string, status int) {
	copy((*[64]byte)(s.variable("failing_function"))[:], function+"\x00")
	s.set("failing_status", status)
}

func (s *standIn) config(options map[string]string) protocol.Config {
	all := map[string]string{optionLibraries: s.dir}
	maps.Copy(all, options)
	return protocol.Config{CacheDir: s.cacheDir, Options: all}
}

// open also checks, when the test ends, that everything made has been released.
func (s *standIn) open(options map[string]string) *device {
	s.t.Helper()
	before := s.get("live_objects")
	d, err := open(s.config(options))
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		s.fail("", 0)
		require.NoError(s.t, d.Close())
		require.Equal(s.t, before, s.get("live_objects"), "objects left behind")
	})
	return d
}

func newSpec(t *testing.T, operation, variant, dtype, params string) job.Spec {
	t.Helper()
	spec := job.Spec{
		ID: job.ID{Name: operation, Variant: variant, DType: dtype, Backend: backend.CUDA},
		Op: operation, Params: json.RawMessage(params), Timer: job.TimerNone, Seed: 1, Budget: job.DefaultBudget(),
	}
	require.NoError(t, op.Define(&spec))
	return spec
}

func smallProduct(t *testing.T) job.Spec {
	return newSpec(t, "matmul", backend.Tuned, "f32", `{"m": 3, "n": 5, "k": 8}`)
}

// newTask declares spec's tensors, without memory.
func newTask(t *testing.T, spec job.Spec) backend.Task {
	t.Helper()
	op, err := op.Parse(spec)
	require.NoError(t, err)
	set := new(tensor.Set)
	return backend.Task{Problem: op.Declare(set, tensor.DType(spec.DType)), Tensors: set, Variant: spec.Variant, Defines: spec.Defines, Timer: spec.Timer, Cold: spec.Cold}
}

func buildKernel(t *testing.T, d *device, spec job.Spec) backend.Kernel {
	t.Helper()
	task := newTask(t, spec)
	plan, err := d.Plan(task)
	require.NoError(t, err)
	require.NoError(t, task.Tensors.Allocate(spec.Seed, tensor.Guarded))
	k, err := plan.Build()
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, k.Close())
		require.NoError(t, task.Tensors.Free())
	})
	return k
}
