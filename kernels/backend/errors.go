package backend

import (
	"errors"
	"fmt"

	"github.com/kernelfarm/kernelfarm/job"
)

// outcomeError is an error that says how its job ends.
type outcomeError struct {
	error
	status job.Status
	fault  job.Fault
}

func (e outcomeError) Unwrap() error { return e.error }

// Unsupported means that a working device cannot run this task.
func Unsupported(format string, args ...any) error {
	return outcomeError{fmt.Errorf(format, args...), job.Unsupported, ""}
}

// NoDevice means that the device or its driver is absent. A run that needed it is incomplete.
func NoDevice(format string, args ...any) error {
	return outcomeError{fmt.Errorf(format, args...), job.Unsupported, job.FaultNoDevice}
}

// NoTool means that the machine lacks a compiler or a framework. Like NoDevice, it is no fault of the commit.
func NoTool(format string, args ...any) error { return NoDevice(format, args...) }

// Unbuilt means that a user's source does not compile or link. The message should start with the file and line.
func Unbuilt(format string, args ...any) error {
	return fmt.Errorf("%w: %w", errUnbuilt, fmt.Errorf(format, args...))
}

var errUnbuilt = errors.New("the build failed")

// CauseOf is how err came about, or empty if it does not tell.
func CauseOf(err error) job.Cause {
	switch {
	case errors.Is(err, errUnbuilt):
		return job.CauseBuild
	case job.CauseOfExit(err) == job.CauseKilled:
		return job.CauseKilled
	default:
		return ""
	}
}

// Transient means that the job is worth another try in a new process.
func Transient(format string, args ...any) error {
	return outcomeError{fmt.Errorf(format, args...), job.Lost, job.FaultTransient}
}

// Broken means that the device is of no use until a person sees to it.
func Broken(format string, args ...any) error {
	return outcomeError{fmt.Errorf(format, args...), job.Lost, job.FaultDeviceBroken}
}

// Incorrect means that the kernel gave a wrong answer.
func Incorrect(format string, args ...any) error {
	return outcomeError{fmt.Errorf(format, args...), job.Incorrect, ""}
}

// Outcome is how err ends a job. An error that this package did not make is a crash of the code under test.
func Outcome(err error) (job.Status, job.Fault) {
	if outcome, ok := errors.AsType[outcomeError](err); ok {
		return outcome.status, outcome.fault
	}
	return job.Crashed, ""
}
