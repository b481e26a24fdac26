package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/suite"
)

// comparator compares jobs on one device.
type comparator struct {
	settings
	device backend.Device
	// peer is nil except on CUDA.
	peer     *python
	ceilings []ceiling
}

// ceiling is a job of the ceilings suite, kept ready to take a turn beside any other.
type ceiling struct {
	*ours
	firstSeconds float64
}

// share is how many runs of the ceiling the work amounts to, in FLOPs or in bytes.
func (c ceiling) share(work job.Work) float64 {
	if c.spec.Work.FLOPs > 0 {
		return work.FLOPs / c.spec.Work.FLOPs
	}
	return work.Bytes / c.spec.Work.Bytes
}

func (c *comparator) buildCeilings() error {
	specs, err := timedJobs([]string{"ceilings"}, suite.Filter{}, c.backend, c.device.Info().Chip)
	if err != nil {
		return err
	}
	for _, spec := range specs {
		o, err := buildOurs(spec, c.device)
		if err != nil {
			return fmt.Errorf("%s: %w", spec.ID, err)
		}
		seconds, err := o.calibrate(c.turn)
		c.ceilings = append(c.ceilings, ceiling{o, seconds})
		if err != nil {
			return fmt.Errorf("%s: %w", spec.ID, err)
		}
	}
	return nil
}

func (c *comparator) close() error {
	var errs []error
	for _, ceiling := range c.ceilings {
		errs = append(errs, ceiling.close())
	}
	return errors.Join(errs...)
}

// bindingCeiling is the one that allows the job the least speed. The FLOPs
// ceiling is that of f16 for both 16-bit types, or of f32 where the device has no other.
func (c *comparator) bindingCeiling(spec job.Spec) ceiling {
	dtype := "f32"
	if spec.DType != dtype && slices.ContainsFunc(c.ceilings, func(x ceiling) bool { return x.spec.DType == "f16" }) {
		dtype = "f16"
	}
	leastSeconds := func(x ceiling) float64 {
		if x.spec.Work.FLOPs > 0 && x.spec.DType != dtype {
			return 0
		}
		return x.share(spec.Work) * x.firstSeconds
	}
	return slices.MaxFunc(c.ceilings, func(a, b ceiling) int { return cmp.Compare(leastSeconds(a), leastSeconds(b)) })
}

// contenders returns PyTorch's ways of doing the job, less any too slow to be its best unless all are wanted.
func (c *comparator) contenders(spec job.Spec) ([]*side, error) {
	const hopeless = 1.5
	if c.peer == nil {
		return nil, nil
	}
	sides, err := c.peer.build(spec)
	if err != nil {
		return nil, err
	}
	seconds, best := map[*side]float64{}, math.Inf(1)
	for _, s := range sides {
		if seconds[s], err = s.calibrate(c.turn); err != nil {
			return nil, err
		}
		best = min(best, seconds[s])
	}
	return slices.DeleteFunc(sides, func(s *side) bool { return !c.everyPeer && seconds[s] > hopeless*best }), nil
}

func (c *comparator) compare(ctx context.Context, spec job.Spec) (rows []row, err error) {
	o, err := buildOurs(spec, c.device)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, o.close()) }()
	peers, err := c.contenders(spec)
	if err != nil {
		return nil, err
	}
	runtime.GC()
	if _, err := o.calibrate(c.turn); err != nil {
		return nil, err
	}
	limit := c.bindingCeiling(spec)
	limit.seconds = nil
	order := append([]*side{&limit.side, &o.side}, peers...)
	for range c.rounds {
		for _, s := range order {
			if err := cmp.Or(ctx.Err(), s.takeTurn()); err != nil {
				return nil, err
			}
		}
		slices.Reverse(order)
	}

	r := row{ID: spec.ID, Operation: operationName(spec), Path: o.kernel.Details().Path, Work: spec.Work, Seconds: stats.Median(o.seconds)}
	r.Ceiling = ceilingFigures{limit.name, limit.spec.Work, stats.Median(limit.seconds), o.timesAsFast(&limit.side) * limit.share(spec.Work)}
	if len(peers) == 0 {
		return []row{r}, nil
	}
	if !c.everyPeer {
		peers = []*side{slices.MinFunc(peers, func(a, b *side) int { return cmp.Compare(o.timesAsFast(a), o.timesAsFast(b)) })}
	}
	for _, peer := range peers {
		r.Peer = &peerFigures{peer.name, stats.Median(peer.seconds), o.timesAsFast(peer)}
		if c.everyPeer {
			r.Operation = operationName(spec) + " against " + peer.name
		}
		rows = append(rows, r)
	}
	return rows, nil
}
