package db

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Errors that callers tell apart. Each is wrapped with what it is about.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	// ErrInvalid means that the database refused the values or the statement; trying again cannot help.
	ErrInvalid = errors.New("invalid")
)

// kindError reads as its message alone, but is one of the errors above.
type kindError struct {
	kind    error
	message string
}

func (e kindError) Error() string { return e.message }

func (e kindError) Unwrap() error { return e.kind }

// Errorf makes an error of one of those kinds.
func Errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Sprintf(format, args...)}
}

// Classify marks the errors that are the fault of the values, by their SQLSTATE.
func Classify(err error) error {
	const uniqueViolation, dataException, integrityViolation = "23505", "22", "23"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case refusal.Code == uniqueViolation:
		return Errorf(ErrConflict, "%s", refusal.Message)
	case strings.HasPrefix(refusal.Code, dataException), strings.HasPrefix(refusal.Code, integrityViolation):
		return Errorf(ErrInvalid, "%s", refusal.Message)
	default:
		return err
	}
}
