package dispatch

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// scripted is a device that multiplies for real, and moves a shared clock by a known cost.
type scripted struct {
	info                      protocol.Info
	clock                     *time.Time
	perCall, perUpload        time.Duration
	flopsPerNanosecond        float64
	bias                      float32
	uploadError               error
	uploads, resident, closed int
	largestFLOPs              float64
}

type scriptedWeights struct {
	device *scripted
	values []float32
	n, k   int
	// a and c remember the last product, so that timing it many times costs the test nothing.
	a, c []float32
}

func (w *scriptedWeights) Close() error {
	w.device.resident--
	w.values = nil
	return nil
}

func (s *scripted) Info() protocol.Info              { return s.info }
func (s *scripted) Close() error                     { s.closed++; return nil }
func (s *scripted) MultiplyDetails() backend.Details { return backend.Details{Path: s.info.Chip} }

func (s *scripted) Upload(weights []float32, n, k int) (backend.Weights, error) {
	if s.uploadError != nil {
		return nil, s.uploadError
	}
	s.uploads++
	s.resident++
	*s.clock = s.clock.Add(s.perUpload)
	return &scriptedWeights{device: s, values: slices.Clone(weights), n: n, k: k}, nil
}

func (s *scripted) Multiply(products []backend.Product) error {
	*s.clock = s.clock.Add(s.perCall)
	for _, p := range products {
		w := p.Weights.(*scriptedWeights)
		if w.values == nil {
			return errors.New("the weights were freed")
		}
		if len(w.a) != len(p.A) || &w.a[0] != &p.A[0] {
			w.a, w.c = p.A, make([]float32, len(p.C))
			for i := range w.c {
				var sum float64
				for j, x := range p.A[i/w.n*w.k:][:w.k] {
					sum += float64(x) * float64(w.values[i%w.n*w.k+j])
				}
				w.c[i] = float32(sum) + s.bias
			}
		}
		copy(p.C, w.c)
		flops := 2 * float64(p.M*w.n*w.k)
		s.largestFLOPs = max(s.largestFLOPs, flops)
		*s.clock = s.clock.Add(time.Duration(flops / s.flopsPerNanosecond))
	}
	return nil
}

func (s *scripted) Plan(task backend.Task) (backend.Plan, error) {
	p, ok := task.Problem.(*op.MatMul)
	if !ok || task.Variant != backend.Tuned {
		return backend.Plan{}, backend.Unsupported("not scripted")
	}
	return backend.Plan{Build: func() (backend.Kernel, error) {
		return (&device{s, func() time.Time { return *s.clock }}).buildCached([]*op.MatMul{p}, op.CacheHot, false)
	}}, nil
}

// machine has a CPU of 1 FLOP/ns, and a GPU of 4 FLOPs/ns whose calls cost 75 µs more.
type machine struct {
	cpu, gpu  *scripted
	gpuAbsent error
	config    protocol.Config
}

const scriptedCrossover = 100_000

func newMachine(t *testing.T) *machine {
	now := new(time.Time)
	return &machine{
		cpu:    &scripted{info: protocol.Info{Chip: "scripted CPU"}, clock: now, flopsPerNanosecond: 1, perCall: 5 * time.Microsecond},
		gpu:    &scripted{info: protocol.Info{Chip: "scripted GPU"}, clock: now, flopsPerNanosecond: 4, perCall: 80 * time.Microsecond, perUpload: time.Millisecond},
		config: protocol.Config{CacheDir: t.TempDir()},
	}
}

// run measures one job as a runner would, on a freshly opened device, and requires that it leaks no weights.
func (m *machine) run(t *testing.T, backendName, operation, variant, params string) job.Result {
	backends := extend([]backend.Backend{
		{Name: backend.CPU, Open: func(protocol.Config) (backend.Device, error) { return m.cpu, nil }},
		{Name: backend.Metal, Open: func(protocol.Config) (backend.Device, error) { return nil, backend.NoDevice("not a Mac") }},
		{Name: backend.CUDA, Open: func(protocol.Config) (backend.Device, error) { return m.gpu, m.gpuAbsent }},
	}, func() time.Time { return *m.cpu.clock })
	device, err := backends[slices.IndexFunc(backends, func(b backend.Backend) bool { return b.Name == backendName })].Open(m.config)
	require.NoError(t, err)
	spec := job.Spec{
		ID: job.ID{Name: operation, Variant: variant, DType: "f32", Backend: backendName},
		Op: operation, Params: json.RawMessage(params), Timer: job.TimerWall, Seed: 1,
	}
	require.NoError(t, op.Define(&spec))
	result := measure.Run(spec, device, measure.Options{})
	require.NoError(t, device.Close())
	require.Zero(t, m.cpu.resident+m.gpu.resident)
	return result
}

func requireOK(t *testing.T, result job.Result) job.Result {
	t.Helper()
	require.Equal(t, job.OK, result.Status, result.Reason)
	return result
}

func (*scripted) Load(backend.Task) (backend.Plan, error) {
	return backend.Plan{}, backend.Unsupported("it loads no source")
}
