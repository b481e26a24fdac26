package sqlwire

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// A session keeps its prepared statements and portals in memory, within these limits.
const (
	maxKept      = 2000
	maxKeptBytes = 4 << 20
)

// session is a client that has signed in.
type session struct {
	server  *Server
	client  *client
	secret  string
	tokenID int64
	// cancel ends the query in progress.
	cancel atomic.Pointer[context.CancelCauseFunc]

	// initial and settings hold a SET statement for each setting: as the session started, and now.
	initial, settings map[string]string
	statements        map[string]db.Statement
	portals           map[string]*portal
	// open is the one portal whose answer is being read, and columns describes its rows.
	open          *portal
	columns       encoded
	inTransaction bool
	// skipping passes over the messages between an error and the next Sync.
	skipping bool
}

func (c *session) run(ctx context.Context) error {
	defer c.closeAnswer()
	c.ready()
	for c.client.broken == nil {
		message, err := c.client.Receive()
		if _, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLong {
			return refuse(limitExceeded, "a statement or its values are larger than the limit of %d MiB", maxMessageBytes>>20)
		}
		if _, leaving := message.(*pgproto3.Terminate); leaving || err != nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, isSync := message.(*pgproto3.Sync); isSync {
			c.ready()
			continue
		}
		if c.skipping {
			continue
		}
		if err := c.handle(ctx, message); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			c.closeAnswer()
			c.client.sendError("ERROR", c.server.explain(err))
			_ = c.client.Flush()
			c.skipping = true
		}
		switch message.(type) {
		case *pgproto3.Query, *pgproto3.FunctionCall:
			c.ready()
		}
	}
	return nil
}

// ready ends an exchange.
func (c *session) ready() {
	status := byte('T')
	if !c.inTransaction {
		status = 'I'
		c.closeAnswer()
		clear(c.portals)
	}
	c.skipping = false
	c.client.Send(&pgproto3.ReadyForQuery{TxStatus: status})
	_ = c.client.Flush()
}

func (c *session) handle(ctx context.Context, message pgproto3.FrontendMessage) error {
	switch m := message.(type) {
	case *pgproto3.Query:
		return c.simpleQuery(ctx, m.String)
	case *pgproto3.Parse:
		// Postgres sees the statement once it is described or run, which spares most queries a second connection.
		statement := db.Statement{SQL: m.Query, Types: slices.Clone(m.ParameterOIDs)}
		if err := c.makeRoom(m.Name, statement); err != nil {
			return err
		}
		c.statements[m.Name] = statement
		c.client.Send(&pgproto3.ParseComplete{})
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		if m.ObjectType == 'S' {
			return c.describeStatement(ctx, m.Name)
		}
		return c.describePortal(ctx, m.Name)
	case *pgproto3.Execute:
		p, err := c.portal(m.Portal)
		if err != nil {
			return err
		}
		return c.execute(ctx, p, m.MaxRows)
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			delete(c.statements, m.Name)
		} else {
			c.closePortal(m.Name)
		}
		c.client.Send(&pgproto3.CloseComplete{})
	case *pgproto3.Flush:
		_ = c.client.Flush()
	default:
		return refuse(protocolViolation, "the farm answers queries only")
	}
	return nil
}

func (c *session) statement(name string) (db.Statement, error) {
	statement, found := c.statements[name]
	if !found {
		return statement, refuse(noSuchStatement, "prepared statement %q does not exist", name)
	}
	return statement, nil
}

func (c *session) portal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, refuse(noSuchPortal, "portal %q does not exist", name)
}

func (c *session) closePortal(name string) {
	if c.portals[name] == c.open {
		c.closeAnswer()
	}
	delete(c.portals, name)
}

func (c *session) bind(m *pgproto3.Bind) error {
	statement, err := c.statement(m.PreparedStatement)
	if err != nil {
		return err
	}
	// The next message overwrites this one.
	statement.Bind = pgproto3.Bind{
		ParameterFormatCodes: slices.Clone(m.ParameterFormatCodes), ResultFormatCodes: slices.Clone(m.ResultFormatCodes),
		Parameters: db.Array(m.Parameters, bytes.Clone),
	}
	c.closePortal(m.DestinationPortal)
	if err := c.makeRoom(m.DestinationPortal, statement); err != nil {
		return err
	}
	c.portals[m.DestinationPortal] = &portal{Statement: statement}
	c.client.Send(&pgproto3.BindComplete{})
	return nil
}

// makeRoom refuses to keep one more statement or portal past the limits.
func (c *session) makeRoom(name string, next db.Statement) error {
	size := sizeOf(name, next)
	for name, statement := range c.statements {
		size += sizeOf(name, statement)
	}
	for name, p := range c.portals {
		size += sizeOf(name, p.Statement)
	}
	if size > maxKeptBytes || len(c.statements)+len(c.portals) >= maxKept {
		return refuse(limitExceeded, "a connection may keep %d prepared statements and portals, of %d MiB in all", maxKept, maxKeptBytes>>20)
	}
	return nil
}

func sizeOf(name string, s db.Statement) int {
	const numberBytes, sliceBytes = 4, 24
	size := len(name) + len(s.SQL) + numberBytes*(len(s.Types)+len(s.Bind.ParameterFormatCodes)+len(s.Bind.ResultFormatCodes))
	for _, value := range s.Bind.Parameters {
		size += sliceBytes + len(value)
	}
	return size
}
