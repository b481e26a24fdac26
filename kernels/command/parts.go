package command

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

// PartOf converts a measurement. Its work is what makes the rates that the harness stated. The clock rate may be 0.
func PartOf(m *formats.Measurement, clockMHz float64) job.Part {
	part := job.Part{Name: m.Name, Variant: m.Variant, DType: m.DType, Status: m.Status, Reason: m.Reason, MaxError: m.MaxError}
	part.Stated = job.Rates{TFLOPs: m.TFLOPs(), GBps: m.GBps()}
	if m.Cycles != nil {
		part.Cycles, part.ClockMHz = *m.Cycles, clockMHz
	}
	if m.Seconds != nil {
		part.Seconds, part.ClockMHz = *m.Seconds, 0
		// A sample of 0 is below the harness's resolution, and would make the rest look steadier than they are if dropped alone.
		if len(m.Samples) > 0 && slices.Min(m.Samples) > 0 {
			part.Samples = m.Samples
		}
		if m.FLOPsPerSecond != nil {
			part.Work.FLOPs = *m.FLOPsPerSecond * part.Seconds
		}
		if m.BytesPerSecond != nil {
			part.Work.Bytes = *m.BytesPerSecond * part.Seconds
		}
	}
	if len(m.Metrics) > 0 {
		part.Metrics, part.Units = map[string]float64{}, map[string]job.Unit{}
	}
	for _, metric := range m.Metrics {
		part.Metrics[metric.Name], part.Units[metric.Name] = metric.Value, job.Unit{Unit: metric.Unit, Better: metric.Better, Side: metric.Side}
	}
	return part
}

func optionsOf(c *job.Command) formats.Options {
	return formats.Options{
		Format: c.Format, Columns: c.Columns, Unit: c.Unit, Better: formats.Direction(c.Better), Decimal: c.Decimal,
		Patterns: c.Pattern, Section: c.Section, Repeats: c.Repeats,
		Variables: c.Matrix, Wanted: slices.Concat(job.VariablesIn(c.Rename), namesIn(c.FLOPs), namesIn(c.Bytes)),
	}
}

// RowsMayGive reports whether a command's rows may have a variant, or a dtype, of their own.
// Its patterns tell. Without any, only the suite's having named one for the command rules that out.
func RowsMayGive(c *job.Command, namedVariant, namedDType bool) (variant, dtype bool) {
	if variant, dtype = !namedVariant, !namedDType; len(c.Pattern) > 0 {
		variant, dtype = optionsOf(c).PatternsGive()
	}
	return variant && !c.MatrixVariant, dtype && !c.MatrixDType
}
