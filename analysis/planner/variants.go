package planner

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// baseVariant selects the kernel that the other kernels of the same commit are compared with.
func (p *draft) baseVariant(head *suite.Suite) (*suite.Selection, error) {
	filter, name := p.request.Filter, p.request.Compare.BaseVariant
	filter.Variants, filter.Backends = []string{name}, nil
	base, err := head.Select(filter)
	if err != nil {
		return nil, fmt.Errorf("the base: %w", err)
	}
	if p.selection = p.selection.Beside(base); len(p.selection.Backends()) == 0 {
		return nil, fmt.Errorf("no other selected kernel has a case, a type and a back end in common with %s", name)
	}
	p.wanted, p.requirements = p.selection.Backends(), p.selection.Requirements()
	p.notef("the base is the kernel %s of the same files", name)
	return &base, nil
}

// pairVariants gives each job of a lane the base variant's job for the same case.
func (p *draft) pairVariants(lane *Lane, machine api.Machine) {
	bases := map[job.ID]job.Spec{}
	for _, base := range p.base.JobsOn(targetOf(machine), p.settings(p.request.Bundle)) {
		bases[base.ID] = base
	}
	lane.Jobs = slices.Clone(lane.Jobs)
	for i, head := range lane.Jobs {
		head.Variant = p.request.Compare.BaseVariant
		if base, found := bases[head.ID]; found {
			lane.Jobs[i].Base = &base
		}
	}
}
