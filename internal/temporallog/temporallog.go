// Package temporallog passes the Temporal SDK's log to slog.
package temporallog

import (
	"log/slog"

	"go.temporal.io/sdk/log"
)

// New returns a logger that treats the SDK's news of its own start and stop as debug detail.
func New(logger *slog.Logger) log.Logger { return quiet{logger} }

type quiet struct{ *slog.Logger }

func (q quiet) Info(message string, keysAndValues ...any) { q.Debug(message, keysAndValues...) }
