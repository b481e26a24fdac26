// Package sqlwire lets Postgres clients, such as psql, pandas and Grafana, query the views through the farm's own port,
// with a token as the password. A client never gets a session of Postgres. Each of its queries runs as one of "kfarm sql"
// does, on a connection of its own, so nothing that it does can outlast the query or lift a limit. What drivers expect of
// a session (prepared statements, transactions, a time zone) is kept here.
package sqlwire

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/fair"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// The limits, for each orchestrator.
const (
	MaxSessions        = 128
	MaxSessionsOfToken = 32
	// MaxQueriesAtOnce bounds the connections to Postgres. One token has all but one of them, and further queries wait.
	MaxQueriesAtOnce = 4

	maxMessageBytes = 1 << 20
	// greetingTimeout is how long a client may take to say who it is.
	greetingTimeout = 10 * time.Second
	// tokenCheck is how often an open session's token is looked up. Each query does so too.
	tokenCheck = 2 * time.Second
)

// Server answers Postgres clients.
type Server struct {
	guard  *access.Guard
	reader db.Reader
	log    *slog.Logger
	slots  *fair.Slots

	mutex    sync.Mutex
	sessions map[cancelKey]*session
}

// cancelKey is the secret with which a second connection cancels a session's query.
type cancelKey [8]byte

// New returns a server that runs queries with reader.
func New(guard *access.Guard, reader db.Reader, log *slog.Logger) *Server {
	return &Server{guard: guard, reader: reader, log: log, slots: fair.NewSlots(MaxQueriesAtOnce), sessions: map[cancelKey]*session{}}
}

// serve talks to one client until it leaves or ctx ends. With secure, a client must start TLS before it is asked for its token.
func (s *Server) serve(ctx context.Context, conn net.Conn, secure *tls.Config) {
	defer conn.Close()
	defer func() {
		// As in net/http, one client's message must not end the farm.
		if cause := recover(); cause != nil {
			s.log.Error("a SQL session failed", "error", cause)
		}
	}()
	_ = conn.SetDeadline(time.Now().Add(greetingTimeout))
	client := newClient(conn)
	// A client may ask for GSS, then for TLS, and then start.
	for range 3 {
		message, err := client.ReceiveStartupMessage()
		if err != nil {
			return
		}
		switch m := message.(type) {
		case *pgproto3.CancelRequest:
			// Before version 17, psql sends this without TLS.
			s.cancelQuery(m)
			return
		case *pgproto3.StartupMessage:
			if secure != nil {
				client.sendFatal(refuse(badAuthorization, "this farm takes tokens only over TLS: connect with sslmode=verify-full"))
			} else if err := s.runSession(ctx, client, m.Parameters); err != nil {
				client.sendFatal(s.explain(err))
			}
			return
		}
		if _, wantsTLS := message.(*pgproto3.SSLRequest); wantsTLS && secure != nil {
			_, _ = conn.Write([]byte("S"))
			// The new reader drops whatever came in the clear behind the request.
			client, secure = newClient(tls.Server(conn, secure)), nil
		} else {
			_, _ = conn.Write([]byte("N"))
		}
	}
}

// runSession returns what to tell the client as it is sent away.
func (s *Server) runSession(ctx context.Context, client *client, parameters map[string]string) error {
	client.Send(&pgproto3.AuthenticationCleartextPassword{})
	if client.Flush() != nil {
		return nil
	}
	// psql leaves here to ask its user for the password.
	message, _ := client.Receive()
	password, ok := message.(*pgproto3.PasswordMessage)
	if !ok {
		return nil
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	c := &session{server: s, client: client, secret: password.Password, statements: map[string]db.Statement{}, portals: map[string]*portal{}}
	token, err := c.admit(ctx)
	if err != nil {
		return err
	}
	c.tokenID = token.ID
	key, err := s.add(c)
	if err != nil {
		return err
	}
	defer s.remove(key)
	_ = client.conn.SetDeadline(time.Time{})
	context.AfterFunc(ctx, func() { _ = client.conn.SetReadDeadline(time.Now()) })
	go s.watchToken(ctx, c.secret, end)

	if c.initial, err = startupSettings(parameters); err != nil {
		return err
	}
	client.Send(&pgproto3.AuthenticationOk{})
	if err := c.apply(ctx, c.initial); err != nil {
		return err
	}
	client.Send(&pgproto3.BackendKeyData{ProcessID: binary.BigEndian.Uint32(key[:4]), SecretKey: key[4:]})
	return c.run(ctx)
}

func (c *session) admit(ctx context.Context) (api.Token, error) {
	return c.server.guard.Admit(ctx, "Bearer "+c.secret, api.RoleRead)
}

// watchToken ends a session, idle or not, with its token.
func (s *Server) watchToken(ctx context.Context, secret string, end context.CancelCauseFunc) {
	for pause.For(ctx, tokenCheck) == nil {
		if _, err := access.Authenticate(ctx, s.guard.DB, secret); errors.Is(err, db.ErrNotFound) {
			end(refuse(badPassword, "the token has expired or been revoked"))
		}
	}
}

func (s *Server) add(c *session) (key cancelKey, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ofToken := 0
	for _, other := range s.sessions {
		if other.tokenID == c.tokenID {
			ofToken++
		}
	}
	if ofToken >= MaxSessionsOfToken || len(s.sessions) >= MaxSessions {
		return key, refuse(tooManyConnections, "too many SQL connections: the limit is %d for one token, and %d in all", MaxSessionsOfToken, MaxSessions)
	}
	_, _ = rand.Read(key[:])
	// Clients take the first half for a process's number, and some refuse a negative one.
	key[0] &= 0x7f
	s.sessions[key] = c
	return key, nil
}

func (s *Server) remove(key cancelKey) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.sessions, key)
}

func (s *Server) cancelQuery(request *pgproto3.CancelRequest) {
	var key cancelKey
	binary.BigEndian.PutUint32(key[:], request.ProcessID)
	copy(key[4:], request.SecretKey)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if c := s.sessions[key]; c != nil {
		if cancel := c.cancel.Load(); cancel != nil {
			(*cancel)(refuse(queryCanceled, "canceling statement due to user request"))
		}
	}
}
