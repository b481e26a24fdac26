package planner

import (
	"errors"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/suite"
)

// baseSelection is the jobs of a paired comparison's base, or nil for any other run.
func (p *draft) baseSelection(head *suite.Suite) (*suite.Selection, error) {
	request, compare := p.request, p.request.Compare
	if compare == nil {
		return nil, nil
	}
	if compare.InsteadOf != "" {
		p.notef("the base %.12s does not build, so the head is compared with its ancestor %.12s", compare.InsteadOf, compare.BaseCommit)
	}
	if compare.BaseVariant != "" {
		return p.baseVariant(head)
	}
	selection, err := head.Select(request.Filter)
	switch {
	case err != nil || compare.SelfTest:
		return &selection, err
	case !selection.NeedsFiles():
		return nil, errors.New(`both sides would run the worker's own kernels: a suite to compare needs kernels, commands, or a "build" and a "runner"`)
	case compare.BaseBundle == "" && compare.AddsSuite:
		return &suite.Selection{}, nil
	case compare.BaseSuiteYAML == "":
		return &selection, nil
	}
	base, err := suite.Parse("the base's suite", compare.BaseSuiteYAML)
	if err != nil {
		return nil, err
	}
	p.succession = head.Succession.Since(base.Succession)
	// A filter names the head's jobs, which the base may have under their old names.
	filter := request.Filter
	if p.succession.Renames() {
		p.baseSuite = base
		for _, spec := range selection.Jobs(kernels.Names(), suite.Settings{}) {
			if len(filter.Cases) > 0 {
				filter.Cases = slices.Concat(filter.Cases, p.succession.OldJobs(spec.Name, base))
			}
		}
	}
	selection, err = base.Matching(filter)
	return &selection, err
}

// pair gives each job of a lane its counterpart at the base, and lists the base's jobs that have none.
func (p *draft) pair(lane *Lane, machine api.Machine) {
	compare := p.request.Compare
	if compare.BaseVariant != "" {
		p.pairVariants(lane, machine)
		return
	}
	settings := p.settings(compare.BaseBundle)
	if compare.BaseSuiteYAML != "" {
		settings.SuiteDir = compare.BaseSuiteDir
	}
	if compare.SelfTest {
		settings.Bundle = p.request.Bundle
	} else {
		settings.Commit = compare.BaseCommit
	}
	// A case whose parameters or timer were edited measures something else.
	type identity struct {
		job.ID
		definition string
		timer      job.Timer
		ownFiles   bool
	}
	identify := func(s job.Spec) identity { return identity{s.ID, s.Definition, s.Timer, s.Workspace != nil} }

	bases := p.base.JobsOn(targetOf(machine), settings)
	unpaired := map[identity]*job.Spec{}
	for i, base := range bases {
		unpaired[identify(base)] = &bases[i]
		if base.Workspace != nil && settings.Bundle == p.request.Bundle {
			// Whatever two builds of the same files differ in is part of the noise.
			base.Workspace.Copy = "base"
		}
	}
	lane.Jobs = slices.Clone(lane.Jobs)
	take := func(head *job.Spec, name string) {
		key := identify(*head)
		key.Name = name
		// The worker's own kernels are the same on both sides.
		if base := unpaired[key]; base != nil && head.Base == nil {
			delete(unpaired, key)
			if head.Workspace != nil || compare.SelfTest {
				head.Base = base
				p.keepStandards(head)
			}
		}
	}
	for i := range lane.Jobs {
		take(&lane.Jobs[i], lane.Jobs[i].Name)
	}
	for i := range lane.Jobs {
		if head := &lane.Jobs[i]; head.Base == nil && p.baseSuite != nil {
			for _, name := range p.succession.OldJobs(head.Name, p.baseSuite) {
				take(head, name)
			}
		}
	}
	for _, base := range bases {
		if unpaired[identify(base)] != nil {
			lane.Vanished = append(lane.Vanished, api.Comparison{ID: base.ID, Change: api.Vanished, Reason: "the head's suite has deleted or changed it"})
		}
	}
}
