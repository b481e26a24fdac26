package ipu

import (
	"errors"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// kernel is a graph loaded on an IPU by a child of its own.
type kernel struct {
	device  *device
	graph   graph
	tensors []*tensor.Tensor
	// synchronous makes every iteration a call from the host.
	synchronous bool

	// profileDir is set in a profiler's pass.
	profileDir string
	facts      job.Facts
	code       string

	runner   string
	exchange *exchange
	child    *child
	ipu      sensors
	tiles    int
	clockMHz float64
	notes    map[string]string
	metrics  map[string]float64
}

func inputs(t *tensor.Tensor) bool  { return !t.IsOutput() }
func inPlace(t *tensor.Tensor) bool { return t.Role == tensor.InPlace }

// transfer moves the chosen operands between the exchange file and the device.
func (k *kernel) transfer(command string, chosen func(*tensor.Tensor) bool) error {
	for _, o := range k.graph.operands {
		if !chosen(o.tensor) {
			continue
		}
		for _, request := range k.exchange.locate(o) {
			if _, err := k.child.call(command, request); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyOnHost moves the chosen tensors between the host's memory and the exchange file.
func (k *kernel) copyOnHost(move func(*tensor.Tensor) error, chosen func(*tensor.Tensor) bool) error {
	for _, t := range k.tensors {
		if !chosen(t) {
			continue
		}
		if err := move(t); err != nil {
			return cacheFailure(err)
		}
	}
	return nil
}

func (k *kernel) Push() error {
	if err := k.copyOnHost(k.exchange.put, k.graph.exchanges); err != nil {
		return err
	}
	return k.transfer("write", k.graph.exchanges)
}

func (k *kernel) Pull() error {
	if err := k.transfer("read", k.graph.exchanges); err != nil {
		return err
	}
	if err := k.copyOnHost(k.exchange.get, k.graph.exchanges); err != nil {
		return err
	}
	return k.copyOnHost(k.exchange.restore, inPlace)
}

func (k *kernel) Run(iterations int) (total backend.Elapsed, err error) {
	if !slices.ContainsFunc(k.tensors, inPlace) {
		return k.repeat(iterations)
	}
	// The host restores them, since a spare copy would take the tiles' memory.
	for range iterations {
		if err := k.transfer("write", inPlace); err != nil {
			return total, err
		}
		e, err := k.repeat(1)
		if err != nil {
			return total, err
		}
		total.Wall, total.Device, total.Cycles = total.Wall+e.Wall, total.Device+e.Device, total.Cycles+e.Cycles
	}
	return total, nil
}

func (k *kernel) repeat(iterations int) (backend.Elapsed, error) {
	request := fields{"calls": 1, "repeats": iterations}
	if k.synchronous {
		request = fields{"calls": iterations, "repeats": 1}
	}
	r, err := k.child.call("run", request)
	elapsed := backend.Elapsed{Wall: r.Wall, Cycles: r.Cycles}
	if r.Cycles > 0 {
		elapsed.Device = job.Seconds(float64(r.Cycles) / (k.clockMHz * 1e6))
	}
	return elapsed, err
}

// flopsPerTileCycle is the rate of a tile's matrix unit.
var flopsPerTileCycle = map[tensor.DType]float64{tensor.F16: 128, tensor.F32: 32}

func (k *kernel) Details() backend.Details {
	details := backend.Details{
		Path: k.graph.path, ClockMHz: k.clockMHz, Notes: k.notes, Metrics: k.metrics, Facts: k.facts, Code: k.code,
		MaxFLOPS: float64(k.tiles) * flopsPerTileCycle[k.graph.dtype] * k.clockMHz * 1e6,
	}
	if k.graph.users {
		details.Toolchain = "Poplar " + k.notes["poplar"]
	}
	if !k.device.settings.model {
		now := k.ipu.read()
		mhz, source := k.ipu.clock(now)
		details.Celsius, details.Throttled = now.celsius, source == k.notes["clock from"] && mhz < k.clockMHz
	}
	return details
}

func (k *kernel) Close() (err error) {
	if k.child != nil {
		err = k.child.stop()
	}
	if k.exchange != nil {
		err = errors.Join(err, k.exchange.file.Close())
	}
	return err
}
