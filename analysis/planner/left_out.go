package planner

import (
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/phrase"
)

// leaveOutKernels drops the user's kernels that none of the selected machines has a back end for, with a note for each kernel.
func (p *draft) leaveOutKernels(selected []api.Machine) {
	if len(selected) == 0 {
		return
	}
	var present []string
	for _, m := range selected {
		present = append(present, m.Backends...)
	}
	kept, leftOut := p.selection.LeaveOut(slices.Compact(slices.Sorted(slices.Values(present))))
	p.selection = kept

	type kernel struct{ variant, backends string }
	var kernels []kernel
	cases := map[kernel][]string{}
	for _, t := range leftOut {
		k := kernel{t.Variant, strings.Join(t.Backends, " or ")}
		if cases[k] == nil {
			kernels = append(kernels, k)
		}
		cases[k] = append(cases[k], t.Name)
	}
	for i, k := range kernels {
		if i == maxRemarks {
			p.notef("left out: %d more kernels, whose back ends no selected machine has", len(kernels)-i)
			break
		}
		p.notef("left out: the kernel %s (%s) needs %s, which no selected machine has", k.variant, someOf(slices.Compact(cases[k])), k.backends)
	}
}

func someOf(names []string) string { return phrase.List(names, 3) }
