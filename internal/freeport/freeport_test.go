package freeport

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReservedPortCanBeUsedAndATakenOneIsAvoided(t *testing.T) {
	port, err := Reserve(0)
	require.NoError(t, err)
	again, err := Reserve(port)
	require.NoError(t, err)
	require.Equal(t, port, again)

	server, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	require.NoError(t, err)
	defer server.Close()
	other, err := Reserve(port)
	require.NoError(t, err)
	require.NotEqual(t, port, other)
}

func TestNoChildKeepsAReservedPortBusy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux reserves ports")
	}
	ctx, stop := context.WithCancel(t.Context())
	var forking sync.WaitGroup
	defer forking.Wait()
	defer stop()
	forking.Go(func() {
		for ctx.Err() == nil {
			_ = exec.Command("/bin/sh", "-c", ":").Run()
		}
	})
	for range 500 {
		port, err := Reserve(0)
		require.NoError(t, err)
		server, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		require.NoError(t, err)
		require.NoError(t, server.Close())
	}
}
