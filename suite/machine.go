package suite

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// Machine is all of a machine that its jobs depend on.
type Machine struct {
	Labels map[string]string
	// Backends are those that it is expected to have, whether or not their devices work at present.
	Backends []string
	Devices  []protocol.Device
}

// Chip is the hardware class of a back end's device, such as "NVIDIA H100". It is empty if the machine has none.
func (m Machine) Chip(backend string) string {
	i := slices.IndexFunc(m.Devices, func(d protocol.Device) bool { return d.Backend == backend })
	if i < 0 {
		return ""
	}
	return m.Devices[i].Chip
}

// Chips lists the chip of each of Backends. Machines with the same back ends and chips that meet the same requirements get the same jobs.
func (m Machine) Chips() []string {
	chips := make([]string, len(m.Backends))
	for i, backend := range m.Backends {
		chips[i] = m.Chip(backend)
	}
	return chips
}

// JobsOn lists the jobs for one machine: those whose required labels it has, on its back ends, with the values tuned for its chips.
func (s Selection) JobsOn(m Machine, settings Settings) []job.Spec {
	own := s.For(m.Labels, m.Backends)
	specs := own.Jobs(m.Backends, settings)
	tuned := map[tunedKey]job.Defines{}
	for _, t := range own.jobs {
		for _, entry := range t.tuned {
			tuned[entry.key()] = entry.Defines
		}
	}
	for i, spec := range specs {
		specs[i].Defines = tuned[tunedKey{spec.ID, m.Chip(spec.Backend)}]
	}
	return specs
}
