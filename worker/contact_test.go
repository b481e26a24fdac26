package worker

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestInstallerLearnsHowTheFirstHeartbeatWent(t *testing.T) {
	config := Config{DataDir: t.TempDir(), Name: "mac"}
	require.NoError(t, os.Mkdir(filepath.Join(config.DataDir, "workers"), 0o700))
	await := func(longest time.Duration) error { return AwaitHeartbeat(t.Context(), config, longest, t.Logf) }

	config.noteContact(nil, true)
	require.NoError(t, await(time.Hour))
	require.NoError(t, ForgetContact(config))
	require.ErrorContains(t, await(time.Millisecond), "has not reached the farm: it has not tried to within 1ms")

	config.noteContact(errors.New("no route to host"), false)
	require.ErrorContains(t, await(time.Millisecond), "has not reached the farm: no route to host")
	require.NoError(t, AwaitHeartbeat(t.Context(), config, time.Hour, func(string, ...any) { config.noteContact(nil, true) }))

	config.noteContact(errors.New("turned away"), true)
	require.ErrorContains(t, await(time.Hour), "turned away")
}

func TestOnlyAMacWithNoRouteIsToldOfLocalNetworkPrivacy(t *testing.T) {
	blocked := &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", syscall.EHOSTUNREACH)}
	require.Contains(t, networkAdvice(blocked, "darwin"), "Local Network privacy")
	require.Empty(t, networkAdvice(blocked, "linux"))
	require.Empty(t, networkAdvice(syscall.ECONNREFUSED, "darwin"))
}
