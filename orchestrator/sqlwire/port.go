package sqlwire

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"syscall"
	"time"
)

// alpn is how a client that starts with TLS, without asking first, names the protocol.
const alpn = "postgresql"

// ServeBeside serves Postgres clients on listener, and leaves all others to web, until that is closed. Certificates turn TLS on for both.
func (s *Server) ServeBeside(web *http.Server, listener net.Listener, certificates []tls.Certificate) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	port := &sharedPort{Listener: listener, ended: ctx.Done(), accepted: make(chan accepted)}
	if certificates == nil {
		go port.divide(func(conn net.Conn) { s.serve(ctx, conn, nil) })
		return web.Serve(port)
	}
	secure := &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12, NextProtos: []string{alpn}}
	web.TLSConfig = secure.Clone()
	web.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		alpn: func(_ *http.Server, conn *tls.Conn, _ http.Handler) { s.serve(ctx, conn, nil) },
	}
	go port.divide(func(conn net.Conn) { s.serve(ctx, conn, secure) })
	return web.ServeTLS(port, "", "")
}

// sharedPort is a listener that passes on only the connections that are not a Postgres client's.
type sharedPort struct {
	net.Listener
	ended    <-chan struct{}
	accepted chan accepted
}

type accepted struct {
	conn net.Conn
	err  error
}

// Accept implements net.Listener.
func (p *sharedPort) Accept() (net.Conn, error) {
	next := <-p.accepted
	return next.conn, next.err
}

func (p *sharedPort) pass(next accepted) bool {
	select {
	case p.accepted <- next:
		return true
	case <-p.ended:
		return false
	}
}

func (p *sharedPort) divide(postgres func(net.Conn)) {
	for {
		conn, err := p.Listener.Accept()
		if err != nil {
			// The web server knows which errors pass, and waits before it asks again.
			if !p.pass(accepted{err: err}) {
				return
			}
			continue
		}
		go func() {
			// Postgres starts with a short length in four bytes, HTTP with a letter, and TLS with 22.
			switch first, err := peek(conn); {
			case err == nil && first == 0:
				postgres(conn)
			case err != nil || !p.pass(accepted{conn: conn}):
				_ = conn.Close()
			}
		}()
	}
}

// peek waits for a connection's first byte, and leaves it there to be read.
func peek(conn net.Conn) (byte, error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	_ = conn.SetReadDeadline(time.Now().Add(greetingTimeout))
	var first [1]byte
	var failure error
	err = raw.Read(func(fd uintptr) bool {
		_, _, failure = syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK)
		return !errors.Is(failure, syscall.EAGAIN)
	})
	return first[0], errors.Join(err, failure, conn.SetReadDeadline(time.Time{}))
}
