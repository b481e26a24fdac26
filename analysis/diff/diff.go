// Package diff puts two sets of stored results of one suite side by side, worst first. It pairs only like with like, says why
// it leaves anything uncompared, and asks package abtest about the rest. It only computes: the caller reads the results.
package diff

import (
	"cmp"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Stored is a result as history has it.
type Stored struct {
	job.Result
	ResultID, SeriesID int64
	// Definition stands for the operation and its parameters.
	Definition string
	// Command is the job that printed the result, if that was a command, and JobID the one time that it was run.
	Command job.ID
	JobID   int64
}

// FailedWhole reports whether a result stands for its whole command, and not for one of its rows.
func (r Stored) FailedWhole() bool { return r.Status != job.OK && r.Command.Name == r.Name }

// Suite is both sides of one suite. Each side's results are oldest first.
type Suite struct {
	Name       string
	Base, Head []Stored
	// BetweenMachines says that each side is one machine.
	BetweenMachines bool
	// Succession is the head's.
	Succession suite.Succession
	MinEffect  func(Stored) float64
	// Histories has the figures of each series around the two sides, in commit order.
	Histories map[int64][]job.Figure
}

// pair is what each side has of one benchmark on one machine. Either may be empty.
type pair struct {
	suite      *Suite
	base, head []Stored
	// unmatched says that one side has nothing on this device.
	unmatched bool
	// mended says that the base is a command that failed as a whole, and that the head has its rows.
	mended bool
}

// Compare gives a comparison for each figure of either side, worst first. Blind counts those whose noise is unknown.
func Compare(suites []Suite) (all []api.DiffComparison, blind int) {
	var pairs []pair
	for i := range suites {
		pairs = append(pairs, suites[i].pairs()...)
	}
	family := 0
	for _, p := range pairs {
		if len(p.base) > 0 && len(p.head) > 0 {
			family += len(last(p.head).Figures())
		}
	}
	all = []api.DiffComparison{}
	for _, p := range pairs {
		all = append(all, p.compare(abtest.Rule{Family: family})...)
	}
	for _, c := range all {
		if c.BaseSamples != nil && c.HeadSamples != nil && c.Detectable == nil && c.Change != api.Incomplete {
			blind++
		}
	}
	slices.SortStableFunc(all, worstFirst)
	return all, blind
}

// outcomes are in the order in which they are shown.
var outcomes = []string{
	string(job.Incorrect), string(job.Crashed), string(job.Timeout), string(job.Lost), string(job.Cancelled),
	string(api.Vanished), string(api.Incomplete),
	string(api.Slower), string(api.Inconclusive), string(api.Same), string(api.Faster), string(api.New), api.Unmatched,
}

func worstFirst(a, b api.DiffComparison) int {
	place := func(c api.DiffComparison) int {
		if c.Change == api.Same {
			// Among what has not been shown to change, size decides.
			return slices.Index(outcomes, string(api.Inconclusive))
		}
		return slices.Index(outcomes, c.Outcome)
	}
	ratio := func(c api.DiffComparison) float64 { return *cmp.Or(c.Ratio, new(1.0)) }
	return cmp.Or(place(a)-place(b), cmp.Compare(ratio(b), ratio(a)), cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Machine, b.Machine))
}

// Count says how many comparisons have each outcome, the worst first.
func Count(all []api.DiffComparison) []api.DiffCount {
	counts := make([]api.DiffCount, len(outcomes))
	for _, c := range all {
		i := slices.Index(outcomes, c.Outcome)
		counts[i] = api.DiffCount{Outcome: c.Outcome, Count: counts[i].Count + 1}
	}
	return slices.DeleteFunc(counts, func(c api.DiffCount) bool { return c.Count == 0 })
}

func (s *Suite) pairs() (pairs []pair) {
	type device struct{ machine, backend string }
	type key struct {
		job.ID
		machine, settings string
	}
	keyOf := func(r Stored) key {
		if s.BetweenMachines {
			r.Machine = ""
		}
		return key{r.ID, r.Machine, r.Conditions.Settings}
	}
	commandOf := func(r Stored) key { return key{r.Command, keyOf(r).machine, ""} }
	// completed lists the commands that ran to their end at least once.
	completed := func(results []Stored) map[key]bool {
		failed, commands := map[int64]bool{}, map[key]bool{}
		for _, r := range results {
			failed[r.JobID] = failed[r.JobID] || r.FailedWhole()
		}
		for _, r := range results {
			commands[commandOf(r)] = commands[commandOf(r)] || answers(r) && !failed[r.JobID]
		}
		return commands
	}
	baseCommands, headCommands := completed(s.Base), completed(s.Head)
	// A job that never ran has no settings. If the side has the benchmark from another run, that job adds nothing.
	group := func(results []Stored, commands map[key]bool) (groups map[key][]Stored, order []key, devices map[device]bool) {
		groups, devices = map[key][]Stored{}, map[device]bool{}
		answered := map[key]bool{}
		for _, r := range results {
			k := keyOf(r)
			k.settings = ""
			answered[k] = answered[k] || answers(r)
		}
		for _, r := range results {
			k := keyOf(r)
			devices[device{k.machine, r.Backend}] = true
			if !answers(r) && (answered[key{k.ID, k.machine, ""}] || r.FailedWhole() && commands[commandOf(r)]) {
				continue
			}
			if groups[k] == nil {
				order = append(order, k)
			}
			groups[k] = append(groups[k], r)
		}
		return groups, order, devices
	}
	base, baseOrder, baseDevices := group(s.Base, baseCommands)
	head, headOrder, headDevices := group(s.Head, headCommands)

	// What the head lacks may be there under its new name, or with other settings.
	spare := map[key][]key{}
	for _, k := range baseOrder {
		if head[k] == nil {
			plain := key{k.ID, k.machine, ""}
			spare[plain] = append(spare[plain], k)
			if plain.Name = s.Succession.NewName(k.Name); plain.Name != k.Name {
				spare[plain] = append(spare[plain], k)
			}
		}
	}
	for _, k := range headOrder {
		partner := k
		if base[k] == nil {
			for _, other := range spare[key{k.ID, k.machine, ""}] {
				if base[other] != nil && (partner == k || other.settings == k.settings) {
					partner = other
				}
			}
		}
		pairs = append(pairs, pair{s, base[partner], head[k], !baseDevices[device{k.machine, k.Backend}], false})
		delete(base, partner)
	}
	for _, k := range baseOrder {
		if base[k] != nil {
			r := *last(base[k])
			pairs = append(pairs, pair{s, base[k], nil, !headDevices[device{k.machine, k.Backend}], r.FailedWhole() && headCommands[commandOf(r)]})
		}
	}
	return pairs
}

// answers reports whether a result says something of the code.
func answers(r Stored) bool { return r.Status == job.OK || wrong(r) }

func wrong(r Stored) bool {
	return r.Status == job.Incorrect || r.Status == job.Crashed || r.Status == job.Timeout
}

func last(results []Stored) *Stored { return &results[len(results)-1] }
