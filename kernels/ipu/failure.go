package ipu

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// failure is an exception in the runner, as runner/failure.cpp classes it.
type failure struct {
	Class   string `json:"class"`
	Message string `json:"error"`
	// Recovery is Poplar's name for what a recoverable error needs.
	Recovery string `json:"recovery"`
	// Device is the ID of the IPU in use. It is in the answer to attach too.
	Device string `json:"device"`
}

// outcome says how the failure ends its job, after taking the recovery action that it asks for.
func (f failure) outcome(s sdk, command string) error {
	cause := fmt.Errorf("%s: %s", command, f.Message)
	if f.Device != "" {
		cause = fmt.Errorf("%s on IPU %s: %s", command, f.Device, f.Message)
	}
	switch f.Class {
	case "no-device":
		return backend.NoDevice("%s", f.Message)
	case "busy":
		return backend.Transient("%s, and none came free within %s", f.Message, OptionWait)
	case "out-of-memory", "unplaced":
		return backend.Unsupported("does not fit in the IPU's memory: %s", f.Message)
	case "recoverable":
		return f.afterRecovery(s, cause)
	case "system":
		return backend.Transient("%w", cause)
	case "unrecoverable":
		return backend.Broken("%w", cause)
	default:
		return cause
	}
}

// afterRecovery resets one IPU. Wider resets would end other people's work, so they are left to a person.
func (f failure) afterRecovery(s sdk, cause error) error {
	if f.Recovery != "IPU_RESET" {
		return backend.Broken("Poplar asks for a %s, which a person must do: %w", f.Recovery, cause)
	}
	if f.Device == "" {
		return backend.Transient("%w", cause)
	}
	if _, err := s.runTool("gc-reset", "-d", f.Device); err != nil {
		// Another process may have taken the IPU meanwhile, which proves nothing against it.
		return backend.Transient("the IPU could not be reset (%w) after %w", err, cause)
	}
	return backend.Transient("the IPU was reset after %w", cause)
}
