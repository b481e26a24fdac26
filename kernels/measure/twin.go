package measure

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// planTwin also gives the host's memory that the twin needs. One that can never run here has no plan.
func (m *measurement) planTwin(task backend.Task) (plan backend.Plan, needed int64, err error) {
	memory, err := host.ReadMemory()
	if err != nil {
		return plan, 0, backend.Transient("reading the free memory: %w", err)
	}
	if plan, err = m.device.Plan(task); err == nil {
		// The first variant's outputs are kept while the twin runs.
		needed = 2*m.tensors.Size() + plan.HostScratch
		err = requireMemory(needed, memory)
	}
	if cannotRunHere(err) {
		m.result.Twin = notCompared(task.Variant, err)
		return backend.Plan{}, 0, nil
	}
	return plan, needed, err
}

// cannotRunHere tells a twin that is too large, or has no kernel, from one that failed or could be tried again.
func cannotRunHere(err error) bool {
	status, fault := backend.Outcome(err)
	return status == job.Unsupported && fault == ""
}

// notCompared leaves the job its result, which has passed the check against float64.
func notCompared(variant string, why error) *job.TwinResult {
	return &job.TwinResult{Variant: variant, NotCompared: why.Error()}
}

// compareWithTwin runs the twin on the same inputs and compares every element
// of its outputs with those that the tensors hold now.
func (m *measurement) compareWithTwin(plan backend.Plan) error {
	if plan.Build == nil {
		return nil
	}
	twin := m.spec.Twin
	kept := map[*tensor.Tensor][]byte{}
	if err := m.expect(); err != nil {
		return err
	}
	for _, e := range m.expected {
		if !e.Auxiliary && kept[e.Tensor] == nil {
			kept[e.Tensor] = slices.Clone(e.Tensor.Bytes())
		}
	}
	t, err := m.try(plan, false)
	m.result.BuildSeconds += t.built.Seconds()
	if cannotRunHere(err) {
		m.result.Twin = notCompared(twin.Variant, err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", twin.Variant, err)
	}
	largest := 0.0
	for output, first := range kept {
		largest = max(largest, largestDifference(output.DType, first, output.Bytes()))
	}
	m.result.Twin = &job.TwinResult{Variant: twin.Variant, MaxAbsDiff: job.Finite(largest), Timing: t.timing}
	if largest > twin.MaxAbs {
		return backend.Incorrect("differs from %s by %.2g, above the limit of %.2g", twin.Variant, largest, twin.MaxAbs)
	}
	return nil
}

func largestDifference(dtype tensor.DType, a, b []byte) float64 {
	const pieceLen = 4096
	var bufferA, bufferB [pieceLen]float64
	largest := 0.0
	for len(a) > 0 {
		size := min(len(a), dtype.Bytes(pieceLen))
		first, second := dtype.Decode(bufferA[:], a[:size]), dtype.Decode(bufferB[:], b[:size])
		for i := range first {
			largest = max(largest, math.Abs(first[i]-second[i]))
		}
		a, b = a[size:], b[size:]
	}
	return largest
}
