// Package doctor examines this machine for "kfarm doctor": which devices each back end finds, whether their kernels
// agree with the references, and which layers of the sandbox the host offers.
package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/suite/conformance"
	"github.com/kernelfarm/kernelfarm/worker/local"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// Diagnosis holds no host name or token, so that it can be pasted into a public bug.
type Diagnosis struct {
	Verdict  job.Verdict    `json:"verdict"`
	Build    Build          `json:"build"`
	OS       string         `json:"os"`
	State    host.State     `json:"state"`
	Sandbox  sandbox.Status `json:"sandbox"`
	Backends []Backend      `json:"backends"`
}

// Backend is what one back end found, and how it did.
type Backend struct {
	protocol.Device
	SelfTest []job.Result `json:"self_test,omitempty"`
}

// Diagnose tests the required back ends, which must be present, or else all that are. It runs one case
// of each operation, or with full the whole conformance table.
func Diagnose(ctx context.Context, here *local.Machine, build Build, required []string, full bool) (d Diagnosis, err error) {
	d = Diagnosis{Build: build, OS: host.OS(), State: host.ReadState()}
	if d.Sandbox, err = here.Supervisor.Sandbox.Status(); err != nil {
		d.Sandbox.Refusal = err.Error()
	}
	tally := job.Tally{Missing: len(required)}
	for _, device := range here.Devices {
		isRequired := slices.Contains(required, device.Backend)
		if len(required) > 0 && !isRequired {
			continue
		}
		if device.Failing && !isRequired {
			tally.Missing++
		}
		entry := Backend{Device: device}
		if device.Absent == "" {
			specs, err := conformance.Jobs(device.Backend, suite.NewSeed())
			if err != nil {
				return d, err
			}
			if specs = slices.DeleteFunc(specs, conformance.Lacks); !full {
				specs = conformance.Sample(specs)
			}
			for _, spec := range specs {
				entry.SelfTest = append(entry.SelfTest, selfTest(ctx, here, spec))
			}
			tally.Add(job.TallyOf(entry.SelfTest))
			if isRequired {
				tally.Missing--
			}
		}
		d.Backends = append(d.Backends, entry)
	}
	d.Verdict = tally.Verdict(tally.Total())
	return d, nil
}

// selfTest runs a case that the back end has a kernel for, so that a refusal leaves the answer missing.
func selfTest(ctx context.Context, here *local.Machine, spec job.Spec) job.Result {
	result := here.Run(ctx, spec)
	result.Machine = ""
	if result.Status == job.Unsupported && result.Fault == "" {
		result.Status = job.Lost
	}
	return result
}

// String is the text for a terminal.
func (d Diagnosis) String() string {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(report.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	text.WriteString(d.Build.String())
	line("system: %s", d.OS)
	line("state: %s", d.State)
	line("sandbox: %s", d.Sandbox)
	if d.Sandbox.Refusal != "" {
		line("  %s", d.Sandbox.Refusal)
	} else {
		for _, layer := range slices.Sorted(maps.Keys(d.Sandbox.Missing)) {
			line("  no %s: %s", layer, d.Sandbox.Missing[layer])
		}
	}
	for _, b := range d.Backends {
		line("")
		if b.Absent != "" {
			line("%s: not available: %s", b.Backend, b.Absent)
			continue
		}
		line("%s: %s", b.Backend, b.Chip)
		if b.Emulated {
			line("  emulated: this checks correctness only")
		}
		if b.Driver != "" {
			line("  driver: %s", b.Driver)
		}
		for _, key := range slices.Sorted(maps.Keys(b.Labels)) {
			line("  %s: %s", key, b.Labels[key])
		}
		line("  self-test %s", report.Summary(job.TallyOf(b.SelfTest).Verdict(len(b.SelfTest)), b.SelfTest))
		text.WriteString(report.Reasons(b.SelfTest))
	}
	line("")
	line("%s", d.Verdict)
	return text.String()
}

// Build identifies this program.
type Build struct {
	Version        string `json:"version"`
	Edition        string `json:"edition"`
	Platform       string `json:"platform"`
	Go             string `json:"go"`
	RunnerProtocol int    `json:"runner_protocol"`
}

// String is one line.
func (b Build) String() string {
	return fmt.Sprintf("kfarm %s (%s, %s, %s, runner protocol %d)\n", b.Version, b.Edition, b.Platform, b.Go, b.RunnerProtocol)
}
