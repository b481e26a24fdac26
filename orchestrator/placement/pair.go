package placement

import (
	"errors"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/kernels/suites"
	"github.com/kernelfarm/kernelfarm/orchestrator/store"
)

// baseSelection is the jobs of a paired comparison's base, or nil for any other run.
func baseSelection(request api.RunRequest, head *suites.Suite) (_ *suites.Selection, err error) {
	compare := request.Compare
	if compare == nil {
		return nil, nil
	}
	selection, err := head.Select(request.Filter)
	switch {
	case err != nil || compare.SelfTest:
		return &selection, err
	case !selection.NeedsFiles():
		return nil, errors.New(`both sides would run the worker's own kernels: a suite to compare needs commands, or a "build" and a "runner"`)
	case compare.BaseSuiteYAML == "":
		return &selection, nil
	}
	base, err := suites.Parse("the base's suite", compare.BaseSuiteYAML)
	if err != nil {
		return nil, err
	}
	selection, err = base.Matching(request.Filter)
	return &selection, err
}

// pair gives each job of a lane its counterpart at the base, and lists the base's jobs that have none.
func (p *planner) pair(lane *store.NewLane, machine api.Machine) {
	compare := p.request.Compare
	settings := p.settings(compare.BaseBundle)
	if compare.SelfTest {
		settings.Bundle = p.request.Bundle
	}
	// A case whose parameters or timer were edited measures something else.
	type identity struct {
		job.ID
		definition string
		timer      job.Timer
		ownFiles   bool
	}
	identify := func(s job.Spec) identity { return identity{s.ID, s.Definition, s.Timer, s.Workspace != nil} }

	bases := p.base.For(machine.Labels, machine.Backends).Jobs(machine.Backends, settings)
	unpaired := map[identity]*job.Spec{}
	for i, base := range bases {
		unpaired[identify(base)] = &bases[i]
		if base.Workspace != nil && settings.Bundle == p.request.Bundle {
			// Whatever two builds of the same files differ in is part of the noise.
			base.Workspace.Copy = "base"
		}
	}
	lane.Jobs = slices.Clone(lane.Jobs)
	for i, head := range lane.Jobs {
		// The worker's own kernels are the same on both sides.
		if head.Workspace != nil || compare.SelfTest {
			lane.Jobs[i].Base = unpaired[identify(head)]
		}
		delete(unpaired, identify(head))
	}
	for _, base := range bases {
		if unpaired[identify(base)] != nil {
			lane.Vanished = append(lane.Vanished, base.ID)
		}
	}
}
