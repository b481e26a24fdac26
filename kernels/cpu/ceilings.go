package cpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/ceilings"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

func init() {
	register(backend.Tuned, func(d planner, p *op.PeakFLOPs) (backend.Plan, error) {
		return d.repeat(d.path, 0, func() func() { return ceilings.PeakFLOPs(d.path, d.pool, p) }), nil
	})
	register(backend.Tuned, func(d planner, p *op.ReadBandwidth) (backend.Plan, error) {
		return d.repeat(d.path, 0, func() func() { return ceilings.ReadBandwidth(d.path, d.pool, p) }), nil
	})
}
