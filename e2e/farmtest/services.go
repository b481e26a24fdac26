package farmtest

import (
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// Services are a real Postgres and a real Temporal in a process of their own.
type Services struct {
	Process             *Process
	Superuser, Temporal string
	// Settings are Temporal's dynamic settings, by names in lower case.
	Settings map[string]any
}

// StartServices runs e2e/services with these flags, on the data that it left on h before, if any.
func (h *Host) StartServices(flags ...string) Services {
	h.Program = Program(h.t, "./e2e/services")
	s := Services{Process: h.Start(append(flags, h.DataDir)...)}
	s.Process.AwaitLog("services ready")
	require.NoError(h.t, atomicfile.ReadJSON(filepath.Join(h.DataDir, "services.json"), &s))
	return s
}
