package supervise

import (
	"cmp"
	"context"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// AddProfile gives a right answer its profile, if the job asks for one.
func (s *Supervisor) AddProfile(ctx context.Context, spec job.Spec, result *job.Result) {
	if spec.Profile != job.ProfileAfter || result.Status != job.OK {
		return
	}
	result.Profile = s.profile(ctx, spec)
	result.Profile.Apportion(result.Seconds)
}

// ProfilePair profiles a job and its base. The result holds nothing else, and the base's is within the head's.
func (s *Supervisor) ProfilePair(ctx context.Context, head job.Spec) job.Result {
	result := job.NewResult(head, job.OK)
	if head.Base != nil {
		base := *head.Base
		if base.IsBase = true; base.Workspace != nil {
			base.Workspace = new(*base.Workspace)
			base.Workspace.Side = "base"
		}
		result.Base = new(job.NewResult(base, job.OK))
		result.Base.Profile = s.profile(ctx, base)
	}
	result.Profile = s.profile(ctx, head)
	return result
}

// profile cannot fail: whatever happens to the pass is only its profile's problem.
func (s *Supervisor) profile(ctx context.Context, spec job.Spec) *job.Profile {
	spec.Profile, spec.Base, spec.Twin = job.ProfileNow, nil, nil
	// A profiler slows what it watches, and must then read its own files.
	spec.Budget.Timeout *= 2
	if spec.Backend == backend.IPU {
		// Poplar compiles the graph again, with its instruments.
		spec.Budget.Timeout += spec.Budget.BuildTimeout
	}
	// Nothing is timed, so the machine need not settle.
	unsettled := *s
	unsettled.Prepare = nil
	result, _, err := unsettled.Run(ctx, spec)
	switch {
	case err != nil:
		return &job.Profile{Problem: job.CleanReason("the profiler could not be started: " + err.Error())}
	case result.Status == job.Timeout:
		return &job.Profile{Problem: "the profiler was stopped: " + result.Reason}
	case result.Status != job.OK:
		return &job.Profile{Problem: "the profiler's pass failed: " + result.Reason}
	default:
		return cmp.Or(result.Profile, &job.Profile{Problem: "the suite's runner is of a release that cannot profile"})
	}
}
