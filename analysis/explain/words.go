package explain

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// worded gives an explanation its lines, so that every report says the same.
func worded(e api.Explanation) *api.Explanation {
	e.Lines = []string{}
	if e.SameCode {
		e.Lines = append(e.Lines, "both sides compiled to the same machine code")
	}
	var facts []string
	for _, f := range e.Facts {
		label, unit, scale := job.DescribeFact(f.Name)
		facts = append(facts, span(label, f.Base*scale, f.Head*scale, unit))
	}
	if facts != nil {
		e.Lines = append(e.Lines, strings.Join(facts, ", "))
	}
	for _, f := range e.Functions {
		shares := fmt.Sprintf("%.0f%% to %.0f%% of the time", 100*f.BaseShare, 100*f.HeadShare)
		line := f.Name + ": " + shares
		if longer := max(f.BaseSeconds, f.HeadSeconds); longer > 0 {
			unit, scale := timeUnit(longer)
			if line = span(f.Name+":", f.BaseSeconds*scale, f.HeadSeconds*scale, unit); min(f.BaseShare, f.HeadShare) < 1 {
				line += " (" + shares + ")"
			}
		}
		e.Lines = append(e.Lines, line)
	}
	for _, c := range e.Counters {
		e.Lines = append(e.Lines, span(c.Name, c.Base, c.Head, c.Unit))
	}
	if e.Problem != "" {
		e.Lines = append(e.Lines, "profile: "+e.Problem)
	}
	return &e
}

func nothingMoved(head *job.Profile) string {
	if len(head.Functions) == 0 {
		return "both sides' profiles are among the run's artifacts"
	}
	top := head.Functions[0]
	return fmt.Sprintf("no function moved beyond noise; the largest is %s, with %.0f%% of the time", top.Name, 100*top.Share)
}

func span(label string, base, head float64, unit string) string {
	return fmt.Sprintf("%s %s to %s", label, Amount(base, ""), Amount(head, unit))
}

// Amount shows a fact or a counter whole, or with three digits where it is small.
func Amount(value float64, unit string) string {
	decimals := 0
	if value != math.Trunc(value) {
		decimals = max(0, 2-int(math.Floor(math.Log10(math.Abs(value)))))
	}
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	if unit == "" || unit == "%" {
		return text + unit
	}
	return text + " " + unit
}

func timeUnit(seconds float64) (unit string, scale float64) {
	scale = 1
	for _, name := range []string{"s", "ms", "µs"} {
		if seconds*scale >= 1 {
			unit = name
			break
		}
		scale *= 1e3
	}
	return cmp.Or(unit, "ns"), scale
}
