package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

// resultOf reads the output of a command that has ended.
func resultOf(spec job.Spec, out *output, exit error, log io.Writer) job.Result {
	var parts []job.Part
	reports, unmatched, err := out.reports()
	if err == nil {
		parts, err = partsOf(spec, reports, log)
	}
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
		return notKept(spec, err)
	case errors.Is(exit, errNotKept):
		return notKept(spec, exit)
	// A test program exits with an error when one of its rows has failed, and the row says more.
	case exit != nil && tally.Wrong == 0:
		return job.Failure(spec, job.Crashed, "the command failed (%v)%s", exit, out.quoted()).Because(job.CauseOfExit(exit))
	case err != nil:
		return job.Failure(spec, job.Crashed, "reading the command's output: %v", err).Because(job.CauseCode)
	}
	result := job.NewResult(spec, job.OK)
	result.Parts = askedFor(spec, parts)
	if reason := missing(spec.Command, len(parts), unmatched); reason != "" {
		result.Parts = append(result.Parts, job.Part{Name: spec.Name, Status: job.Lost, Reason: reason})
	}
	if len(result.Parts) == 0 {
		return job.Failure(spec, job.Unsupported, "none of its rows has the variant and dtype asked for; it has %s", labelsOf(spec, parts))
	}
	if thinned {
		result.Conditions.Note("samples", "thinned")
	}
	return result
}

func notKept(spec job.Spec, err error) job.Result {
	lost := job.Failure(spec, job.Lost, "%v", err)
	lost.Fault = job.FaultTransient
	return lost
}

// missing says why the output is not whole, if it is not.
func missing(c *job.Command, results int, unmatched []job.Pattern) string {
	switch {
	case len(unmatched) > 0:
		return fmt.Sprintf("no line matches the pattern %s; if none has to, make it optional", unmatched[0].Match)
	case results < c.Expect:
		return fmt.Sprintf("it gave %d results, and %d are expected", results, c.Expect)
	default:
		return ""
	}
}

// askedFor applies the run's filter. A failure without a variant or dtype of its own may concern any, and stays.
func askedFor(spec job.Spec, parts []job.Part) (kept []job.Part) {
	c := spec.Command
	if len(c.OnlyVariants)+len(c.OnlyDTypes) == 0 {
		return parts
	}
	for _, part := range parts {
		failed := part.Status != job.OK && part.Status != job.Unsupported
		variant := c.AsksForVariant(cmp.Or(part.Variant, spec.Variant)) || failed && part.Variant == ""
		dtype := c.AsksForDType(cmp.Or(part.DType, spec.DType)) || failed && part.DType == ""
		if variant && dtype {
			kept = append(kept, part)
		}
	}
	return kept
}

func labelsOf(spec job.Spec, parts []job.Part) string {
	labels := map[string]bool{}
	for i := range parts {
		id := parts[i].IDIn(spec.ID)
		labels[strings.TrimSpace(id.Variant+" "+id.DType)] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(labels)), ", ")
}

// partsOf writes the reports' notes to log.
func partsOf(spec job.Spec, reports []formats.Report, log io.Writer) ([]job.Part, error) {
	d, err := newDescriber(spec.ID, spec.Command)
	if err != nil {
		return nil, err
	}
	var parts []job.Part
	taken := map[job.ID]bool{}
	for _, report := range reports {
		if len(report.Measurements) > job.MaxParts {
			return nil, errTooManyParts
		}
		for _, note := range report.Notes {
			_, _ = fmt.Fprintln(log, "kfarm: note:", note)
		}
		// The job says where and when, whatever its harness does.
		report.Refile(func(own formats.Origin) formats.Origin {
			if own.Harness {
				return formats.Origin{}
			}
			return own
		})
		for i := range report.Measurements {
			part, err := d.describe(&report.Measurements[i])
			if err != nil {
				return nil, err
			}
			id := part.IDIn(spec.ID)
			if taken[id] {
				return nil, fmt.Errorf("two results are named %s; if they are repeats that differ in a column such as a date, give columns: {HEADER: ignore}", part.Name)
			}
			taken[id], parts = true, append(parts, part)
		}
	}
	return parts, nil
}
