package report

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

// reproductions lists the first few commands that repeat wrong results. A shell can run its lines as they are.
func reproductions(results []job.Result, most int) (lines []string) {
	seen := map[string]bool{"": true}
	for _, r := range results {
		if !seen[r.Reproduce] && len(lines) < most {
			lines = append(lines, Printable(r.Reproduce))
		}
		seen[r.Reproduce] = true
	}
	if more := len(seen) - 1 - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("# and %d more, which the JSON report has", more))
	}
	return lines
}

func reproduceSection(results []job.Result) string {
	lines := reproductions(results, 10)
	if len(lines) == 0 {
		return ""
	}
	return "To reproduce:\n  " + strings.Join(lines, "\n  ") + "\n\n"
}

func markdownReproduce(results []job.Result) string {
	text := strings.Join(reproductions(results, 3), "\n")
	if text == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fmt.Sprintf("\nTo reproduce, in a checkout of this code:\n\n%ssh\n%s\n%[1]s\n", fence, text)
}
