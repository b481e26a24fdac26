package formats

import (
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
)

// cutlass is the CUTLASS profiler. What its CSV calls GB/s is GiB/s.
var cutlass = tool{
	name:       "cutlass",
	signatures: [][]string{{"Disposition", "Operation", "Provider"}},
	columns: Columns{
		"Operation": "name", "Provider": "variant", "Disposition": "status", "Status": "status",
		"Runtime": "time (ms)", "GB/s": "metric:GiB/s", "GFLOPs": "metric:GFLOP/s",
	}.holding("side", "Bytes, Flops, Flops/Byte").
		// These follow from the operation's name.
		holding("ignore", `Problem, OperationKind, op_class, accum, cta_m, cta_n, cta_k, stages,
			warps_m, warps_n, warps_k, inst_m, inst_n, inst_k, min_cc, max_cc`),
	others:  "parameter",
	printed: cutlassConsole,
	adapt: func(columns []column, _ *source) {
		for i, c := range columns {
			// With several devices, each has a time of its own beside their mean.
			if strings.HasPrefix(c.header, "Runtime_") {
				columns[i] = namedColumn(c.header, "side:ms")
			}
		}
	},
	status: func(word string) job.Status {
		switch word {
		case "passed", "success", "not_verified", "not_run":
			return job.OK
		case "incorrect":
			return job.Incorrect
		case "not_supported", "invalid_problem":
			return job.Unsupported
		default:
			return job.Crashed
		}
	},
}

// cutlassLabels gives the CSV's header for each label of the console.
var cutlassLabels = map[string]string{
	"Provider": "Provider", "Operation": "Operation", "Bytes": "Bytes", "FLOPs": "Flops", "FLOPs/Byte": "Flops/Byte",
	"Runtime": "Runtime", "Memory": "GB/s", "Math": "GFLOPs",
}

// cutlassConsole turns each block of "label: value" lines into the row that the CSV would have.
func cutlassConsole(in *source) (tables []*intake.Table) {
	if !in.mentions("Problem ID:") || !in.mentions("Disposition:") {
		return nil
	}
	var header, cells []string
	start, number := 0, 0
	finish := func() {
		if len(header) == 0 {
			return
		}
		if len(tables) == 0 || !slices.Equal(tables[len(tables)-1].Header, header) {
			tables = append(tables, &intake.Table{Header: header, Line: start})
		}
		tables[len(tables)-1].Add(start, cells...)
		header, cells = nil, nil
	}
	for line := range strings.Lines(in.text) {
		number++
		line = strings.TrimSpace(line)
		label, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		switch {
		case label == "Problem ID":
			finish()
			// Disposition comes before Status, which is an error for a problem that is merely not supported.
			header, cells, start = []string{"Disposition", "Status"}, []string{"", ""}, number
		case header == nil:
		case label == "Disposition", label == "Status":
			cells[slices.Index(header, label)] = value
		case cutlassLabels[label] != "":
			figure, _, _ := strings.Cut(value, " ")
			header, cells = append(header, cutlassLabels[label]), append(cells, figure)
		case label == "Arguments", strings.HasPrefix(line, "--"):
			for word := range strings.FieldsSeq(line) {
				if name, setting, found := strings.Cut(strings.TrimPrefix(word, "--"), "="); found {
					header, cells = append(header, name), append(cells, setting)
				}
			}
		}
	}
	finish()
	return tables
}
