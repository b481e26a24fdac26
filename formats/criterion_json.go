package formats

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// criterionJSON is estimates.json and sample.json, old and new, and the messages of cargo-criterion.
var criterionJSON = format{
	name: "criterion-json",
	detect: func(in *source) bool {
		// Rows of numbers are Criterion's only when they begin the file, or it is named so.
		return slices.ContainsFunc(in.json(), func(j intake.JSON) bool {
			return isCriterionObject(j) || isOldCriterionSample(j) && (j.Line == 1 || strings.HasSuffix(in.Path, "sample.json"))
		})
	},
	parse: func(in *source, out *collector) error {
		if !slices.ContainsFunc(in.json(), isCriterionObject) {
			return eachJSON(in, isOldCriterionSample, func(rows [][]number) error {
				if len(rows) != 2 {
					return errors.New("a sample must be two lists, the iterations and the times")
				}
				return criterionFile{Iters: rows[0], Times: rows[1]}.read(in, out)
			})
		}
		return eachJSON(in, isCriterionObject, func(file criterionFile) error { return file.read(in, out) })
	},
}

func isCriterionObject(j intake.JSON) bool {
	return !j.IsArray() && (j.HasAny("point_estimate", "measured_values") || j.Has("iters", "times"))
}

func isOldCriterionSample(j intake.JSON) bool { return j.StartsWith("[[") }

// criterionFile has the fields of all three kinds. Old estimates have capitals, which the decoder ignores.
type criterionFile struct {
	Median *struct {
		Point *number `json:"point_estimate"`
	} `json:"median"`
	StdDev    *struct{} `json:"std_dev"`
	OldStdDev *struct{} `json:"StdDev"`

	Iters []number `json:"iters"`
	Times []number `json:"times"`

	ID         string   `json:"id"`
	Counts     []number `json:"iteration_count"`
	Values     []number `json:"measured_values"`
	Unit       string   `json:"unit"`
	Throughput []struct {
		PerIteration number `json:"per_iteration"`
		Unit         string `json:"unit"`
	} `json:"throughput"`
}

func (f criterionFile) read(in *source, out *collector) error {
	m := untimed(cmp.Or(f.ID, criterionName(in.Path)), job.OK, "")
	unit := cmp.Or(f.Unit, in.Unit, "ns")
	var values []float64
	var err error
	switch {
	case f.Values != nil:
		values, err = perIteration(f.Values, f.Counts)
	case f.Times != nil:
		values, err = perIteration(f.Times, f.Iters)
	case f.Median == nil || f.Median.Point == nil:
		err = errors.New("the estimates have no median")
	case f.StdDev == nil && f.OldStdDev == nil:
		err = fmt.Errorf("%w: these are relative changes, as in change/estimates.json; the times are in new/", ErrNoResults)
	default:
		m.setValue(float64(*f.Median.Point), unit, cmp.Or(in.Better, Lower))
	}
	if err != nil {
		return err
	}
	if values != nil {
		m.setValue(*median(values), unit, cmp.Or(in.Better, Lower))
	}
	if m.Seconds != nil {
		m.Samples = converted(values, notation.ParseUnit(unit))
		for _, t := range f.Throughput {
			m.addRate("throughput", float64(t.PerIteration) / *m.Seconds, t.Unit+"/s")
		}
	}
	return out.add(m)
}

// perIteration divides each sample's total by its iterations.
func perIteration(totals, iterations []number) ([]float64, error) {
	if len(totals) == 0 || len(totals) != len(iterations) {
		return nil, fmt.Errorf("there are %d times for %d counts of iterations", len(totals), len(iterations))
	}
	values := make([]float64, len(totals))
	for i, total := range totals {
		if iterations[i] < 1 || job.Finite(float64(iterations[i])) == nil {
			return nil, fmt.Errorf("a sample has %g iterations", iterations[i])
		}
		values[i] = float64(total / iterations[i])
	}
	return values, nil
}

// criterionName finds the benchmark in target/criterion/NAME/BASELINE/FILE.
// Elsewhere it is the folder above new/ or base/, or else the file's name.
func criterionName(file string) string {
	file = "/" + strings.ReplaceAll(file, `\`, "/")
	folder, baseline := path.Split(path.Dir(file))
	for _, root := range []string{"/target/criterion/", "/criterion/"} {
		if at := strings.LastIndex(folder, root); at >= 0 && folder[at:] != root {
			return strings.Trim(folder[at+len(root):], "/")
		}
	}
	if name := strings.Trim(path.Base(folder), "/"); name != "" && (baseline == "new" || baseline == "base") {
		return name
	}
	return cmp.Or(strings.Trim(strings.TrimSuffix(path.Base(file), path.Ext(file)), "/"), "criterion")
}
