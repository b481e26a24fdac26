package formats

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
)

// nvbenchTables is nvbench's CSV and Markdown, with the names and the figures of its JSON.
var nvbenchTables = tool{
	name:       "nvbench",
	signatures: [][]string{{"Noise", "Samples", "CPU Time"}, {"Device Name", "Benchmark", "Skipped"}},
	columns: Columns{
		"Benchmark": "name", "Device": "parameter", "Device Name": "ignore", "Skipped": "status",
		"GPU Time": "time (s)", "CPU Time": "cpu_time (s)", "Batch GPU": "metric:batch_gpu_time (s)",
		"GlobalMem BW": "metric:B/s", "Elem/s": "side:throughput (elements/s)",
	},
	others:    "side",
	separator: " ",
	summaries: func([]string) bool { return true },
	adapt:     findNvbenchAxes,
	title:     nvbenchTitle,
	logged:    nvbenchLog,
	status: func(word string) job.Status {
		return map[bool]job.Status{true: job.Unsupported, false: job.OK}[word == "yes"]
	},
}

// nvbenchMeasured matches a header with a unit, and those of nvbench's own summaries that have none.
var nvbenchMeasured = regexp.MustCompile(`(?i)\)$|^$|noise|^(samples|bwutil|clock scaling|hbwpeak|loadeff|storeeff|l[12]hitrate)$`)

// findNvbenchAxes tells axes from a benchmark's own summaries. CSV has the first benchmark's axes before
// Skipped, and those that later ones add after the measurements.
// Markdown has both before Samples, and only its log tells them apart.
func findNvbenchAxes(columns []column, in *source) {
	end := slices.IndexFunc(columns, func(c column) bool { return c.role == roleStatus })
	samples := slices.IndexFunc(columns, func(c column) bool { return c.key == "samples" })
	isCSV := end >= 0
	logged := !isCSV && in.mentions("Run:  [")
	if !isCSV {
		end = samples
	}
	power := ""
	for i := range columns {
		c := &columns[i]
		axis, isPower := strings.CutSuffix(c.header, " (pow2)")
		added := isCSV && samples >= 0 && i > samples && !nvbenchMeasured.MatchString(axis)
		if _, named := in.Columns.find(c.header); named || !c.side || i >= end && !added {
			continue
		}
		switch {
		case axis == power:
			c.role = roleIgnored
		case !logged || in.mentions(" "+axis+"=") || in.mentions("["+axis+"="):
			*c = namedColumn(c.header, "parameter:"+axis)
		}
		if isPower {
			power = axis
		}
	}
}

// nvbenchTitle reads the headings "## benchmark" and "### [0] device". Only the first device's table is under the former.
func nvbenchTitle(table *intake.Table, previous string) string {
	if hasHeaders(table.Header, "Benchmark", "Skipped") {
		return ""
	}
	benchmark, _, _ := strings.Cut(previous, " Device=")
	device := ""
	for line := range strings.Lines(table.Above) {
		if name, found := strings.CutPrefix(strings.TrimSpace(line), "## "); found {
			benchmark, device = name, ""
		} else if rest, found := strings.CutPrefix(strings.TrimSpace(line), "### ["); found {
			id, _, _ := strings.Cut(rest, "]")
			device = " Device=" + id
		}
	}
	return benchmark + device
}

var nvbenchRun = regexp.MustCompile(`^Run: +\[\d+/\d+\] (.+?) \[(.*)\]$`)

// nvbenchLog finds the states that were skipped or failed, which have no row in Markdown.
func nvbenchLog(text string) (failures []Measurement) {
	state := ""
	for line := range strings.Lines(text) {
		level, message, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case level == "Run":
			state = nvbenchRun.ReplaceAllString(strings.TrimSpace(line), "$1 $2")
		case state != "" && (level == "Skip" || level == "Fail"):
			failures, state = append(failures, nvbenchSkip(state, strings.TrimSpace(message))), ""
		}
	}
	return failures
}

func nvbenchSkip(name, reason string) Measurement {
	// nvbench calls an exception a skip.
	if strings.HasPrefix(reason, "Unexpected error") {
		return untimed(name, job.Crashed, reason)
	}
	return untimed(name, job.Unsupported, reason)
}
