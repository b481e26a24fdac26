package planner

import (
	"fmt"
	"reflect"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// maxRemarks bounds a run's notes on one subject, such as the head's standards.
const maxRemarks = 50

// keepStandards gives a head the thresholds, tolerance and check of its base where it has loosened
// or dropped them, since a commit that could lower the bar would pass whatever it did.
func (p *draft) keepStandards(head *job.Spec) {
	base, accept := head.Base, p.request.Compare.AcceptLoosened
	loosens := func(what string, restore func()) {
		if accept {
			p.remark("%s: the head loosens or drops %s, which is accepted", head.Name, what)
			return
		}
		restore()
		p.remark("%s: the head loosens or drops %s, so the base's applies; --accept-loosened accepts the change", head.Name, what)
	}
	strictest, loosened := head.Thresholds.AtLeast(base.Thresholds)
	for _, key := range loosened {
		loosens(fmt.Sprintf("the threshold %s of %s", key, base.Thresholds[key]), func() { head.Thresholds = strictest })
	}
	switch {
	case base.Twin == nil:
	case head.Twin == nil || head.Twin.MaxAbs > base.Twin.MaxAbs || head.Twin.Variant != base.Twin.Variant:
		loosens(fmt.Sprintf("the tolerance of %g against its twin %s", base.Twin.MaxAbs, base.Twin.Variant), func() { head.Twin = base.Twin })
	}
	if base.Operation != nil && head.Operation != nil {
		if strictest, loosened := op.KeepTolerances(head.Operation, base.Operation, tensor.DType(head.DType)); loosened {
			loosens("the tolerance of "+head.Op, func() { head.Operation = strictest })
		}
	}
	switch {
	case base.Command == nil || base.Command.Check == "" || base.Command.Check == head.Command.Check:
	case head.Command.Check == "":
		loosens("its check", func() {
			head.Command = new(*head.Command)
			head.Command.Check = base.Command.Check
		})
	default:
		p.remark("%s: the head edits its check from %.200q to %.200q, which is run as edited", head.Name, base.Command.Check, head.Command.Check)
	}
	if base.Command != nil && !reflect.DeepEqual(readingOf(base.Command), readingOf(head.Command)) {
		p.remark("%s: the head changes how the output is read, so the two sides' figures may not mean the same", head.Name)
	}
}

// readingOf is the part of a command that turns what it prints into figures.
func readingOf(c *job.Command) job.Command {
	return job.Command{Format: c.Format, Columns: c.Columns, Pattern: c.Pattern, Unit: c.Unit, Decimal: c.Decimal, ClockMHz: c.ClockMHz}
}

// remark adds a note once, however many machines it holds for.
func (p *draft) remark(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(p.remarks) >= maxRemarks {
		text = "the head loosens or edits the standards of further benchmarks too"
	}
	if p.remarks == nil {
		p.remarks = map[string]bool{}
	}
	if !p.remarks[text] {
		p.remarks[text] = true
		p.notef("%s", text)
	}
}
