package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

const mostFunctions, mostCounters = 3, 5

// IsSlower reports whether a comparison is one to profile.
func IsSlower(c api.Comparison) bool { return c.Change == api.Slower }

// Profiles adds the profiles of a job's two sides to each of its comparisons that is slower, and the head's to the
// first such result. Either profile may be nil.
func Profiles(spec job.Spec, base, head *job.Profile, results []job.Result, comparisons []api.Comparison) {
	none := &job.Profile{Problem: "it was not profiled"}
	base, head = cmp.Or(base, none), cmp.Or(head, none)
	isKernel, stored := spec.Kind() != job.KindCommand, false
	for i, c := range comparisons {
		if !IsSlower(c) {
			continue
		}
		e := *cmp.Or(c.Explanation, new(api.Explanation))
		switch {
		case base.Problem == head.Problem:
			e.Problem = head.Problem
		case head.Problem != "":
			e.Problem = "at the head, " + head.Problem
		default:
			e.Problem = "at the base, " + base.Problem
		}
		if len(base.Functions) > 0 && len(head.Functions) > 0 {
			// A command's profile also holds its set-up, so its results' times cannot be shared out.
			if !isKernel {
				c.BaseSeconds, c.HeadSeconds = nil, nil
			}
			e.Functions, e.Counters = movedFunctions(base, head, c.BaseSeconds, c.HeadSeconds), movedCounters(base, head)
		}
		comparisons[i].Explanation = worded(e)
		if e.Problem == "" && e.Functions == nil && e.Counters == nil {
			comparisons[i].Explanation.Lines = append(comparisons[i].Explanation.Lines, nothingMoved(head))
		}
		if at := slices.IndexFunc(results, func(r job.Result) bool { return !stored && r.ID == c.ID }); at >= 0 {
			results[at].Profile, stored = head, true
			if isKernel {
				head.Apportion(results[at].Seconds)
			}
		}
	}
}

// movedFunctions shares out the verdict's times, which are far steadier than those of two single passes.
// Without them it can only tell whose share has grown.
func movedFunctions(base, head *job.Profile, baseSeconds, headSeconds *float64) (moved []api.MovedFunction) {
	ratio, timed := 1.0, baseSeconds != nil && headSeconds != nil && *baseSeconds > 0
	if timed {
		ratio = *headSeconds / *baseSeconds
	}
	growth := func(f api.MovedFunction) float64 { return f.HeadShare*ratio - f.BaseShare }
	seen := map[string]bool{}
	for _, f := range slices.Concat(head.Functions, base.Functions) {
		if seen[f.Name] {
			continue
		}
		seen[f.Name] = true
		m := api.MovedFunction{Name: f.Name, BaseShare: shareOf(base, f.Name), HeadShare: shareOf(head, f.Name)}
		if timed {
			m.BaseSeconds, m.HeadSeconds = m.BaseShare**baseSeconds, m.HeadShare**headSeconds
		}
		const deviations, smallest = 3, 0.01
		noise := max(smallest, deviations*math.Hypot(samplingError(base, m.BaseShare), ratio*samplingError(head, m.HeadShare)))
		if growth(m) > noise || timed && growth(m) < -noise {
			moved = append(moved, m)
		}
	}
	slices.SortStableFunc(moved, func(a, b api.MovedFunction) int { return cmp.Compare(math.Abs(growth(b)), math.Abs(growth(a))) })
	// Beside a large change, small ones are the machine's.
	const leastOfLargest = 0.1
	end := 0
	for end < min(len(moved), mostFunctions) && math.Abs(growth(moved[end])) >= leastOfLargest*math.Abs(growth(moved[0])) {
		end++
	}
	return moved[:end]
}

func shareOf(p *job.Profile, name string) float64 {
	if i := slices.IndexFunc(p.Functions, func(f job.Function) bool { return f.Name == name }); i >= 0 {
		return p.Functions[i].Share
	}
	return 0
}

func samplingError(p *job.Profile, share float64) float64 {
	if p.Samples == 0 {
		return 0
	}
	return math.Sqrt(share * (1 - share) / float64(p.Samples))
}

// movedCounters keeps the profile's order, in which causes come before their effects.
func movedCounters(base, head *job.Profile) (moved []api.Moved) {
	// The second keeps out a stall that doubles from nearly nothing.
	const smallestShare, smallestAmount = 0.15, 0.5
	for _, after := range head.Counters {
		for _, before := range base.Counters {
			if change := math.Abs(after.Value - before.Value); before.Name == after.Name && change > max(smallestAmount, smallestShare*max(before.Value, after.Value)) {
				moved = append(moved, api.Moved{Name: after.Name, Unit: after.Unit, Base: before.Value, Head: after.Value})
			}
		}
	}
	return moved[:min(len(moved), mostCounters)]
}
