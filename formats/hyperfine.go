package formats

import (
	"cmp"
	"fmt"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

var hyperfine = jsonFormat("hyperfine", func(j intake.JSON) bool { return j.Has("results", "command") }, readHyperfine)

type hyperfineDocument struct {
	Results []hyperfineResult `json:"results"`
}

type hyperfineResult struct {
	Command string   `json:"command"`
	Median  *number  `json:"median"`
	Mean    *number  `json:"mean"`
	User    *number  `json:"user"`
	System  *number  `json:"system"`
	Times   []number `json:"times"`
	// ExitCodes has failures only under --ignore-failure. Null is a signal.
	ExitCodes []*number `json:"exit_codes"`
}

func readHyperfine(document hyperfineDocument, _ *source, out *collector) error {
	for _, result := range document.Results {
		m, err := result.measurement()
		if err != nil {
			return err
		}
		if err := out.add(m); err != nil {
			return err
		}
	}
	return nil
}

func (r hyperfineResult) measurement() (Measurement, error) {
	for run, code := range r.ExitCodes {
		if code == nil {
			return untimed(r.Command, job.Crashed, fmt.Sprintf("run %d was ended by a signal", run+1)), nil
		}
		if *code != 0 {
			return untimed(r.Command, job.Crashed, fmt.Sprintf("run %d exited with status %g", run+1, *code)), nil
		}
	}
	seconds := cmp.Or(r.Median, r.Mean)
	if seconds == nil {
		return Measurement{}, fmt.Errorf("%.80q has neither a median nor a mean", r.Command)
	}
	m := timed(r.Command, float64(*seconds), converted(r.Times, notation.Seconds))
	if r.User != nil && r.System != nil {
		m.addSide("user", float64(*r.User), "s")
		m.addSide("system", float64(*r.System), "s")
	}
	return m, nil
}
