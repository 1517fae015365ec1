package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// runner is a *sql.DB, *sql.Conn or *sql.Tx.
type runner interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("firn", dsn)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func connect(t testing.TB, db *sql.DB) *sql.Conn {
	t.Helper()
	c, err := db.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func run(t testing.TB, db runner, text string, args ...any) {
	t.Helper()
	if _, err := db.ExecContext(t.Context(), text, args...); err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
}

// answer returns rows as "a,b c,d".
func answer(ctx context.Context, db runner, text string, args ...any) (string, error) {
	rows, err := db.QueryContext(ctx, text, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	names, err := rows.Columns()
	var lines []string
	for err == nil && rows.Next() {
		values := make([]sql.NullString, len(names))
		targets := make([]any, len(names))
		cells := make([]string, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		err = rows.Scan(targets...)
		for i, v := range values {
			cells[i] = v.String
			if !v.Valid {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, " "), errors.Join(err, rows.Err())
}

func expect(t testing.TB, db runner, want, text string, args ...any) {
	t.Helper()
	if got, err := answer(t.Context(), db, text, args...); got != want || err != nil {
		t.Errorf("%.200s\n got %.300q, %v\nwant %.300q", text, got, err, want)
	}
}

func number(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// refuse checks a statement's error number, and that the message mentions something.
func refuse(t testing.TB, db runner, want uint16, mention, text string, args ...any) {
	t.Helper()
	if _, err := db.ExecContext(t.Context(), text, args...); number(err) != want ||
		!strings.Contains(err.Error(), mention) {
		t.Errorf("%.200s\n got %v\nwant error %d that mentions %q", text, err, want, mention)
	}
}
