package alerts

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/job"
)

// Quantity is what the values of a figure measure.
type Quantity struct {
	Figure, Unit string
	Better       job.Direction
}

// in gives a figure's value in q's unit, if it is the same figure in a unit of the same kind.
func (q Quantity) in(f job.Figure) (float64, bool) {
	if f.Name != q.Figure {
		return 0, false
	}
	return f.In(q.Unit)
}

// is reports whether two quantities differ at most by a factor.
func (q Quantity) is(other Quantity) bool {
	_, same := q.in(job.Figure{Name: other.Figure, Unit: other.Unit})
	return same
}

// No real value is beyond these sizes, and the ratio of two that are could overflow.
const smallestValue, largestValue = 1e-100, 1e100

// of returns q's value at each point, and NaN where a point has none.
func (q Quantity) of(points []Point) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, len(points))
	for i, point := range points {
		for _, f := range point.Figures {
			if value, ok := q.in(f); ok && (value == 0 || math.Abs(value) >= smallestValue && math.Abs(value) <= largestValue) {
				values[i] = value
			}
		}
	}
	return values
}

// curve is one figure along a stretch, with its steps.
type curve struct {
	Quantity
	values []float64
	steps  []steps.Step
}

// curvesOf finds the steps in every figure of some points. Each figure has the unit and direction of its latest point.
func curvesOf(points []Point) (curves []curve) {
	for _, point := range slices.Backward(points) {
		for _, f := range point.Figures {
			q := Quantity{f.Name, f.Unit, f.Better}
			if !slices.ContainsFunc(curves, func(c curve) bool { return c.is(q) }) {
				// Find works on ratios, so a rate and its inverse, the cost, have the same steps.
				values := q.of(points)
				curves = append(curves, curve{q, values, steps.Find(values)})
			}
		}
	}
	for i, rate := range curves {
		for _, time := range curves {
			if (time.Figure == job.FigureSeconds || time.Figure == job.FigureCycles) && (job.Figure{Unit: rate.Unit}).IsRate() {
				curves[i].dropRestated(time)
			}
		}
	}
	return curves
}

// dropRestated removes the steps of a rate that only repeat one of the time beside it: those at which the work did not step.
func (c *curve) dropRestated(time curve) {
	if len(c.steps) == 0 || len(time.steps) == 0 {
		return
	}
	work := make([]float64, len(c.values))
	for i := range work {
		work[i] = c.values[i] * time.values[i]
	}
	workSteps := steps.Find(work)
	c.steps = slices.DeleteFunc(slices.Clone(c.steps), func(step steps.Step) bool {
		overlaps := func(other steps.Step) bool { return other.Earliest <= step.Latest && other.Latest >= step.Earliest }
		return slices.ContainsFunc(time.steps, overlaps) && !slices.ContainsFunc(workSteps, overlaps)
	})
}

// before is the index of the last value before the one at index. Every step has one.
func (c *curve) before(index int) int {
	for index--; math.IsNaN(c.values[index]); {
		index--
	}
	return index
}
