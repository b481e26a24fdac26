// Package planner turns a request and a suite into lanes: which machine runs which jobs, and what is left out.
// For a comparison it also pairs each job with its counterpart at the base. It only computes, so the orchestrator
// uses it for a farm's fleet, and commands without services use it for a fleet of one.
package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/suite"
)

// The limits on one run. MaxLanes keeps well below Temporal's 2,000 pending children.
const (
	MaxLanes = 1000
	MaxJobs  = 200_000
)

// Plan is the lanes of a run, with notes on what was left out.
type Plan struct {
	Lanes []Lane
	Notes []string
}

// Lane is the work for one machine, or for any one of a pool.
type Lane struct {
	MachineID string
	Pool      []string
	Jobs      []job.Spec
	// Vanished are the jobs that only the base of a comparison has.
	Vanished []api.Comparison
}

// Make resolves a request against the fleet. An error is the request's fault.
func Make(request api.RunRequest, suite *suite.Suite, fleet []api.Machine) (Plan, error) {
	selection, err := suite.Select(request.Filter)
	if err != nil {
		return Plan{}, err
	}
	selector, err := labels.ParseSelector(request.Select)
	if err != nil {
		return Plan{}, err
	}
	if err := labels.CheckKey(request.Per); err != nil {
		return Plan{}, fmt.Errorf("per must be machine, any or a label: %w", err)
	}
	p := draft{request: request, selection: selection, wanted: selection.Backends(), requirements: selection.Requirements(), jobsFor: map[string][]job.Spec{}}
	if p.base, err = p.baseSelection(suite); err != nil {
		return Plan{}, err
	}
	for _, unused := range suite.Unused {
		p.notef("%s", unused)
	}
	pools := p.pools(p.candidates(fleet, selector))
	p.leaveOutKernels(slices.Concat(pools...))
	for _, pool := range pools {
		p.addLane(pool)
	}
	p.expectOrphans()
	p.noteUntunedChips(suite.Tuned, fleet)
	if len(pools) == 0 {
		p.notef("%s", whyNoMachine(request, fleet))
	}
	if p.tooLarge() {
		return Plan{}, fmt.Errorf("the run has at least %d jobs on %d machines, past the limit of %d jobs or %d machines", p.size, len(p.Lanes), MaxJobs, MaxLanes)
	}
	if request.Profile {
		for _, lane := range p.Lanes {
			for i := range lane.Jobs {
				lane.Jobs[i].Profile = job.ProfileAfter
			}
		}
	}
	return p.Plan, nil
}

// draft is a plan while it is being made.
type draft struct {
	Plan
	request   api.RunRequest
	selection suite.Selection
	// base is nil unless the run is a paired comparison.
	base *suite.Selection
	// baseSuite is set if the head renames anything since, as succession says.
	baseSuite  *suite.Suite
	succession suite.Succession
	// remarks holds the notes on the head's standards so far.
	remarks map[string]bool
	// wanted are the back ends that the run has jobs for.
	wanted       []string
	requirements []suite.Template
	// jobsFor shares one list among machines with the same back ends and chips that meet the same requirements.
	jobsFor map[string][]job.Spec
	// size counts the jobs so far, with those that only a comparison's base has.
	size int
}

func (p *draft) tooLarge() bool { return len(p.Lanes) > MaxLanes || p.size > MaxJobs }

func (p *draft) settings(bundle string) suite.Settings {
	r := p.request
	return suite.Settings{Seed: r.Seed, Thorough: r.Thorough, Bundle: bundle, SuiteDir: r.SuiteDir, Project: r.Project, Commit: r.Commit, Rebuild: r.Rebuild}
}

func (p *draft) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *draft) candidates(fleet []api.Machine, selector labels.Selector) []api.Machine {
	var candidates []api.Machine
	for _, m := range fleet {
		switch {
		case m.State == api.Retired || !selector.Matches(m.Labels, m.Backends):
		case m.State.Withdrawn(), m.State != api.Online && p.request.SkipUnavailable:
			p.notef("left out: %s", m.DescribeState())
		default:
			candidates = append(candidates, m)
		}
	}
	// With no selector, --backend picks the machines that have it. If none has, all report why not.
	capable := slices.DeleteFunc(slices.Clone(candidates), func(m api.Machine) bool { return p.covered(m) == 0 })
	if len(selector) == 0 && len(capable) > 0 {
		return capable
	}
	return candidates
}

// covered counts the back ends of m that the run has jobs for.
func (p *draft) covered(m api.Machine) int {
	return len(slices.DeleteFunc(slices.Clone(m.Backends), func(name string) bool { return !slices.Contains(p.wanted, name) }))
}

func (p *draft) pools(candidates []api.Machine) [][]api.Machine {
	var pools [][]api.Machine
	index := map[string]int{}
	for _, m := range candidates {
		var key string
		switch per := p.request.Per; per {
		case api.PerAny:
		case api.PerMachine:
			key = m.ID
		default:
			var labelled bool
			key, labelled = m.Labels[per]
			if !labelled {
				p.notef("left out: %s has no label %s", m.Name, per)
				continue
			}
		}
		i, seen := index[key]
		if !seen {
			i, pools = len(pools), append(pools, nil)
			index[key] = i
		}
		pools[i] = append(pools[i], m)
	}
	return pools
}

func (p *draft) addLane(pool []api.Machine) {
	rank := func(fine bool) int {
		if fine {
			return 0
		}
		return 1
	}
	chosen := slices.MinFunc(pool, func(a, b api.Machine) int {
		return cmp.Or(
			rank(p.covered(a) > 0)-rank(p.covered(b) > 0),
			rank(a.State == api.Online)-rank(b.State == api.Online),
			rank(a.Warning == "")-rank(b.Warning == ""),
			p.covered(b)-p.covered(a),
			len(p.met(b))-len(p.met(a)),
			a.OpenRuns-b.OpenRuns,
		)
	})
	met := p.met(chosen)
	key := fmt.Sprintf("%q %q %v", chosen.Backends, targetOf(chosen).Chips(), met)
	if _, known := p.jobsFor[key]; !known {
		p.jobsFor[key] = p.selection.JobsOn(targetOf(chosen), p.settings(p.request.Bundle))
	}
	lane := Lane{MachineID: chosen.ID, Jobs: p.jobsFor[key]}
	if len(lane.Jobs) == 0 {
		p.notef("left out: %s has none of the back ends %s, or not the labels that their jobs require", chosen.Name, strings.Join(p.wanted, ", "))
		return
	}
	p.size += len(lane.Jobs)
	// Pairs are not shared among lanes, so making them for a run that will be refused could take gigabytes.
	if p.base != nil && !p.tooLarge() {
		p.pair(&lane, chosen)
		p.size += len(lane.Vanished)
	}
	// Rounds from different machines are never pooled.
	if gate, _ := p.request.Gate(); gate != "" {
		pool = []api.Machine{chosen}
	}
	// A sibling can take over only if it has all the back ends and labels that the lane uses.
	for _, sibling := range pool {
		lacksBackend := slices.ContainsFunc(p.wanted, func(name string) bool {
			return slices.Contains(chosen.Backends, name) && sibling.ID != chosen.ID && !slices.Contains(protocol.Present(sibling.Devices), name)
		})
		lacksLabels := slices.ContainsFunc(met, func(i int) bool { return !slices.Contains(p.met(sibling), i) })
		if !lacksBackend && !lacksLabels {
			lane.Pool = append(lane.Pool, sibling.ID)
		}
	}
	p.Lanes = append(p.Lanes, lane)
}

func targetOf(m api.Machine) suite.Machine {
	return suite.Machine{Labels: m.Labels, Backends: m.Backends, Devices: m.Devices}
}

// met lists the indices of the requirements that m meets.
func (p *draft) met(m api.Machine) (indices []int) {
	for i, t := range p.requirements {
		if t.Requires.Matches(m.Labels, m.Backends) {
			indices = append(indices, i)
		}
	}
	return indices
}

// expectOrphans gives the first lane the jobs whose labels no machine of the run
// has, marked so that they end as missing instead of dropping out of a passing run.
func (p *draft) expectOrphans() {
	if len(p.Lanes) == 0 {
		return
	}
	var planned []job.Spec
	for _, jobs := range p.jobsFor {
		planned = append(planned, jobs...)
	}
	orphans := p.selection.Orphans(planned, suite.Settings{Seed: p.request.Seed})
	p.Lanes[0].Jobs, p.size = slices.Concat(p.Lanes[0].Jobs, orphans), p.size+len(orphans)
}

func whyNoMachine(request api.RunRequest, fleet []api.Machine) string {
	switch {
	case len(fleet) == 0:
		return `the farm has no machines; start one with "kfarm worker"`
	case request.Select != "":
		return fmt.Sprintf(`no machine in service matches %q; "kfarm machines" lists them with their labels`, request.Select)
	default:
		return `no machine in service can take this run; "kfarm machines" lists them`
	}
}
