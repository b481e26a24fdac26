package external

import (
	"errors"
	"fmt"

	"github.com/kernelfarm/kernelfarm/internal/job"
)

// resultOf reads the output of a command that has ended.
func resultOf(spec job.Spec, out *output, exit error) job.Result {
	parts, err := readParts(spec, out)
	var tally job.Tally
	for i := range parts {
		tally.Count(parts[i].Status, "")
	}
	var thinned bool
	if err == nil {
		thinned, err = fit(parts)
	}
	switch {
	case errors.Is(err, errPastLimit):
		return job.Failure(spec, job.Lost, "%v", err)
	case errors.Is(err, errNotKept):
		lost := job.Failure(spec, job.Lost, "%v", err)
		lost.Fault = job.FaultTransient
		return lost
	// A test program exits with an error when one of its rows has failed, and the row says more.
	case exit != nil && tally.Wrong == 0:
		return job.Failure(spec, job.Crashed, "the command failed (%v); its output is in the job's log", exit)
	case err != nil:
		return job.Failure(spec, job.Crashed, "reading the command's output: %v", err)
	}
	result := job.NewResult(spec, job.OK)
	if result.Parts = parts; len(parts) < spec.Command.Expect {
		reason := fmt.Sprintf("it gave %d results, and %d are expected", len(parts), spec.Command.Expect)
		result.Parts = append(result.Parts, job.Part{Name: spec.Name, Status: job.Lost, Reason: reason})
	}
	if thinned {
		result.Conditions.Note("samples", "thinned")
	}
	return result
}

func readParts(spec job.Spec, out *output) ([]job.Part, error) {
	d, err := newDescriber(spec.Name, spec.Command)
	if err != nil {
		return nil, err
	}
	reports, err := out.reports()
	if err != nil {
		return nil, err
	}
	var parts []job.Part
	taken := map[job.ID]bool{}
	for _, report := range reports {
		if len(report.Measurements) > job.MaxParts {
			return nil, errTooManyParts
		}
		for i := range report.Measurements {
			part, err := d.describe(PartOf(&report.Measurements[i]))
			if err != nil {
				return nil, err
			}
			id := part.IDIn(spec.ID)
			if taken[id] {
				return nil, fmt.Errorf("two results are named %s", part.Name)
			}
			taken[id], parts = true, append(parts, part)
		}
	}
	return parts, nil
}
