package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/suite/conformance"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// diagnosis holds no host name or token, so that it can be pasted into a public bug.
type diagnosis struct {
	Verdict  job.Verdict        `json:"verdict"`
	Build    build              `json:"build"`
	OS       string             `json:"os"`
	State    host.State         `json:"state"`
	Sandbox  sandbox.Status     `json:"sandbox"`
	Backends []backendDiagnosis `json:"backends"`
}

type backendDiagnosis struct {
	protocol.Device
	SelfTest []job.Result `json:"self_test,omitempty"`
}

func doctorCommand(g *globals) *cobra.Command {
	var machine machineFlags
	var required []string
	var full bool
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Show what each back end finds on this machine, and test it against the references",
		Example: "  kfarm doctor\n  kfarm doctor --backend metal --full",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range required {
				if err := backend.CheckName(name); err != nil {
					return badInput("%v", err)
				}
			}
			supervisor, err := machine.supervisor(g)
			if err != nil {
				return err
			}
			d, err := diagnose(cmd.Context(), supervisor, required, full)
			if err != nil {
				return err
			}
			if err := g.print(d, d.String()); err != nil {
				return err
			}
			return verdictError(d.Verdict)
		},
	}
	cmd.Flags().StringSliceVar(&required, "backend", nil, "only these back ends, which must be present")
	cmd.Flags().BoolVar(&full, "full", false, "run the whole conformance table instead of one case of each operation")
	machine.addFlags(cmd.Flags())
	return cmd
}

func diagnose(ctx context.Context, supervisor *supervise.Supervisor, required []string, full bool) (diagnosis, error) {
	d := diagnosis{Build: thisBuild(), OS: host.OS(), State: host.ReadState()}
	devices, err := supervisor.Discover(ctx)
	if err != nil {
		return d, err
	}
	if d.Sandbox, err = supervisor.Sandbox.Status(); err != nil {
		d.Sandbox.Refusal = err.Error()
	}
	tally := job.Tally{Missing: len(required)}
	for _, device := range devices {
		isRequired := slices.Contains(required, device.Backend)
		if len(required) > 0 && !isRequired {
			continue
		}
		if device.Failing && !isRequired {
			tally.Missing++
		}
		entry := backendDiagnosis{Device: device}
		if device.Absent == "" {
			specs, err := conformance.Jobs(device.Backend, suite.NewSeed())
			if err != nil {
				return d, err
			}
			if specs = slices.DeleteFunc(specs, conformance.Lacks); !full {
				specs = conformance.Sample(specs)
			}
			for _, spec := range specs {
				entry.SelfTest = append(entry.SelfTest, selfTest(ctx, supervisor, spec))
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
func selfTest(ctx context.Context, supervisor *supervise.Supervisor, spec job.Spec) job.Result {
	result := benchOne(ctx, supervisor, spec)
	if result.Status == job.Unsupported && result.Fault == "" {
		result.Status = job.Lost
	}
	return result
}

func (d diagnosis) String() string {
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
