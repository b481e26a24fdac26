package worker

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

func TestDeviceThatAppearsLaterIsFound(t *testing.T) {
	dir := t.TempDir()
	runner := filepath.Join(dir, "runner")
	// The GPU is there from the third look on, when the CPU seems to have gone.
	require.NoError(t, os.WriteFile(runner, fmt.Appendf(nil, `#!/bin/sh
read -r request
echo >> "$0.looks"
if [ "$(wc -l < "$0.looks")" -ge 3 ]; then cpu=busy; else cuda=none; fi
echo '{"protocol": %d, "devices": [{"backend": "cpu", "absent": "'$cpu'"}, {"backend": "cuda", "chip": "H100", "absent": "'$cuda'"}]}'
`, protocol.Version), 0o755))
	a, err := newAgent(t.Context(), Config{
		Supervisor: &supervise.Supervisor{Runner: runner, LockFile: filepath.Join(dir, "lock")}, Log: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"cpu"}, protocol.Present(a.devices.get()))

	a.lookForDevices(t.Context(), time.Millisecond)
	assert.Equal(t, []string{"cpu", "cuda"}, protocol.Present(a.devices.get()))
	assert.Equal(t, "H100", Labels(a.devices.get(), nil)["cuda"])
}
