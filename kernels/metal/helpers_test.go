package metal

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/suite/conformance"
)

func configFor(library string) protocol.Config {
	return protocol.Config{Options: map[string]string{LibraryOption: library}}
}

func openLibrary(t *testing.T, library string) *device {
	t.Helper()
	opened, err := Backend.Open(configFor(library))
	if err != nil && library == "" {
		testenv.Missing(t, err.Error())
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	return opened.(*device)
}

// openDevice opens the real GPU on a Mac, and the stand-in elsewhere.
func openDevice(t *testing.T) *device { return openLibrary(t, metaltest.StrictLibrary(t)) }

// openStandIn is for tests that inject a fault or read a counter.
func openStandIn(t *testing.T) (*device, *metaltest.StandIn) {
	standIn := metaltest.NewStandIn(t).Strict()
	return openLibrary(t, standIn.Path), standIn
}

func builtinJobs(t *testing.T, name string, cases ...string) []job.Spec {
	parsed, err := suite.Builtin(name)
	require.NoError(t, err)
	selection, err := parsed.Select(suite.Filter{Cases: cases, Backends: []string{backend.Metal}})
	require.NoError(t, err)
	return selection.Jobs(nil, suite.Settings{Seed: seeded.Seed(t)})
}

func conformanceJobs(t *testing.T) []job.Spec {
	specs, err := conformance.Jobs(backend.Metal, seeded.Seed(t))
	require.NoError(t, err)
	return slices.DeleteFunc(specs, conformance.Lacks)
}

// conformanceJob finds the first job of a name and variant.
func conformanceJob(t *testing.T, name, variant string) job.Spec {
	for _, spec := range conformanceJobs(t) {
		if spec.Name == name && spec.Variant == variant {
			return spec
		}
	}
	t.Fatalf("the conformance table has no %s %s", name, variant)
	return job.Spec{}
}

// reshaped is spec with some parameters replaced.
func reshaped(t *testing.T, spec job.Spec, changes map[string]any) job.Spec {
	var params map[string]any
	require.NoError(t, json.Unmarshal(spec.Params, &params))
	for name, value := range changes {
		params[name] = value
	}
	var err error
	spec.Params, err = json.Marshal(params)
	require.NoError(t, err)
	require.NoError(t, op.Define(&spec))
	return spec
}

func requireOK(t *testing.T, spec job.Spec, d backend.Device) job.Result {
	t.Helper()
	result := measure.Run(spec, d, measure.Options{})
	require.Equal(t, job.OK, result.Status, "%s, seed %d: %s", spec.ID, spec.Seed, result.Reason)
	return result
}

// taskOf declares spec's tensors, and gives them no memory.
func taskOf(t *testing.T, spec job.Spec) backend.Task {
	op, err := op.Parse(spec)
	require.NoError(t, err)
	set := new(tensor.Set)
	return backend.Task{Problem: op.Declare(set, tensor.DType(spec.DType)), Tensors: set, Variant: spec.Variant, Timer: spec.Timer}
}
