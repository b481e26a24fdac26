package measure

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	// An output with fewer elements than this may be near zero as a whole by chance, as a dot product is.
	fewElements = 8
	// Its usual size is then the median under this many seeds, or under two if their sizes are within steadyRatio.
	sizingSeeds, steadyRatio = 7, 1.01
)

// preparedOracle is a user's oracle that does its first work before the kernel is loaded. The kernel shares the
// reference's folder, and could otherwise rewrite its source.
type preparedOracle struct {
	op.Oracle
	tensors *tensor.Set
	// sizes has the usual size of each small output. It is nil until the first Fill.
	sizes map[string]float64
	// first are the answers for the first inputs, until those are replaced.
	first []op.Expectation
	// known is set if earlier rounds may spare it those. It is then only loaded.
	known bool
}

func (o *preparedOracle) Fill(seed int64) (err error) {
	if o.first = nil; o.sizes != nil {
		return o.Oracle.Fill(seed)
	}
	if err := o.findSizes(seed); err != nil {
		return err
	}
	if err := o.Oracle.Fill(seed); err != nil {
		return err
	}
	// A module is loaded from the start.
	if loader, ok := o.Oracle.(interface{ Load() error }); o.known && ok {
		return loader.Load()
	} else if o.known {
		return nil
	}
	o.first, err = o.Expect(nil)
	return err
}

func (o *preparedOracle) Expect(rng *rand.Rand) ([]op.Expectation, error) {
	if o.first != nil {
		return o.first, nil
	}
	expected, err := o.Oracle.Expect(rng)
	for i, e := range expected {
		expected[i].Floor = max(e.Floor, o.sizes[e.Name])
	}
	return expected, err
}

func isSmallOutput(t *tensor.Tensor) bool {
	return t.IsOutput() && !t.DType.IsInteger() && t.Len() < fewElements
}

func (o *preparedOracle) findSizes(seed int64) error {
	o.sizes = map[string]float64{}
	seen := map[string][]float64{}
	varies := slices.ContainsFunc(o.tensors.All(), isSmallOutput)
	for i := int64(1); varies && i <= sizingSeeds; i++ {
		if err := o.Oracle.Fill(seed ^ i); err != nil {
			return err
		}
		expected, err := o.Oracle.Expect(nil)
		if err != nil {
			return err
		}
		varies = i == 1
		for _, e := range expected {
			if isSmallOutput(e.Tensor) {
				seen[e.Name] = append(seen[e.Name], math.Sqrt(e.TypicalSquare()))
				varies = varies || slices.Max(seen[e.Name]) > steadyRatio*slices.Min(seen[e.Name])
			}
		}
	}
	for name, sizes := range seen {
		o.sizes[name] = stats.Median(sizes)
	}
	return nil
}
