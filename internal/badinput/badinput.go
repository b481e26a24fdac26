// Package badinput marks the errors that the user has to fix, such as a misspelt flag or a malformed file.
// A command exits 2 for those, and 4 for a fault of the farm or the machine.
package badinput

import (
	"errors"
	"fmt"
)

type marked struct{ error }

func (e marked) Unwrap() error { return e.error }

func (marked) BadInput() bool { return true }

// Mark makes err the user's to fix. It keeps nil as it is.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

// Errorf is fmt.Errorf for an error that is the user's to fix.
func Errorf(format string, args ...any) error { return marked{fmt.Errorf(format, args...)} }

// Is reports whether err is the user's to fix. Other error types can say so with a method BadInput.
func Is(err error) bool {
	var blamed interface{ BadInput() bool }
	return errors.As(err, &blamed) && blamed.BadInput()
}
