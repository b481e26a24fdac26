// Package local runs jobs on this machine with no services: no Postgres, Temporal or agent. It plans with the
// farm's planner and retries by the farm's rule, so a suite gives the same jobs and outcomes here as on a farm of
// one machine. The commands bench and doctor use it.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/download"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/worker"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// Machine is this machine, as a fleet of one.
type Machine struct {
	// Machine is what a farm would know of it.
	api.Machine
	Supervisor *supervise.Supervisor
	// Keep, if set, gets each file that a job kept or left out.
	Keep func(job.Spec, job.Artifact, io.Reader)

	reproduction api.Reproduction
	cooler       worker.Cooler
	progress     func(text string)
}

// Open looks for the machine's devices. Progress gets whole lines for the user, and the log of each job that fails.
func Open(ctx context.Context, supervisor *supervise.Supervisor, progress func(text string)) (*Machine, error) {
	devices, err := supervisor.Discover(ctx)
	if err != nil {
		return nil, err
	}
	supervisor.Waiting = func() { progress("waiting for another measurement on this host\n") }
	// The system lets go when the process ends.
	if _, err := host.KeepAwake(); err != nil {
		progress(fmt.Sprintf("the machine may fall asleep: %v\n", err))
	}
	name := supervisor.Machine
	described := api.Machine{
		ID: name, Name: name, State: api.Online, Devices: devices, Backends: protocol.Expected(devices),
		Labels: worker.Labels(devices, map[string]string{labels.Name: name}),
	}
	return &Machine{Machine: described, Supervisor: supervisor, cooler: worker.NewCooler(worker.DefaultCooling), progress: progress}, nil
}

// UseFiles gives jobs their bundle, and their assets from the paths that assetPath names.
func (m *Machine) UseFiles(files *bundle.Bundle, assetPath func(job.Asset) string) {
	m.Supervisor.Fetch = func(context.Context, string) (io.ReadCloser, error) { return io.NopCloser(files.Reader()), nil }
	m.Supervisor.Asset = func(asset job.Asset) download.Source { return download.FromFile(assetPath(asset)) }
}

// Plan lists a request's jobs as a farm of only this machine would, with notes on what is left out.
// It also takes the secrets that they name from the environment, so call it once.
func (m *Machine) Plan(request api.RunRequest, parsed *suite.Suite) (specs []job.Spec, notes []string, err error) {
	request.Per, request.Seed = api.PerMachine, cmp.Or(request.Seed, suite.NewSeed())
	plan, err := planner.Make(request, parsed, []api.Machine{m.Machine})
	if err != nil {
		return nil, nil, badinput.Mark(err)
	}
	m.reproduction = api.Reproduction{Suite: parsed.Name, SuiteFile: parsed.Path, Thorough: request.Thorough}
	for _, lane := range plan.Lanes {
		specs = append(specs, lane.Jobs...)
	}
	m.Supervisor.Secrets.Values, err = secretsFromEnvironment(specs)
	return specs, plan.Notes, err
}

// RunAll runs the jobs in order, with a line of progress for each result. Once ctx has ended, the rest are cancelled.
func (m *Machine) RunAll(ctx context.Context, specs []job.Spec) []job.Result {
	results := []job.Result{}
	for i, spec := range specs {
		for _, result := range m.Run(ctx, spec).Expand(spec) {
			result.Reproduce = m.reproduction.Command(spec, &result)
			results = append(results, result)
			if ctx.Err() == nil {
				m.progress(report.Progress(result, i+1, len(specs)) + "\n")
			}
		}
	}
	return results
}

// Run gives one job its outcome, as a lane and its worker would: a job that heat throttled is measured
// once more, and one that fails through no fault of the code is tried again.
func (m *Machine) Run(ctx context.Context, spec job.Spec) job.Result {
	if m.Keep != nil {
		m.Supervisor.Artifacts = &supervise.Artifacts{Keeping: protocol.KeepAll}
		defer m.Supervisor.TakeArtifacts(func(a job.Artifact, content *io.SectionReader) { m.Keep(spec, a, content) })
	}
	result := m.retry(ctx, spec, func() (job.Result, string, error) {
		return m.cooler.Measure(ctx, spec, func() (job.Result, string, error) { return m.Supervisor.Run(ctx, spec) })
	})
	m.Supervisor.AddProfile(ctx, spec, &result)
	result.Machine = m.Name
	return result
}

func (m *Machine) retry(ctx context.Context, spec job.Spec, attempt func() (job.Result, string, error)) job.Result {
	for failures := 1; ctx.Err() == nil; failures++ {
		result, log, err := attempt()
		if err == nil {
			err = result.TransientError()
		}
		delay, again := job.RetryDelay(failures)
		switch {
		case err == nil:
			if result.Status != job.OK {
				m.progress(report.Log(log))
			}
			return result
		case ctx.Err() != nil:
		case errors.Is(err, supervise.ErrLocked):
			return job.Failure(spec, job.Lost, "%v", err)
		case !again:
			m.progress(report.Log(log))
			return job.GaveUp(spec, failures, err.Error())
		default:
			m.progress(report.Printable(fmt.Sprintf("%s: %v; trying again", spec.ID, err)) + "\n")
			_ = pause.For(ctx, delay) // The loop notices an interruption.
		}
	}
	return job.Failure(spec, job.Cancelled, "interrupted")
}

// secretsFromEnvironment stands in for the farm, which keeps the secrets of its runs.
func secretsFromEnvironment(specs []job.Spec) (map[string]string, error) {
	values := map[string]string{}
	for _, spec := range specs {
		for _, name := range spec.SecretNames() {
			if values[name] != "" {
				continue
			}
			values[name] = os.Getenv(name)
			// Builds and other jobs inherit some variables, such as a driver's.
			_ = os.Unsetenv(name)
			if err := api.CheckSecretValue(values[name]); err != nil {
				return nil, badinput.Errorf("%s needs the secret %s, which bench takes from the environment variable of that name: %w", spec.Name, name, err)
			}
		}
	}
	return values, nil
}
