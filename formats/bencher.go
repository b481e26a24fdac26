package formats

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
)

// bencher is the Bencher Metric Format: measures by benchmark, with no units.
var bencher = func() format {
	f := jsonFormat("bencher", isBencher, readBencher)
	f.generic = true
	return f
}()

type bencherDocument map[string]map[string]struct {
	Value *number `json:"value"`
}

func isBencher(j intake.JSON) bool {
	var document bencherDocument
	return j.Has("value") && j.Decode(&document) == nil
}

// bencherUnits are those of Bencher's built-in measures.
var bencherUnits = map[string]string{
	"latency": "ns", "throughput": "ops/s", "build_time": "s", "file_size": "bytes", "estimated_cycles": "cycles",
}

func readBencher(document bencherDocument, in *source, out *collector) error {
	for _, name := range slices.Sorted(maps.Keys(document)) {
		m := untimed(name, job.OK, "")
		for _, measure := range slices.Sorted(maps.Keys(document[name])) {
			switch value, key := document[name][measure].Value, columnKey(measure); {
			case value == nil:
			case key == "latency":
				m.setValue(float64(*value), cmp.Or(in.Unit, bencherUnits[key]), in.Better)
			case key == "instructions":
				m.addMetric(measure, float64(*value), "", Lower)
			case bencherUnits[key] != "":
				m.addFigure(measure, float64(*value), bencherUnits[key], "")
			default:
				m.addCounter(measure, float64(*value), in.Better)
			}
		}
		if m.Metrics == nil && !m.hasFigure() {
			m = untimed(name, job.Crashed, "the harness gave no value")
		}
		if err := out.add(m); err != nil {
			return err
		}
	}
	return nil
}
