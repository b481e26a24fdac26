package measure

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// compareWithTwin runs the twin on the same inputs and compares every element
// of its outputs with those that the tensors hold now.
func (m *measurement) compareWithTwin(plan backend.Plan) error {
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
