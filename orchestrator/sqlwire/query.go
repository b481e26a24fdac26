package sqlwire

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// query is a connection to Postgres, with the slot that it takes. It is closed when its time is up, whatever the client
// does meanwhile, so the mutex guards each use of the stream.
type query struct {
	ctx    context.Context
	close  func()
	mutex  sync.Mutex
	stream *db.Stream
}

// connect waits for a slot. A session has one query at a time, so this ends an answer that the client has left unread.
func (c *session) connect(ctx context.Context, settings map[string]string) (*query, error) {
	c.closeAnswer()
	ctx, cancel := context.WithCancelCause(ctx)
	c.cancel.Store(&cancel)
	release, err := c.server.slots.Take(ctx, c.tokenID)
	if err != nil {
		return nil, err
	}
	reader := c.server.reader
	ctx, stop := context.WithTimeoutCause(ctx, reader.MaxDuration(), refuse(queryCanceled, "the answer was not read within the limit of %v", reader.Timeout))
	q := &query{ctx: ctx}
	q.close = sync.OnceFunc(func() {
		stop()
		cancel(nil)
		q.mutex.Lock()
		defer q.mutex.Unlock()
		if q.stream != nil {
			q.stream.Close()
		}
		release()
	})
	_, err = c.admit(ctx)
	if err == nil {
		q.stream, err = reader.Stream(ctx, slices.Collect(maps.Values(settings)))
	}
	if err != nil {
		defer q.close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	context.AfterFunc(ctx, q.close)
	return q, nil
}

// use calls action unless the query has been ended, and blames a failure on what ended it.
func (q *query) use(action func(*db.Stream) error) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.ctx.Err() == nil {
		if err := action(q.stream); err == nil || q.ctx.Err() == nil {
			return err
		}
	}
	return context.Cause(q.ctx)
}

// next returns a message of the answer, as bytes of its own: closing the stream reuses those that it has read.
func (q *query) next() (message encoded, err error) {
	err = q.use(func(stream *db.Stream) error {
		next, err := stream.Next()
		if err == nil {
			message, err = next.Encode(nil)
		}
		return err
	})
	return message, err
}

// encoded is a message as it goes over the wire, where the first byte is its type.
type encoded []byte

const dataRow, commandComplete, noData = 'D', 'C', 'n'

// portal is a statement with its values.
type portal struct {
	db.Statement
	query *query
	// done is the answer's last message, once that has been sent.
	done encoded
}

func (c *session) closeAnswer() {
	if c.open != nil {
		c.open.query.close()
		c.open = nil
	}
}

var errAnswerEnded = refuse(notSupported, "this answer has been ended: read one to its end before the next statement, or use a second connection")

// start runs a portal's query, up to the description of its rows.
func (c *session) start(ctx context.Context, p *portal) (err error) {
	if p.query, err = c.connect(ctx, c.settings); err != nil {
		return err
	}
	c.open = p
	if err := p.query.use(func(stream *db.Stream) error { return stream.Start(p.Statement) }); err != nil {
		return err
	}
	c.columns, err = p.query.next()
	return err
}

func (c *session) simpleQuery(ctx context.Context, sql string) error {
	p := &portal{Statement: db.Statement{SQL: sql}}
	if sessionCommand(sql) == nil {
		if err := c.start(ctx, p); err != nil {
			return err
		}
		if c.columns[0] != noData {
			c.client.relay(c.columns)
		}
	}
	return c.execute(ctx, p, 0)
}

func (c *session) describePortal(ctx context.Context, name string) error {
	p, err := c.portal(name)
	switch {
	case err != nil:
		return err
	case sessionCommand(p.SQL) != nil:
		c.client.Send(&pgproto3.NoData{})
		return nil
	case p.query == nil:
		if err := c.start(ctx, p); err != nil {
			return err
		}
	case p != c.open:
		return errAnswerEnded
	}
	c.client.relay(c.columns)
	return nil
}

// execute sends a portal's rows: all, or the next most.
func (c *session) execute(ctx context.Context, p *portal, most uint32) error {
	switch command := sessionCommand(p.SQL); {
	case command != nil:
		return command(ctx, c)
	case p.done != nil:
		c.client.relay(p.done)
		return nil
	case p.query == nil:
		if err := c.start(ctx, p); err != nil {
			return err
		}
	case p != c.open:
		return errAnswerEnded
	}
	for rows := uint32(0); most == 0 || rows < most; {
		message, err := p.query.next()
		if err != nil {
			return err
		}
		c.client.relay(message)
		switch {
		case c.client.broken != nil:
			return nil
		case message[0] == dataRow:
			rows++
		case message[0] == commandComplete:
			p.done = message
			c.closeAnswer()
			return nil
		}
	}
	c.client.Send(&pgproto3.PortalSuspended{})
	return nil
}

func (c *session) describeStatement(ctx context.Context, name string) error {
	statement, err := c.statement(name)
	if err != nil {
		return err
	}
	described := new(pgconn.StatementDescription)
	if sessionCommand(statement.SQL) == nil {
		q, err := c.connect(ctx, c.settings)
		if err != nil {
			return err
		}
		defer q.close()
		if err := q.use(func(stream *db.Stream) (err error) {
			described, err = stream.Describe(statement)
			return err
		}); err != nil {
			return err
		}
	}
	c.client.Send(&pgproto3.ParameterDescription{ParameterOIDs: described.ParamOIDs})
	if len(described.Fields) == 0 {
		c.client.Send(&pgproto3.NoData{})
		return nil
	}
	c.client.Send(&pgproto3.RowDescription{Fields: db.Array(described.Fields, func(f pgconn.FieldDescription) pgproto3.FieldDescription {
		return pgproto3.FieldDescription{
			Name: []byte(f.Name), TableOID: f.TableOID, TableAttributeNumber: f.TableAttributeNumber,
			DataTypeOID: f.DataTypeOID, DataTypeSize: f.DataTypeSize, TypeModifier: f.TypeModifier,
		}
	})})
	return nil
}
