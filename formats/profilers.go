package formats

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
)

// A profiler's launches of one kernel over one grid are repeats. Its counters are side figures beside their duration.

// ncu is Nsight Compute. Its details page has one row a metric, and its raw page one column a metric.
var ncu = tool{
	name:       "ncu",
	signatures: [][]string{{"Process ID", "Kernel Name", "ID"}, {"Metric Unit", "Kernel Name", "Metric Name"}},
	columns: Columns{
		"Kernel Name": "name", "Block Size": "parameter:block", "Grid Size": "parameter:grid", "Device": "parameter:device",
		"Host Name": "machine", "Process Name": "apart",
		"Metric Name": "counter_name", "Metric Unit": "unit", "Metric Value": "value", "Average": "value",
		"gpu__time_duration.sum": "value", "gpu__time_duration.avg": "value",
	}.holding("ignore", `ID, Process ID, Kernel Time, Context, Stream, CC, Section Name, Invocations, Minimum, Maximum,
		Rule Name, Rule Type, Rule Description, Estimated Speedup Type, Estimated Speedup`),
	others:  "counter",
	times:   []string{"Duration", "gpu__time_duration.sum", "gpu__time_duration.avg"},
	printed: ncuConsole,
	adapt: func(columns []column, _ *source) {
		for i := range columns {
			switch c := &columns[i]; {
			case strings.HasPrefix(c.header, "device__"):
				c.role = roleIgnored
			case strings.Contains(c.header, "Domain:") && c.counter:
				// The launch's NVTX ranges. They start with a thread's number, so they cannot join the name.
				c.role = roleApart
			}
		}
	},
	logged: func(text string) []Measurement {
		_, rest, failed := strings.Cut("\n"+text, "\n==ERROR== ")
		if reason, _, _ := strings.Cut(rest, "\n"); failed {
			return []Measurement{untimed("ncu", job.Crashed, strings.TrimSpace(reason))}
		}
		return nil
	},
}

var ncuLaunch = regexp.MustCompile(`^(.+?)(?: (\(\d+, \d+, \d+\))x(\(\d+, \d+, \d+\)))?(?:, \d{4}-\S+ [\d:]+)?` +
	`(?:, Context \d+, Stream \d+(?:, Device (\d+).*)?|, Device (\d+), CC .*)$`)

// ncuConsole finds each metric's name, unit and value by the rule above it, since a name has spaces and a unit may be blank.
func ncuConsole(in *source) []*intake.Table {
	if !in.mentions(", Context ") && !in.mentions(", Invocations ") {
		return nil
	}
	table := &intake.Table{Header: []string{"Kernel Name", "Block Size", "Grid Size", "Device", "Metric Name", "Metric Unit", "Metric Value"}}
	var launch, rule []string
	number, rows := 0, 0
	for line := range strings.Lines(in.text) {
		number++
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "---"):
			rule = strings.Fields(line)
		case strings.Contains(line, ", Context "), strings.Contains(line, ", Invocations "):
			launch, rule = ncuLaunch.FindStringSubmatch(line), nil
		case launch == nil, len(rule) < 3, strings.HasPrefix(line, "Metric Name"):
		case len(line) != len(strings.Join(rule, " ")):
			rule = nil
		default:
			name, rest := line[:len(rule[0])], line[len(rule[0]):]
			unit, value := rest[:len(rule[1])+1], line[len(line)-len(rule[len(rule)-1]):]
			table.Add(number, launch[1], launch[3], launch[2], launch[4]+launch[5], strings.TrimSpace(name), strings.TrimSpace(unit), strings.TrimSpace(value))
			rows++
		}
	}
	if rows == 0 {
		return nil
	}
	return []*intake.Table{table}
}

// nsys is the reports of Nsight Systems: summaries, and the trace of the GPU.
var nsys = tool{
	name: "nsys",
	signatures: [][]string{
		{"Total Time", "Time (%)"}, {"Total Time", "Time(%)"}, {"CorrId", "Duration", "Name"},
		{"Total (MB)", "Count", "Operation"}, {"Operations", "Total", "Operation"},
	},
	columns: Columns{"Range": "name", "Device": "apart", "Bytes": "parameter"}.
		holding("side", "Operations, Reg/Trd, StcSMem, DymSMem, Throughput").
		holding("ignore", "Style, Start, CorrId, Ctx, GreenCtx, Strm, Pid, Tid, T-Pri"),
	unit:      "ns",
	summaries: func(header []string) bool { return hasHeaders(header, "Total Time") },
	choose: func(tables []*intake.Table, out *collector) []*intake.Table {
		isHost := func(t *intake.Table) bool { return hasHeaders(t.Header, "Num Calls") || hasHeaders(t.Header, "Total") }
		if !slices.ContainsFunc(tables, func(t *intake.Table) bool { return !isHost(t) }) {
			return tables
		}
		for _, t := range tables {
			if isHost(t) {
				out.notef("line %d starts a report of the host's calls or of sizes, which was left out; by itself it is read", t.Line)
			}
		}
		return slices.DeleteFunc(slices.Clone(tables), isHost)
	},
}

// rocprof is the statistics, kernel traces and counters of its versions 1 to 3.
var rocprof = tool{
	name: "rocprof",
	signatures: [][]string{
		{"TotalDurationNs", "AverageNs"}, {"KernelName", "BeginNs"}, {"KernelName", "grd"},
		{"Start_Timestamp", "Kernel_Name"}, {"Dispatch_Id", "Kernel_Name"},
	},
	columns: Columns{"BeginNs": "start", "Start_Timestamp": "start", "EndNs": "end", "End_Timestamp": "end", "Counter_Name": "counter_name", "Counter_Value": "value"}.
		holding("", "Name, KernelName, Calls, TotalDurationNs, AverageNs, Percentage, MinNs, MaxNs").
		holding("side:ns", "StdDev").
		holding("parameter", "grd, wgr, Grid_Size, Workgroup_Size, Grid_Size_X, Grid_Size_Y, Grid_Size_Z, Workgroup_Size_X, Workgroup_Size_Y, Workgroup_Size_Z").
		holding("apart", "gpu-id, Agent_Id").
		holding("ignore", `Index, Kind, queue-id, queue-index, Stream_Id, pid, tid, Process_Id, Thread_Id, Dispatch_Id, Kernel_Id, Correlation_Id,
			sig, obj, DispatchNs, CompleteNs, DurationNs`),
	others:    "counter",
	summaries: func(header []string) bool { return hasHeaders(header, "AverageNs") },
}
