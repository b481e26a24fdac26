package mtl

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// Error is an NSError from Metal.
type Error struct {
	Domain      string
	Code        int
	Description string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (%s %d)", e.Description, e.Domain, e.Code) }

// The values of MTLCommandBufferError that are not the fault of the commands.
const (
	commandBufferDomain = "MTLCommandBufferErrorDomain"
	errorOutOfMemory    = 8
	errorDeviceRemoved  = 11
)

// Passing reports whether the same request may succeed later.
func (e *Error) Passing() bool {
	if e.Domain != commandBufferDomain {
		return e.lostCompiler()
	}
	// When one process hangs the GPU, the work of all others is discarded too.
	return e.Code == errorOutOfMemory || e.Code == errorDeviceRemoved || strings.Contains(e.Description, "InnocentVictim")
}

// YieldedToDisplay reports that the watchdog ended a command buffer to keep the screen responsive.
func (e *Error) YieldedToDisplay() bool {
	return strings.Contains(e.Description, "ImpactingInteractivity")
}

// lostCompiler reports that the compiler, a separate process, went away. That has
// the same code as an error in the source, so only the text tells them apart.
func (e *Error) lostCompiler() bool {
	// A message about the source may quote anything.
	return !strings.Contains(e.Description, ": error: ") &&
		(strings.Contains(e.Description, "XPC_ERROR_CONNECTION") || strings.Contains(e.Description, "MTLCompilerService"))
}

func (d *Device) readError(failure objc.ID) *Error {
	if failure == 0 {
		return &Error{Domain: "no domain", Description: "Metal failed and gave no reason"}
	}
	return &Error{
		Domain:      d.objc.Text(d.objc.Send(failure, "domain")),
		Code:        d.objc.Int(failure, "code"),
		Description: strings.TrimSpace(d.objc.Text(d.objc.Send(failure, "localizedDescription"))),
	}
}
