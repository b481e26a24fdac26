package job

import (
	"errors"
	"time"
)

// This file is the one rule for trying a job again, on a farm and without one. A wrong answer, a crash or a hang
// is a result. Only a failure that says nothing of the code under test earns another try.

// MaxAttempts bounds the tries at a job that fails through no fault of the code under test.
const MaxAttempts = 3

// TransientError is the failure, of the job or of its base, that another try may not meet. It is nil for a result that stands.
func (r *Result) TransientError() error {
	switch {
	case r == nil:
		return nil
	case r.Fault == FaultTransient:
		return errors.New(r.Reason)
	default:
		return r.Base.TransientError()
	}
}

// RetryDelay says whether a job gets another try after so many failed ones, and how long to wait before it.
// Workflows sleep for this long, so a change needs workflow.GetVersion.
func RetryDelay(failures int) (delay time.Duration, again bool) {
	return time.Duration(failures) * time.Second, failures < MaxAttempts
}

// GaveUp is the outcome of a job that has had all its tries.
func GaveUp(spec Spec, tries int, lastFailure string) Result {
	return Failure(spec, Lost, "gave up after %d tries: %s", tries, lastFailure)
}
