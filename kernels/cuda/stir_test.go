package cuda

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func TestStirredCallsFindTheirStores(t *testing.T) {
	s := newStandIn(t)
	requireStores(t, s.compiling(false))
}

func TestGPUStirredCallsFindTheirStores(t *testing.T) {
	openGPU(t, "auto")
	requireStores(t, Backend)
}

// requireStores runs a kernel that adds 1 to x[0], where x is either an input, so that the calls add up, or updated in place.
func requireStores(t *testing.T, b backend.Backend) {
	t.Helper()
	d, err := b.Open(protocol.Config{CacheDir: t.TempDir()})
	require.NoError(t, err)
	defer func() { require.NoError(t, d.Close()) }()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "k.cu"), []byte("__global__ void increment(float *x) { ++*x; }"), 0o644))
	patch := func(at, count int, versions []int, values ...float64) backend.Patch {
		p := backend.Patch{At: 4 * at, Stride: 8, Width: 4, Count: count, Values: make([]byte, 4*len(values)), Versions: versions}
		tensor.F32.Encode(p.Values, values)
		return p
	}
	stir := backend.Stir{Calls: 3, Patches: []backend.Patch{patch(0, 1, []int{0, 1, 0}, 10), patch(1, 2, []int{1, 0, 2}, 5, 6, 7, 8)}}
	for role, want := range map[tensor.Role][]float32{tensor.Input: {12, 7, 0, 8}, tensor.InPlace: {1, 7, 0, 8}} {
		for _, timer := range []job.Timer{job.TimerDevice, job.TimerWall} {
			for _, cold := range []bool{false, true} {
				set, one := new(tensor.Set), [3]int{1, 1, 1}
				x := set.Add(&tensor.Tensor{Name: "x", DType: tensor.F32, Dims: []int{4}, Role: role})
				plan, err := d.Load(backend.Task{Tensors: set, Timer: timer, Cold: cold, Program: &backend.Program{
					Files: backend.Files{Dir: dir}, Sources: []string{"k.cu"}, DType: tensor.F32,
					Launches: []backend.Launch{{Entry: "increment", Args: []backend.Arg{{Tensor: x}}, Grid: one, Block: one}},
				}})
				require.NoError(t, err)
				require.NoError(t, set.Allocate(1, tensor.Guarded))
				k, err := plan.Build()
				require.NoError(t, err)
				_, err = k.(backend.Stirrer).RunStirred(stir)
				require.NoError(t, err)
				require.NoError(t, k.Pull())
				require.Equal(t, want, x.F32(), "%s, cold %v", timer, cold)
				require.NoError(t, k.Close())
				require.NoError(t, set.Free())
			}
		}
	}
}

func TestPlantedCheatsCompile(t *testing.T) {
	source, err := os.ReadFile("testdata/own/cheats.cu")
	require.NoError(t, err)
	// NVRTC alone has no header for halves.
	source = regexp.MustCompile(`.*(cuda_fp16|__half).*`).ReplaceAll(source, nil)
	result := runProduct(t, newStandIn(t).compiling(false), "f32", "source: src/k.cu, entry: matmul, "+oneBlock, string(source)+emptyProduct, nil)
	require.Equal(t, job.OK, result.Status, result.Reason)
	require.Empty(t, result.Conditions.Notes[job.NoteInputs])
}
