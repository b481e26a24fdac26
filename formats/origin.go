package formats

import (
	"regexp"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// runGap is the longest pause within one run of a harness that dates each row.
const runGap = 6 * time.Hour

type harnessRun struct {
	origin *Origin
	latest time.Time
}

var commitHash = regexp.MustCompile(`^[0-9a-fA-F]{6,64}$`)

// harnessOrigin reads what a harness recorded about its run. The user did not write it,
// so what is unusable is dropped: "unknown" for a commit, an address for a host.
func (c *collector) harnessOrigin(commit, branch, host, date string) *Origin {
	o := Origin{Machine: machineName(host), Harness: true}
	if commitHash.MatchString(commit) {
		o.Commit = commit
	}
	if !strings.HasPrefix(branch, "(") && branch != "HEAD" {
		o.Branch = branch
	}
	when, err := notation.Dates{}.Parse(date)
	if err != nil {
		when = time.Time{}
	}
	if o == (Origin{Harness: true}) && when.IsZero() {
		return c.noOrigin
	}
	run, seen := c.harnesses[o]
	if !seen || when.Sub(run.latest).Abs() > runGap {
		dated := o
		dated.Date = when
		run.origin = c.origin(dated)
	}
	c.harnesses[o] = harnessRun{run.origin, when}
	return run.origin
}

// machineName drops the domain, as a worker does from its own name.
func machineName(host string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(host), ".")
	isAddress := strings.Trim(host, "0123456789. ") == ""
	if isAddress || strings.EqualFold(name, "localhost") || labels.CheckName(name) != nil {
		return ""
	}
	return name
}

func readOrigin(origin Origin, date string, dates notation.Dates) (Origin, error) {
	var err error
	if date != "" {
		origin.Date, err = dates.Parse(date)
	}
	return origin, err
}
