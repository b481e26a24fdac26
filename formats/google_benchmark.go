package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

var googleBenchmark = jsonFormat("google-benchmark", isGoogleJSON, readGoogleBenchmark).or(format{
	detect: func(in *source) bool { return isGoogleConsole(in) || googleCSV(in) != nil },
	parse:  parseGoogleText,
})

func isGoogleJSON(j intake.JSON) bool {
	return j.Has("benchmarks") && j.HasAny("real_time", "cpu_time", "error_occurred", "num_cpus")
}

type googleDocument struct {
	// Context also has whatever --benchmark_context gave.
	Context    map[string]scalar `json:"context"`
	Benchmarks []googleRow       `json:"benchmarks"`
}

func parseGoogleText(in *source, out *collector) error {
	document := googleDocument{Context: map[string]scalar{}}
	if match := googleDate.FindStringSubmatch(in.text[:min(len(in.text), 1<<16)]); match != nil {
		document.Context["date"] = scalar(match[1])
	}
	tables := googleCSV(in)
	for _, table := range tables {
		rows, err := googleCSVRows(table, in)
		if err != nil {
			return err
		}
		document.Benchmarks = append(document.Benchmarks, rows...)
	}
	if tables == nil {
		var err error
		if document.Benchmarks, err = googleConsoleRows(in.text); err != nil {
			return err
		}
	}
	return readGoogleBenchmark(document, in, out)
}

func (d googleDocument) origin(out *collector) *Origin {
	first := func(r role) string {
		for _, key := range roleKeys[r] {
			if d.Context[key] != "" {
				return string(d.Context[key])
			}
		}
		return ""
	}
	return out.harnessOrigin(first(roleCommit), first(roleBranch), first(roleMachine), first(roleDate))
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
	owners, origin := googleOwners(document.Benchmarks, names), document.origin(out)
	// With --benchmark_report_aggregates_only, the best aggregate stands in for the repetitions.
	best := map[googleOwner]int{}
	for i, row := range document.Benchmarks {
		_, aggregate := row.identity(names)
		best[owners[i]] = max(best[owners[i]], googleRank(aggregate))
	}
	for i, row := range document.Benchmarks {
		name, aggregate := row.identity(names)
		if rank := googleRank(aggregate); rank == 0 || rank != best[owners[i]] {
			continue
		}
		m, err := row.measurement(name, in.Better)
		if err != nil {
			return fmt.Errorf("%.80q: %w", name, err)
		}
		m.Origin = origin
		if err := out.repeatOf(m, string(document.Context["executable"])+"\x00"+owners[i].key); err != nil {
			return err
		}
	}
	return nil
}

// googleOwner is the benchmark that a row belongs to. The name is not enough, since two benchmarks may share one.
type googleOwner struct{ name, key string }

// googleOwners groups rows by family_index. In a file without it, rows of one name are repetitions only if aggregates or an
// error follow them.
func googleOwners(rows []googleRow, names map[string]bool) []googleOwner {
	repeated := map[string]bool{}
	for _, row := range rows {
		if name, aggregate := row.identity(names); aggregate != "" || row["error_occurred"] == "true" || cmp.Or(row["repetition_index"], "0") != "0" {
			repeated[name] = true
		}
	}
	owners, count, last := make([]googleOwner, len(rows)), map[string]int{}, map[string]string{}
	for i, row := range rows {
		name, aggregate := row.identity(names)
		if aggregate == "" && (!repeated[name] || last[name] != "") || aggregate == "mean" && last[name] != "" {
			count[name]++
		}
		owners[i], last[name] = googleOwner{name, strconv.Itoa(count[name])}, aggregate
		if family := row["family_index"]; family != "" {
			owners[i].key = string(family + "/" + row["per_family_instance_index"])
		}
	}
	return owners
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
	aggregate = string(row["aggregate_name"])
	if aggregate != "" {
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
		m.addSide("cpu_time", unit.Convert(cpu), "s")
	}
	var counters []string
	for field := range row {
		if !slices.Contains(googleFixedFields, field) {
			counters = append(counters, field)
		}
	}
	slices.Sort(counters)
	for _, counter := range counters {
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
	switch {
	case name == "flops" || name == "FLOPs":
		// A counter that is spelt this way is a count as often as a rate.
		m.addMetric(name, value, "", better)
	case notation.ParseUnit(unit).Kind == notation.Rate && name != "items_per_second":
		// The benchmark may have measured it itself, apart from the time.
		m.addMetric(name, value, unit, better)
	case notation.IsRate(unit):
		m.addRate(name, value, unit)
	default:
		m.addCounter(name, value, better)
	}
}
