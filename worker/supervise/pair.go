package supervise

import (
	"context"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
)

// RunPair is Run for a job and its base. It builds both before it measures either, and holds the
// host throughout, so that nothing falls between the two. Kernels take turns, and headFirst says who starts. The base's result is within the head's.
func (s *Supervisor) RunPair(ctx context.Context, head job.Spec, headFirst bool) (job.Result, string, error) {
	base, inTurns := *head.Base, head.MayTakeTurns()
	head.Base, base.IsBase = nil, true
	if base.Workspace != nil {
		base.Workspace = new(*base.Workspace)
		base.Workspace.Side = "base"
	}
	sides := []*trial{{spec: base, inTurns: inTurns}, {spec: head, inTurns: inTurns}}
	order := slices.Clone(sides)
	if headFirst {
		slices.Reverse(order)
	}
	err := s.runTrials(ctx, order...)
	var log string
	for i, name := range []string{"base", "head"} {
		if sides[i].log != "" {
			log += "-- " + name + "\n" + sides[i].log
		}
	}
	if err != nil {
		return job.Result{}, log, err
	}
	result := *sides[1].result
	result.Base = sides[0].result
	return result, log, nil
}
