package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formats/intake"
	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

var googleBenchmark = jsonFormat("google-benchmark", func(j intake.JSON) bool {
	return j.Has("benchmarks") && j.HasAny("real_time", "cpu_time", "error_occurred", "num_cpus")
}, readGoogleBenchmark)

type googleDocument struct {
	Benchmarks []googleRow `json:"benchmarks"`
}

// googleRow is a map because user counters stand beside the fixed fields.
type googleRow map[string]scalar

var googleFixedFields = strings.Fields(`name run_name run_type family_index per_family_instance_index repetitions
	repetition_index threads iterations real_time cpu_time time_unit label aggregate_name aggregate_unit
	error_occurred error_message skipped skip_message`)

func readGoogleBenchmark(document googleDocument, in *source, out *collector) error {
	names := map[string]bool{}
	for _, row := range document.Benchmarks {
		names[string(row["name"])] = true
	}
	// With --benchmark_report_aggregates_only, the best aggregate stands in for the repetitions.
	best := map[string]string{}
	for _, row := range document.Benchmarks {
		name, aggregate := row.identity(names)
		if known, seen := best[name]; !seen || googleRank(aggregate) > googleRank(known) {
			best[name] = aggregate
		}
	}
	for _, row := range document.Benchmarks {
		name, aggregate := row.identity(names)
		if aggregate != best[name] || googleRank(aggregate) == 0 {
			continue
		}
		m, err := row.measurement(name, in.Better)
		if err != nil {
			return fmt.Errorf("%.80q: %w", name, err)
		}
		if err := out.repeat(m); err != nil {
			return err
		}
	}
	return nil
}

func googleRank(aggregate string) int {
	return slices.Index([]string{"mean", "median", ""}, aggregate) + 1
}

// identity gives the benchmark that a row belongs to, and which aggregate it is, or "" for a repetition.
func (row googleRow) identity(names map[string]bool) (name, aggregate string) {
	name = string(row["name"])
	if row["run_type"] == "iteration" {
		return name, ""
	}
	if aggregate = string(row["aggregate_name"]); aggregate != "" {
		return cmp.Or(string(row["run_name"]), strings.TrimSuffix(name, "_"+aggregate)), aggregate
	}
	// Before 2019 an aggregate has only its suffix, which a benchmark's own name may also end in.
	if cut := strings.LastIndexByte(name, '_'); cut > 0 {
		base, suffix := name[:cut], name[cut+1:]
		statistic := slices.Contains([]string{"mean", "median", "stddev", "cv"}, suffix) && names[base+"_mean"] && names[base+"_stddev"]
		if statistic || suffix == "BigO" || suffix == "RMS" || row["run_type"] == "aggregate" {
			return base, suffix
		}
	}
	return name, ""
}

func (row googleRow) measurement(name string, better Direction) (Measurement, error) {
	switch {
	case row["error_occurred"] == "true":
		return untimed(name, job.Crashed, string(row["error_message"])), nil
	case row["skipped"] == "true":
		return untimed(name, job.Unsupported, string(row["skip_message"])), nil
	}
	unit, err := timeUnit(cmp.Or(string(row["time_unit"]), "ns"))
	if err != nil {
		return Measurement{}, err
	}
	elapsed, err := notation.PointNumber(string(row["real_time"]))
	if err != nil {
		return Measurement{}, fmt.Errorf("real_time: %w", err)
	}
	m := timed(name, unit.Convert(elapsed), nil)
	if cpu, err := notation.PointNumber(string(row["cpu_time"])); err == nil {
		m.addMetric("cpu_time", unit.Convert(cpu), "s", Lower)
	}
	for _, counter := range slices.Sorted(maps.Keys(row)) {
		if slices.Contains(googleFixedFields, counter) {
			continue
		}
		if value, err := notation.PointNumber(string(row[counter])); err == nil {
			addGoogleCounter(&m, counter, value, better)
		}
	}
	return m, nil
}

// addGoogleCounter takes a counter for a rate only if its name says so: the file drops the kIsRate flag.
func addGoogleCounter(m *Measurement, name string, value float64, better Direction) {
	unit := name
	if amount, isRate := strings.CutSuffix(name, "_per_second"); isRate {
		unit = amount + "/s"
	}
	switch kind := notation.ParseUnit(unit).Kind; {
	case name == "flops" || name == "FLOPs":
		// Written so, it is as often a count as a rate.
		m.addMetric(name, value, "", better)
	case kind == notation.ByteRate, kind == notation.FLOPRate, kind == notation.Rate:
		m.addFigure(name, value, unit, Higher)
	default:
		m.addMetric(name, value, "", better)
	}
}
