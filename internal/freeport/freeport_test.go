package freeport

import (
	"fmt"
	"net"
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
