package measure

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// withTwin is a multiplier whose vanilla variant has this plan.
type withTwin struct {
	multiplier
	plan backend.Plan
	err  error
}

func (d *withTwin) Plan(task backend.Task) (backend.Plan, error) {
	if task.Variant == backend.Vanilla {
		return d.plan, d.err
	}
	return d.multiplier.Plan(task)
}

func TestATwinThatDoesNotFitLeavesTheResultUncompared(t *testing.T) {
	spec := product(t, small)
	spec.Twin = &job.Twin{Variant: backend.Vanilla, MaxAbs: 1e-4}
	failing := func(err error) *withTwin {
		return &withTwin{plan: backend.Plan{Build: func() (backend.Kernel, error) { return nil, err }}}
	}
	for why, device := range map[string]*withTwin{
		"too large to plan":  {err: backend.Unsupported("too large to plan")},
		"too large to build": failing(backend.Unsupported("too large to build")),
		"GB in all":          {plan: backend.Plan{HostScratch: 1 << 60}},
	} {
		result := Run(spec, device, Options{})
		require.Equal(t, job.OK, result.Status, result.Reason)
		require.NotNil(t, result.Seconds)
		require.Contains(t, result.Twin.NotCompared, why)
		require.Nil(t, result.Twin.MaxAbsDiff)
	}
	for status, err := range map[job.Status]error{job.Crashed: errors.New("a bug"), job.Lost: backend.Transient("busy"), job.Unsupported: backend.NoDevice("gone")} {
		require.Equal(t, status, Run(spec, failing(err), Options{}).Status)
	}
}
