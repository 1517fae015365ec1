package server_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/server"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newServer(t testing.TB, o server.Options) *server.Server {
	t.Helper()
	provider, err := backend.Open(backend.Options{})
	check(t, err)
	s := server.New(provider, o)
	t.Cleanup(func() { check(t, errors.Join(s.Close(), provider.Close())) })
	return s
}

// socketPath is shorter than one in t.TempDir.
func socketPath(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // see above
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "s")
}

func serve(t testing.TB, o server.Options) (socket string) {
	t.Helper()
	socket = socketPath(t)
	check(t, newServer(t, o).ListenSocket(socket))
	return socket
}

func open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	check(t, err)
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	check(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { _ = db.Close() }) // some connections are broken on purpose
	return db
}

func openSocket(t testing.TB, socket, keys string) *sql.DB {
	t.Helper()
	return open(t, "root@unix("+socket+")/main?"+keys)
}

type runner interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

func run(t testing.TB, db runner, text string, args ...any) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), text, args...)
	check(t, err)
}

func value(t testing.TB, db runner, text string, args ...any) (v string) {
	t.Helper()
	check(t, db.QueryRowContext(t.Context(), text, args...).Scan(&v))
	return v
}

func expect(t testing.TB, db runner, want, text string, args ...any) {
	t.Helper()
	if got := value(t, db, text, args...); got != want {
		t.Errorf("%s: got %.100q, want %.100q", text, got, want)
	}
}

// await repeats a query until it gives a value.
func await(t testing.TB, db runner, want, text string) {
	t.Helper()
	for range 3000 {
		if value(t, db, text) == want {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("%s never gave %s", text, want)
}

func wantNumber(t testing.TB, err error, want uint16) {
	t.Helper()
	if e, ok := errors.AsType[*mysql.MySQLError](err); !ok || e.Number != want {
		t.Errorf("got %v, want error %d", err, want)
	}
}
