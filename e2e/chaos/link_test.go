package chaos

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// link is a loopback proxy whose connections can be broken. Its address outlasts its target's restarts.
type link struct {
	address string

	mutex   sync.Mutex
	changed sync.Cond
	target  string
	// refusing closes new connections, and stalled holds back all bytes.
	refusing, stalled bool
	// open maps each client to its server.
	open map[net.Conn]net.Conn
	// abandoned servers have not been told that their clients are gone.
	abandoned []net.Conn
}

func newLink(t *testing.T) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l := &link{address: listener.Addr().String(), open: map[net.Conn]net.Conn{}}
	l.changed.L = &l.mutex
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l.change(func() { l.connect(client) })
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		l.cut()
		l.restore()
		l.closeAbandoned()
	})
	return l
}

func (l *link) change(change func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change()
	l.changed.Broadcast()
}

func (l *link) connect(client net.Conn) {
	if l.refusing || l.target == "" {
		_ = client.Close()
		return
	}
	server, err := net.Dial("tcp", l.target)
	if err != nil {
		_ = client.Close()
		return
	}
	l.open[client] = server
	go l.relay(client, client, server)
	go l.relay(client, server, client)
}

func (l *link) relay(client, from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		l.awaitFlow()
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			l.change(func() { l.hangUp(client) })
			return
		}
	}
}

func (l *link) awaitFlow() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for l.stalled {
		l.changed.Wait()
	}
}

func (l *link) hangUp(client net.Conn) {
	if server, open := l.open[client]; open {
		_, _ = client.Close(), server.Close()
		delete(l.open, client)
	}
}

// leadTo sends new connections to target, or refuses them if it is empty.
func (l *link) leadTo(target string) { l.change(func() { l.target = target }) }

// cut resets both ends, as a proxy that restarts does.
func (l *link) cut() {
	l.change(func() {
		l.refusing = true
		for client := range l.open {
			l.hangUp(client)
		}
	})
}

// stall delays everything until restore, as a pulled cable does.
func (l *link) stall() { l.change(func() { l.stalled = true }) }

// abandon resets only the clients. To a server, that is how a client's power cut looks.
func (l *link) abandon() {
	l.change(func() {
		l.refusing = true
		for client, server := range l.open {
			_ = client.Close()
			l.abandoned = append(l.abandoned, server)
		}
		clear(l.open)
	})
}

func (l *link) restore() { l.change(func() { l.refusing, l.stalled = false, false }) }

func (l *link) closeAbandoned() {
	l.change(func() {
		for _, server := range l.abandoned {
			_ = server.Close()
		}
		l.abandoned = nil
	})
}
