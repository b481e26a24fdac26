package planner

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// noteUntunedChips has a note for each chip that runs jobs whose tuned entries are all for others, as they are if its name is mistyped.
func (p *draft) noteUntunedChips(entries []suite.Tuned, fleet []api.Machine) {
	if len(entries) == 0 {
		return
	}
	tunedFor := map[job.ID][]string{}
	for _, entry := range entries {
		tunedFor[entry.ID] = append(tunedFor[entry.ID], entry.Chip)
	}
	cases, others := map[string]map[string]bool{}, map[string]map[string]bool{}
	for _, lane := range p.Lanes {
		machine := targetOf(fleet[slices.IndexFunc(fleet, func(m api.Machine) bool { return m.ID == lane.MachineID })])
		for _, spec := range lane.Jobs {
			chip, chips := machine.Chip(spec.Backend), tunedFor[spec.ID]
			if chip == "" || len(chips) == 0 || slices.Contains(chips, chip) || spec.Unplaceable != "" {
				continue
			}
			if cases[chip] == nil {
				cases[chip], others[chip] = map[string]bool{}, map[string]bool{}
			}
			cases[chip][spec.Name] = true
			for _, other := range chips {
				others[chip][strconv.Quote(other)] = true
			}
		}
	}
	for _, chip := range slices.Sorted(maps.Keys(cases)) {
		p.notef("the chip %q takes the defaults for %s, whose tuned entries are only for %s",
			chip, someOf(slices.Sorted(maps.Keys(cases[chip]))), someOf(slices.Sorted(maps.Keys(others[chip]))))
	}
}
