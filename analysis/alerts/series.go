// Package alerts turns the steps in benchmarks' histories into alerts. It keeps a series' steps up to date as results come
// and go (series.go), groups the steps of many series that share a commit into one alert (group.go), and says whether the
// code or a machine is the likelier cause (cause.go). It only computes.
package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/job"
)

// Position is a result's place in history.
type Position struct {
	// Place is that of its commit in commit order.
	Place      time.Time
	MeasuredAt time.Time
	ResultID   int64
}

// Compare orders positions.
func (p Position) Compare(other Position) int {
	return cmp.Or(p.Place.Compare(other.Place), p.MeasuredAt.Compare(other.MeasuredAt), cmp.Compare(p.ResultID, other.ResultID))
}

// Point is one result of a series.
type Point struct {
	Position
	Commit string
	// Figures are those that it is judged by.
	Figures []job.Figure
}

// Step is a lasting change in one figure of a series.
type Step struct {
	// ID is 0 for a step that has not been stored, and AlertID for one that has not been grouped.
	ID, AlertID int64
	// MachineID is set on a stored step.
	MachineID string
	// At is the likeliest first point after the step. Good is surely before it, and Bad surely after.
	Good, At, Bad Point
	// WithinCommit means that the point before At is of the same commit.
	WithinCommit bool
	Quantity
	// Before and After are the typical values on either side.
	Before, After float64
	// News means that the step was found near the end of a series that is still being measured, so it is worth a notification.
	News      bool
	Withdrawn bool
}

// Ratio is the cost after the step over the cost before it.
func (s Step) Ratio() float64 {
	scale := job.ScaleOf(s.Better, []float64{s.Before, s.After})
	return scale.Cost(s.After) / scale.Cost(s.Before)
}

// Slower reports whether the step made its figure worse.
func (s Step) Slower() bool { return s.Ratio() > 1 }

const (
	// Context is how many points to read before the first one that came or went.
	Context = 400
	// Margin is how near to where a stretch was cut from its series a step can be and still be judged.
	Margin = Context / 2
	// sameStep is how many points a step can shift, beyond its range, and still be the same.
	sameStep = steps.LongestSpike
	// A step is news if it lies within newsPoints of the end of a series whose last result is younger than newsAge.
	newsPoints = 50
	newsAge    = 7 * 24 * time.Hour
)

// Stretch is consecutive points of one series on one branch.
type Stretch struct {
	Points []Point
	// MoreBefore and MoreAfter say that the series goes on beyond them.
	MoreBefore, MoreAfter bool
}

// IndexOf is that of the first point at or after a position.
func (s Stretch) IndexOf(p Position) int {
	index, _ := slices.BinarySearchFunc(s.Points, p, Point.Compare)
	return index
}

func (s Stretch) judges(index int) bool {
	return (!s.MoreBefore || index >= Margin) && (!s.MoreAfter || index < len(s.Points)-Margin)
}

// Revise finds the steps of a stretch, and returns those that are to be stored: new ones, known ones as they now are,
// and known ones that are withdrawn. Known steps may lie anywhere in the series, and may have been withdrawn before.
func (s Stretch) Revise(known []Step, now time.Time) (revised []Step) {
	matched := map[int]bool{}
	for _, c := range curvesOf(s.Points) {
		matches := s.match(c, known)
		for i, one := range c.steps {
			step := Step{
				Good: s.Points[c.before(one.Earliest)], At: s.Points[one.Index], Bad: s.Points[one.Latest],
				WithinCommit: s.Points[c.before(one.Index)].Place.Equal(s.Points[one.Index].Place),
				Quantity:     c.Quantity, Before: one.Before, After: one.After,
				News: !s.MoreAfter && len(s.Points)-one.Index <= newsPoints && now.Sub(s.Points[len(s.Points)-1].MeasuredAt) < newsAge,
			}
			judged := s.judges(one.Index)
			if k, isKnown := matches[i]; isKnown {
				old := known[k]
				matched[k], judged = true, judged || s.judges(s.IndexOf(old.At.Position))
				step.ID, step.AlertID = old.ID, old.AlertID
				if !old.Withdrawn {
					step.News = old.News
				}
			}
			if judged {
				revised = append(revised, step)
			}
		}
	}
	for k, old := range known {
		if !matched[k] && !old.Withdrawn && s.judges(s.IndexOf(old.At.Position)) {
			old.Withdrawn = true
			revised = append(revised, old)
		}
	}
	return revised
}

// match pairs the steps of a curve with known ones of the same figure and direction, the nearest first.
func (s Stretch) match(c curve, known []Step) map[int]int {
	type pair struct{ found, known, distance int }
	var pairs []pair
	for k, old := range known {
		if !c.is(old.Quantity) {
			continue
		}
		at, earliest, latest := s.IndexOf(old.At.Position), s.IndexOf(old.Good.Position), s.IndexOf(old.Bad.Position)
		for i, one := range c.steps {
			near := one.Earliest <= max(latest, at+sameStep) && one.Latest >= min(earliest, at-sameStep)
			if near && (old.After > old.Before) == (one.After > one.Before) {
				pairs = append(pairs, pair{i, k, max(at-one.Index, one.Index-at)})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return a.distance - b.distance })
	matches, taken := map[int]int{}, map[int]bool{}
	for _, p := range pairs {
		if _, has := matches[p.found]; !has && !taken[p.known] {
			matches[p.found], taken[p.known] = p.known, true
		}
	}
	return matches
}
