// Package dbtest gives a test a farm's database on a real Postgres, with short ways to fill it and to read it.
package dbtest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/migrations"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

// Farm is a database of one test's own.
type Farm struct {
	T   *testing.T
	URL string
	// Conn is the test's own connection, and DB the product's pool.
	Conn *pgx.Conn
	DB   *db.Pool
}

// Run starts one server, and runs each test on a new database there.
func Run(t *testing.T, tests map[string]func(*Farm)) {
	server := postgrestest.Start(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(Open(t, server.NewDatabase(t))) })
	}
}

// Open brings a database up to date.
func Open(t *testing.T, url string) *Farm {
	pool, err := db.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	f := Connect(t, url)
	f.DB = pool
	return f
}

// Connect leaves a database as it is, and gives no DB.
func Connect(t *testing.T, url string) *Farm {
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	conn, err := pgx.ConnectConfig(t.Context(), config.ConnConfig)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &Farm{T: t, URL: url, Conn: conn}
}

// AtSchema gives an empty database the tables of a release, and gives no DB.
func AtSchema(t *testing.T, url string, version int64) *Farm {
	f := Connect(t, url)
	f.Exec(`CREATE SCHEMA kfarm`)
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDB(*f.Conn.Config()), migrations.Files, goose.WithTableName("kfarm.migrations"))
	require.NoError(t, err)
	defer provider.Close()
	_, err = provider.UpTo(t.Context(), version)
	require.NoError(t, err)
	return f
}

// Exec runs statements.
func (f *Farm) Exec(sql string, args ...any) {
	f.T.Helper()
	_, err := f.Conn.Exec(f.T.Context(), sql, args...)
	require.NoError(f.T, err)
}

// Texts reads rows of one text each.
func (f *Farm) Texts(sql string, args ...any) []string {
	f.T.Helper()
	values, err := db.Column[string](f.T.Context(), f.Conn, sql, args...)
	require.NoError(f.T, err)
	return values
}
