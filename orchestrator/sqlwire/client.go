package sqlwire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Postgres's codes for the errors that arise here.
const (
	connectionFailure  = "08006"
	protocolViolation  = "08P01"
	notSupported       = "0A000"
	noSuchStatement    = "26000"
	badAuthorization   = "28000"
	badPassword        = "28P01"
	noSuchPortal       = "34000"
	refusedStatement   = "42000"
	notPermitted       = "42501"
	tooManyConnections = "53300"
	limitExceeded      = "54000"
	queryCanceled      = "57014"
	shuttingDown       = "57P01"
)

// writeTimeout is how long a client may leave a part of an answer unread.
const writeTimeout = 30 * time.Second

// client is the connection to one. What is sent to it goes out when the buffer is full, or at Flush.
type client struct {
	*pgproto3.Backend
	conn net.Conn
	out  *bufio.Writer
	// broken is the first failure to send.
	broken error
}

func newClient(conn net.Conn) *client {
	c := &client{conn: conn}
	c.out = bufio.NewWriterSize(c, 32<<10)
	c.Backend = pgproto3.NewBackend(conn, c.out)
	c.SetMaxBodyLen(maxMessageBytes)
	return c
}

func (c *client) Write(data []byte) (int, error) {
	_ = c.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	return c.conn.Write(data)
}

func (c *client) Send(message pgproto3.BackendMessage) {
	if c.broken == nil {
		c.Backend.Send(message)
		c.broken = c.Backend.Flush()
	}
}

func (c *client) relay(message encoded) {
	if c.broken == nil {
		_, c.broken = c.out.Write(message)
	}
}

func (c *client) Flush() error {
	if c.broken == nil {
		c.broken = c.out.Flush()
	}
	return c.broken
}

func (c *client) sendError(severity string, e *pgconn.PgError) {
	c.Send(&pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: e.Code, Position: e.Position,
		// An error can quote a huge value.
		Message: job.CleanReason(e.Message), Detail: job.CleanReason(e.Detail), Hint: job.CleanReason(e.Hint),
	})
}

func (c *client) sendFatal(e *pgconn.PgError) {
	c.sendError("FATAL", e)
	_ = c.Flush()
}

func refuse(code, format string, args ...any) *pgconn.PgError {
	return &pgconn.PgError{SeverityUnlocalized: "ERROR", Code: code, Message: fmt.Sprintf(format, args...)}
}

// explain words an error for a client. The text of an unexpected one stays in the log.
func (s *Server) explain(err error) *pgconn.PgError {
	if known, ok := errors.AsType[*pgconn.PgError](err); ok && known.SeverityUnlocalized == "ERROR" {
		return known
	}
	refusal, refused := errors.AsType[access.Refusal](err)
	switch {
	case refused && refusal.Status == http.StatusTooManyRequests:
		return refuse(limitExceeded, "%v", err)
	case refused:
		return refuse(badPassword, "the password must be a token that can read: %v", err)
	case errors.Is(err, db.ErrInvalid):
		return refuse(refusedStatement, "%v", err)
	case errors.Is(err, context.Canceled):
		return refuse(shuttingDown, "the farm is stopping")
	}
	s.log.Error("a SQL client's query failed", "error", err)
	return refuse(connectionFailure, "the farm could not answer; the orchestrator's log says why")
}
