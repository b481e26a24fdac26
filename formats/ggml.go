package formats

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
)

// backendOps is ggml's test-backend-ops. Its CSV has only verdicts, so times are read from its console.
var backendOps = tool{
	name:       "test-backend-ops",
	signatures: [][]string{{"op_params", "op_name"}},
	columns: Columns{
		"op_name": "name", "op_params": "backend", "backend_name": "variant", "supported": "status", "error_message": "status",
		"test_mode": "apart", "backend_reg_name": "ignore",
	},
	printed: backendOpsConsole,
	status: func(word string) job.Status {
		return cmp.Or(map[string]job.Status{"1": job.OK, "yes": job.OK, "0": job.Unsupported, "no": job.Unsupported}[word],
			statusWords[strings.ReplaceAll(word, "_", " ")], job.Incorrect)
	},
}

var (
	ggmlBackend = regexp.MustCompile(`^Backend \d+/\d+(?:: (.+)| \((.+)\))$`)
	ggmlCase    = regexp.MustCompile(`(?:^|\s)([A-Z][A-Z0-9_]*\((?:\w+=\S*)?\)):`)
	ggmlTiming  = regexp.MustCompile(`\d+ runs - +(\S+ us)/run - .*/run - +(\S+ \S+)$`)
)

func backendOpsConsole(in *source) []*intake.Table {
	if !strings.Contains(in.text, " us/run - ") && (!strings.Contains(in.text, "(type") || !ggmlCase.MatchString(in.text)) {
		return nil
	}
	table := &intake.Table{Header: []string{"name", "variant", "time", "rate (GiB/s)", "status", "reason"}}
	// A back end may log between a case's name and its outcome.
	var backend, open, said string
	number, cases, failed, unfinished := 0, 0, false, false
	finish := func(status job.Status, reason, time, rate string) {
		if open != "" {
			table.Add(number, open, backend, time, rate, string(status), strings.TrimSpace(reason))
			open, failed = "", failed || status == job.Incorrect
		}
	}
	abandon := func() { finish(job.Lost, "the output has no outcome for it. "+said, "", "") }
	for line := range strings.Lines(in.text) {
		number++
		line = strings.TrimSpace(line)
		if at := ggmlCase.FindStringSubmatchIndex(line); at != nil {
			abandon()
			open, said, line = line[at[2]:at[3]], line[:at[2]], strings.TrimSpace(line[at[1]:])
			cases++
		}
		switch lower := strings.ToLower(line); {
		case strings.HasPrefix(line, "Backend "):
			abandon()
			if match := ggmlBackend.FindStringSubmatch(line); match != nil {
				backend, failed, unfinished = match[1]+match[2], false, true
			} else if strings.HasSuffix(line, "FAIL") && !failed {
				open = "backend"
				finish(job.Incorrect, line, "", "")
			}
		case strings.HasSuffix(line, " backends passed"):
			unfinished = false
		case strings.Contains(line, "us/run"):
			if match := ggmlTiming.FindStringSubmatch(line); match != nil {
				// The tool divides bytes by 1024 three times, so its GB/s is GiB/s.
				finish(job.OK, "", match[1], strings.Replace(match[2], "GB/s", "GiB/s", 1))
			}
		case strings.Contains(lower, "not supported"), strings.HasPrefix(lower, "skipping"):
			finish(job.Unsupported, line, "", "")
		case line == "OK", strings.HasSuffix(line, " OK"), line == "SUPPORTED":
			finish(job.OK, "", "", "")
		case strings.HasSuffix(line, "FAIL"):
			finish(job.Incorrect, said+line, "", "")
		case strings.Contains(line, "GGML_ASSERT"), strings.Contains(line, " error: "), strings.HasPrefix(line, "Segmentation fault"):
			finish(job.Crashed, line, "", "")
		}
	}
	if open == "" && unfinished {
		open, said = "backend", "It ends before the totals."
	}
	abandon()
	if cases == 0 {
		return nil
	}
	return []*intake.Table{table}
}
