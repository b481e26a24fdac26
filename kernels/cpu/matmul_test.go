package cpu

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/dispatch"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// oddSize is small, or within a few of a size at which the products change their tiling.
func oddSize(t *rapid.T, name string, edges ...int) int {
	return max(1, rapid.SampledFrom(append(edges, 1, 9)).Draw(t, name)+rapid.IntRange(-8, 8).Draw(t, name+" offset"))
}

func TestProductsOfOddShapes(t *testing.T) {
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		devices := []backend.Device{openPath(t, path, 1), openPath(t, path, 3)}
		seeded.Check(t, func(t *rapid.T) {
			shape := op.MatMulShape{M: oddSize(t, "m", 24, 96, 200), N: oddSize(t, "n", 64, 256), K: oddSize(t, "k", 64, 256, 512)}
			spec := untimedSpec(t, "matmul", backend.Tuned, string(rapid.SampledFrom(tensor.Floats).Draw(t, "dtype")), shape)
			spec.Seed, spec.Defines = rapid.Int64().Draw(t, "seed"), drawSizes(t, spec)
			result := measure.Run(spec, devices[rapid.IntRange(0, 1).Draw(t, "device")], measure.Options{Placement: cputest.Placement(t)})
			require.Equal(t, job.OK, result.Status, "%+v: %s", shape, result.Reason)
			require.Equal(t, string(path), result.Conditions.Path)
		})
	})
}

// A layer mixes skinny and blocked products in one submission, on scratch that earlier ones have used.
func TestBatchesOfOddShapes(t *testing.T) {
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		device := dispatch.WithCache(openPath(t, path, 3).(backend.Multiplier))
		seeded.Check(t, func(t *rapid.T) {
			params := map[string]any{
				"m": oddSize(t, "m", 24), "hidden": oddSize(t, "hidden", 64), "batched": true,
				"q_width": oddSize(t, "q_width", 64, 256), "kv_width": oddSize(t, "kv_width"),
			}
			spec := cputest.Spec(t, "dispatch-layer", backend.Tuned, params, rapid.Int64().Draw(t, "seed"))
			result := measure.Run(spec, device, measure.Options{Placement: cputest.Placement(t)})
			require.Equal(t, job.OK, result.Status, "%v: %s", params, result.Reason)
		})
	})
}

func TestMultiplyRefusesWhatWouldOverrun(t *testing.T) {
	device := openPath(t, isa.Available()[0], 1).(backend.Multiplier)
	_, err := device.Upload(make([]float32, 5), 2, 3)
	require.EqualError(t, err, "5 weights do not make a matrix of 2×3")

	host := []float32{1, 2, 3, 4, 5, 6}
	uploaded, err := device.Upload(host, 2, 3)
	require.NoError(t, err)
	clear(host)
	product := backend.Product{M: 1, A: []float32{1, 1, 1}, C: make([]float32, 2), Weights: uploaded}
	require.NoError(t, device.Multiply([]backend.Product{product}))
	require.Equal(t, []float32{6, 15}, product.C)

	short := product
	short.C = short.C[:1]
	require.EqualError(t, device.Multiply([]backend.Product{product, short}), "product 1 is 1×2×3, but has 3 activations and 1 results")
	require.NoError(t, uploaded.Close())
	require.ErrorContains(t, device.Multiply([]backend.Product{product}), "closed, or belong to another device")
}

// A second CPU device plays the GPU, so that calibration runs on real kernels and a real clock.
func TestAutoRoutesBetweenRealDevices(t *testing.T) {
	if testing.Short() {
		t.Skip("calibration climbs to 13 GFLOPs")
	}
	oneThread := func(protocol.Config) (backend.Device, error) { return Backend.Open(protocol.Config{Threads: 1}) }
	device, err := dispatch.Extend(Backend, backend.Backend{Name: backend.CUDA, Open: oneThread})[0].Open(protocol.Config{CacheDir: t.TempDir()})
	require.NoError(t, err)
	defer func() { require.NoError(t, device.Close()) }()
	for _, origin := range []string{"measured and stored", "stored earlier"} {
		result := measure.Run(cputest.Spec(t, "matmul", backend.Auto, op.MatMulShape{M: 6, N: 300, K: 300}, 1), device, measure.Options{})
		require.Equal(t, job.OK, result.Status, result.Reason)
		require.Equal(t, origin, result.Conditions.Notes["calibration"])
	}
}
