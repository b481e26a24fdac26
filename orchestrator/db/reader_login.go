package db

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// readerConnections leaves most of the server's connections to the farm itself.
	readerConnections = 20
	// DefaultTempMiB bounds the temporary files of each process that works on a reader's statement.
	DefaultTempMiB = 256
)

// CreateReader makes the read-only login, or brings it back to how it should be.
func (p *Pool) CreateReader(ctx context.Context, timeout time.Duration, tempMiB int) (Reader, error) {
	password, err := p.setting(ctx, "reader-password", rand.Text())
	if err != nil {
		return Reader{}, err
	}
	// Roles belong to the whole server, which other farms may share. An admin can get the login, and its SQL
	// clients need set_config. Statements from tokens switch to the second role, which lacks that and so cannot switch back.
	owner, name, confinedName := p.Config().ConnConfig, "kfarm_reader_"+p.FarmID, "kfarm_query_"+p.FarmID
	role, confined := pgx.Identifier{name}.Sanitize(), pgx.Identifier{confinedName}.Sanitize()
	err = p.Exclusively(ctx, func(conn *pgx.Conn) error {
		// A pooler may know the database by another name.
		var database string
		if err := conn.QueryRow(ctx, `SELECT quote_ident(current_database())`).Scan(&database); err != nil {
			return err
		}
		// DDL takes no parameters. The password is ours, and only letters and digits.
		_, err := conn.Exec(ctx, strings.Join([]string{
			ignoring("duplicate_object", "CREATE ROLE "+role),
			ignoring("duplicate_object", "CREATE ROLE "+confined),
			fmt.Sprintf("ALTER ROLE %s LOGIN CONNECTION LIMIT %d PASSWORD '%s'", role, readerConnections, password),
			fmt.Sprintf("ALTER ROLE %s SET statement_timeout = %d", role, timeout.Milliseconds()),
			// Compiling a query over the views takes longer than running it.
			"ALTER ROLE " + role + " SET jit = off",
			"ALTER ROLE " + role + " SET default_transaction_read_only = on",
			"ALTER ROLE " + role + " SET idle_in_transaction_session_timeout = '1min'",
			// Where the owner may not set these, MissingLimits says so. An error quotes its value, so logging it could fill the disk.
			ignoring("insufficient_privilege", fmt.Sprintf("ALTER ROLE %s SET temp_file_limit = '%dMB'", role, tempMiB)),
			ignoring("insufficient_privilege", "ALTER ROLE "+role+" SET log_min_messages = fatal"),
			"REVOKE TEMPORARY ON DATABASE " + database + " FROM PUBLIC",
			"REVOKE CREATE ON SCHEMA public FROM PUBLIC",
			"GRANT CONNECT ON DATABASE " + database + " TO " + role,
			"GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + role + ", " + confined,
			"GRANT " + confined + " TO " + role,
			revokeSideEffects,
			ignoring("insufficient_privilege", "GRANT EXECUTE ON FUNCTION set_config TO "+role),
		}, ";"))
		return err
	})
	const insufficientPrivilege = "42501"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		err = fmt.Errorf("%w; give the database user CREATEROLE, or set --sql-url", err)
	}
	if err != nil {
		return Reader{}, fmt.Errorf("creating the read-only login: %w", err)
	}
	reader := Reader{Role: confinedName, Timeout: timeout}
	reader.URL, reader.unprinted = readerURL(owner, url.UserPassword(name, password))
	return reader, nil
}

// ignoring makes a statement do nothing if it fails with the named condition.
func ignoring(condition, statement string) string {
	return "DO $$ BEGIN " + statement + "; EXCEPTION WHEN " + condition + " THEN NULL; END $$"
}

// revokeSideEffects closes the functions that store data, take locks or raise limits even in a read-only login. Only a superuser can.
const revokeSideEffects = `DO $$ DECLARE f regprocedure; BEGIN
	IF current_setting('is_superuser') = 'on' THEN
		FOR f IN SELECT oid FROM pg_proc WHERE proname ~ '^(lo_(creat|from_bytea|put)|lowrite|pg_(try_)?advisory_.*lock|pg_notify|pg_logical_emit_message|set_config$)' LOOP
			EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', f);
		END LOOP;
	END IF;
END $$`

// MissingLimits lists the statements that a superuser still has to run in the farm's database, to bound what a reader can use.
func (r Reader) MissingLimits(ctx context.Context) ([]string, error) {
	found, err := r.Query(ctx, fmt.Sprintf(`
		SELECT statement FROM (VALUES
			(current_setting('temp_file_limit') = '-1', format('ALTER ROLE %%I SET temp_file_limit = ''%dMB''', session_user)),
			(current_setting('log_min_messages') NOT IN ('fatal', 'panic'), format('ALTER ROLE %%I SET log_min_messages = fatal', session_user)),
			(has_function_privilege('set_config(text, text, boolean)', 'EXECUTE'), format(
				'REVOKE EXECUTE ON FUNCTION set_config FROM PUBLIC; GRANT EXECUTE ON FUNCTION set_config TO %%s WITH GRANT OPTION',
				(SELECT datdba::regrole FROM pg_database WHERE datname = current_database())))
		) limits (missing, statement) WHERE missing`, DefaultTempMiB))
	statements := make([]string, len(found.Rows))
	for i, row := range found.Rows {
		err = errors.Join(err, json.Unmarshal(row[0], &statements[i]))
	}
	return statements, err
}
