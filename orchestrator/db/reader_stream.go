package db

import (
	"context"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Statement is a query as a Postgres client sends it.
type Statement struct {
	SQL   string
	Types []uint32
	// Bind has the values, and the formats of values and results.
	Bind pgproto3.Bind
}

// Stream is a connection for one statement, under the bounds of Query, whose answer is read as Postgres sends it.
type Stream struct {
	ctx  context.Context
	conn *pgconn.PgConn
	// running is whether Postgres may still be at work on the statement.
	running bool
	size    int
}

// Stream connects, and runs the settings: SET statements that the caller has found harmless. The stream lasts as long as ctx.
func (r Reader) Stream(ctx context.Context, settings []string) (*Stream, error) {
	conn, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &Stream{ctx: ctx, conn: conn}
	for _, setting := range settings {
		// The extended protocol refuses a second statement behind the SET.
		if _, err := conn.ExecParams(ctx, setting, nil, nil, nil, nil).Close(); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Setting is the value of a setting that Postgres reports to its clients.
func (s *Stream) Setting(name string) string { return s.conn.ParameterStatus(name) }

// copyOut is psql's \copy. No other COPY is open to a read-only login.
var copyOut = regexp.MustCompile(`(?is)^\s*copy\b.*\bto\s+stdout\b`)

// Describe gives a query's parameters and columns, and refuses any other statement.
func (s *Stream) Describe(statement Statement) (*pgconn.StatementDescription, error) {
	// Planning can take long too.
	defer func() { s.running = s.ctx.Err() != nil }()
	if copyOut.MatchString(statement.SQL) {
		return s.conn.Prepare(s.ctx, "", statement.SQL, statement.Types)
	}
	return prepareQuery(s.ctx, s.conn, statement.SQL, statement.Types)
}

// Start runs a query. The first message of the answer is a RowDescription or NoData, and the last a CommandComplete.
func (s *Stream) Start(statement Statement) error {
	if _, err := s.Describe(statement); err != nil {
		return err
	}
	s.running = true
	statement.Bind.DestinationPortal, statement.Bind.PreparedStatement = "", ""
	for _, message := range []pgproto3.FrontendMessage{&statement.Bind, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Sync{}} {
		s.conn.Frontend().Send(message)
	}
	return s.conn.Frontend().Flush()
}

// Next returns a message of the answer, which is valid until the next call.
func (s *Stream) Next() (pgproto3.BackendMessage, error) {
	// Each row and each value has a header.
	const rowBytes, valueBytes = 7, 4
	for {
		message, err := s.conn.ReceiveMessage(s.ctx)
		if err != nil {
			return nil, blameQuery(err)
		}
		switch m := message.(type) {
		case *pgproto3.ErrorResponse:
			s.running = false
			return nil, pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CommandComplete:
			s.running = false
		case *pgproto3.DataRow:
			s.size += rowBytes
			for _, value := range m.Values {
				s.size += valueBytes + len(value)
			}
		case *pgproto3.CopyData:
			s.size += rowBytes + len(m.Data)
		case *pgproto3.RowDescription, *pgproto3.NoData, *pgproto3.CopyOutResponse, *pgproto3.CopyDone:
		default:
			continue
		}
		if s.size > MaxQueryBytes {
			return nil, errAnswerTooLarge
		}
		return message, nil
	}
}

// Close ends the statement. Postgres would go on with one whose client has merely gone.
func (s *Stream) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if s.running {
		_ = s.conn.CancelRequest(ctx)
	}
	_ = s.conn.Close(ctx)
}
