// Package freeport finds loopback ports for servers that have to be told their port in advance, such as the embedded
// Postgres and Temporal. It keeps other programs from being handed the same port in the meantime, where the system allows.
package freeport

import (
	"errors"
	"fmt"
	"net"
	"runtime"
	"syscall"
)

// Reserve returns the preferred port if it is free and not 0, or else any. It leaves a closed connection on the port:
// for a minute Linux then gives it to nobody who asks for any port, while a server that names it can still listen.
func Reserve(preferred int) (port int, err error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", preferred))
	if err != nil && preferred != 0 {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	port = listener.Addr().(*net.TCPAddr).Port
	if runtime.GOOS != "linux" {
		// Elsewhere, the connection may keep out a server that runs as another user.
		return port, nil
	}
	defer stopListening(listener.(*net.TCPListener))
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return 0, err
	}
	// The end that closes first is the one that lingers.
	server, err := listener.Accept()
	if err == nil {
		err = server.Close()
	}
	return port, errors.Join(err, client.Close())
}

// stopListening also reaches the copy of the socket that a child, which is being started just now, holds until it calls exec.
func stopListening(listener *net.TCPListener) {
	if socket, err := listener.SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}
}
