package job

import (
	"maps"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/job/notation"
)

// Direction says which way a figure improves. It is empty where nothing tells.
type Direction string

// The two directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// The figures that have a field and a column of their own. Any other is a metric.
const (
	FigureSeconds = "seconds"
	FigureCycles  = "cycles"
	FigureTFLOPs  = "tflops"
	FigureGBps    = "gbps"
)

// Figure is one number of a result.
type Figure struct {
	Name   string
	Value  float64
	Unit   string
	Better Direction
}

// Unit describes one of a result's metrics.
type Unit struct {
	Unit   string    `json:"unit,omitempty"`
	Better Direction `json:"better,omitempty"`
	// Side marks a metric that is stored but never judged: a spread, a count
	// of tests, CPU time beside real time, or another figure written twice.
	Side bool `json:"side,omitempty"`
}

// Rates are those that a harness printed, as opposed to those that a formula gives.
type Rates struct {
	TFLOPs *float64 `json:"tflops,omitempty"`
	GBps   *float64 `json:"gbps,omitempty"`
}

// Figures lists what a right answer is judged by, the main figure first. kfarm.figures_of says the same in SQL.
func (r *Result) Figures() []Figure {
	return slices.DeleteFunc(r.Measured(), func(f Figure) bool { return f.Better == "" })
}

// Measured is Figures followed by those that have no direction.
// It leaves out side figures, and those that a formula or a clock rate makes from another.
func (r *Result) Measured() (figures []Figure) {
	if r.Status != OK {
		return nil
	}
	add := func(name string, value *float64, unit string, better Direction) {
		if value != nil {
			figures = append(figures, Figure{name, *value, unit, better})
		}
	}
	if r.Op != CommandOp {
		add(FigureSeconds, r.Seconds, "s", Lower)
		return figures
	}
	if r.Timer != TimerCycles {
		add(FigureSeconds, r.Seconds, "s", Lower)
	}
	add(FigureCycles, r.Cycles, "cycles", Lower)
	add(FigureTFLOPs, r.Stated.TFLOPs, "TFLOP/s", Higher)
	add(FigureGBps, r.Stated.GBps, "GB/s", Higher)
	own := len(figures)
	for _, name := range slices.Sorted(maps.Keys(r.Metrics)) {
		taken := slices.ContainsFunc(figures[:own], func(f Figure) bool { return f.Name == name })
		if unit := r.Units[name]; !unit.Side && !taken {
			add(name, new(r.Metrics[name]), unit.Unit, unit.Better)
		}
	}
	undirected := func(f Figure) int {
		if f.Better == "" {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(figures, func(a, b Figure) int { return undirected(a) - undirected(b) })
	return figures
}

// Figure finds any of a result's numbers by name, judged or not.
func (r *Result) Figure(name string) (Figure, bool) {
	own := map[string]struct {
		value  *float64
		unit   string
		better Direction
	}{
		FigureSeconds: {r.Seconds, "s", Lower}, FigureCycles: {r.Cycles, "cycles", Lower},
		FigureTFLOPs: {r.TFLOPs, "TFLOP/s", Higher}, FigureGBps: {r.GBps, "GB/s", Higher},
	}[name]
	if own.value != nil {
		return Figure{name, *own.value, own.unit, own.better}, true
	}
	value, found := r.Metrics[name]
	return Figure{name, value, r.Units[name].Unit, r.Units[name].Better}, found
}

// In gives f's value in another unit of the same kind.
func (f Figure) In(unit string) (float64, bool) { return notation.Convert(f.Value, f.Unit, unit) }

// IsRate reports whether f is an amount over a time, and so may only restate the time beside it.
func (f Figure) IsRate() bool { return notation.IsRate(f.Unit) }

// Scale turns a figure's values into costs: positive numbers that grow as it gets worse, which is what the statistics take.
type Scale struct {
	better Direction
	// offset lifts values above zero, if any is not.
	offset float64
}

// ScaleOf makes the scale for some values of one figure.
func ScaleOf(better Direction, values ...[]float64) Scale {
	all := slices.Concat(values...)
	if len(all) == 0 || slices.Min(all) > 0 {
		return Scale{better: better}
	}
	// Shift the values until the least equals the size of the largest, so that a change is weighed against that size.
	least := slices.Min(all)
	size := max(math.Abs(least), slices.Max(all))
	if size == 0 {
		size = 1
	}
	return Scale{better, size - least}
}

// Proportional reports whether a ratio of costs is a ratio of values too. It is not once a value is zero or negative.
func (s Scale) Proportional() bool { return s.offset == 0 }

// Cost converts one value.
func (s Scale) Cost(value float64) float64 {
	if s.better == Higher {
		return 1 / (value + s.offset)
	}
	return value + s.offset
}
