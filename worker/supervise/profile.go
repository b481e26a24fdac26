package supervise

import (
	"cmp"
	"context"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// AddProfile gives a right answer its profile, if the job asks for one, and returns the pass's log.
func (s *Supervisor) AddProfile(ctx context.Context, spec job.Spec, result *job.Result) (log string) {
	if spec.Profile != job.ProfileAfter || result.Status != job.OK {
		return ""
	}
	result.Profile, log = s.profile(ctx, spec)
	result.Profile.Apportion(result.Seconds)
	return log
}

// ProfilePair profiles a job and its base. The result holds nothing else, and the base's is within the head's.
func (s *Supervisor) ProfilePair(ctx context.Context, head job.Spec) (result job.Result, log string) {
	result = job.NewResult(head, job.OK)
	if head.Base != nil {
		base := *head.Base
		if base.IsBase = true; base.Workspace != nil {
			base.Workspace = new(*base.Workspace)
			base.Workspace.Side = "base"
		}
		result.Base = new(job.NewResult(base, job.OK))
		result.Base.Profile, log = s.profile(ctx, base)
	}
	profile, headLog := s.profile(ctx, head)
	result.Profile = profile
	return result, log + headLog
}

// profile cannot fail: whatever happens to the pass is only its profile's problem.
func (s *Supervisor) profile(ctx context.Context, spec job.Spec) (_ *job.Profile, log string) {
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
	result, log, err := unsettled.Run(ctx, spec)
	if log != "" {
		log = "-- profile of the " + map[bool]string{false: "head", true: "base"}[spec.IsBase] + "\n" + log
	}
	switch {
	case err != nil:
		return &job.Profile{Problem: job.CleanReason("the profiler could not be started: " + err.Error())}, log
	case result.Status == job.Timeout:
		return &job.Profile{Problem: "the profiler was stopped: " + result.Reason}, log
	case result.Status != job.OK:
		return &job.Profile{Problem: "the profiler's pass failed: " + result.Reason}, log
	default:
		return cmp.Or(result.Profile, &job.Profile{Problem: "the suite's runner is of a release that cannot profile"}), log
	}
}
