package firn_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/firntest"
)

// session is one connection, so that settings and query_profile() carry from one statement to the next.
type session struct {
	*sql.Conn
	db       *sql.DB
	t        *testing.T
	prepares bool // each query
}

func connect(t *testing.T, dsn string) *session {
	t.Helper()
	db, err := sql.Open("firn", dsn)
	if err != nil {
		t.Fatal(err)
	}
	return sessionOf(t, db)
}

func connectByWire(t *testing.T, keys string) *session {
	t.Helper()
	served := firntest.Serve(t, firntest.DSN("parseTime=false&firn_mysql_only=0&"+keys))
	db, err := sql.Open("mysql", served.DSN+"&collation=utf8mb4_0900_ai_ci")
	if err != nil {
		t.Fatal(err)
	}
	return sessionOf(t, db)
}

func sessionOf(t *testing.T, db *sql.DB) *session {
	t.Helper()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	s := &session{Conn: conn, db: db, t: t}
	t.Cleanup(s.close)
	return s
}

func (s *session) close() {
	if err := errors.Join(s.Close(), s.db.Close()); err != nil && !errors.Is(err, sql.ErrConnDone) {
		s.t.Error(err)
	}
}

// in returns the session for use in a subtest.
func (s *session) in(t *testing.T) *session { return &session{Conn: s.Conn, db: s.db, t: t} }

func (s *session) exec(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if _, err := s.ExecContext(s.t.Context(), statement); err != nil {
			s.t.Fatalf("%.300s: %v", statement, err)
		}
	}
}

func (s *session) table(ctx context.Context, query string, args ...any) (table [][]sql.NullString, err error) {
	run := func() (*sql.Rows, error) { return s.QueryContext(ctx, query, args...) }
	if s.prepares {
		prepared, err := s.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		defer prepared.Close()
		run = func() (*sql.Rows, error) { return prepared.QueryContext(ctx, args...) }
	}
	rows, err := run()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		row, places := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range row {
			places[i] = &row[i]
		}
		table = append(table, row)
		err = rows.Scan(places...)
	}
	return table, errors.Join(err, rows.Err())
}

func shown(v sql.NullString) string {
	if !v.Valid {
		return "NULL"
	}
	if v.String == "" {
		return "(empty)"
	}
	return v.String
}

// lines returns a line for each row, with | between the values.
func (s *session) lines(query string, args ...any) ([]string, error) {
	table, err := s.table(s.t.Context(), query, args...)
	lines := make([]string, len(table))
	for i, row := range table {
		values := make([]string, len(row))
		for c, v := range row {
			values[c] = shown(v)
		}
		lines[i] = strings.Join(values, "|")
	}
	return lines, err
}

func (s *session) query(query string, args ...any) []string {
	s.t.Helper()
	lines, err := s.lines(query, args...)
	if err != nil {
		s.t.Fatalf("%.300s: %v", query, err)
	}
	return lines
}

func (s *session) expect(query string, want ...string) {
	s.t.Helper()
	if got := s.query(query); !slices.Equal(got, want) {
		s.t.Errorf("%.300s\n got %q\nwant %q", query, got, want)
	}
}

func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// operator is a row of query_profile().
type operator struct {
	step, id      int
	parent        sql.NullInt64
	name, detail  string
	rows, spilled int64
	total, read   int // partitions
	vectorized    bool
}

type profile []operator

// profile returns what the last statement did.
func (s *session) profile() (p profile) {
	s.t.Helper()
	rows, err := s.QueryContext(s.t.Context(), `SELECT step, id, parent_id, operator, detail, rows_out, bytes_spilled,
		COALESCE(partitions_total, 0), COALESCE(partitions_scanned, 0), vectorized FROM query_profile()`)
	if err != nil {
		s.t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var o operator
		if err := rows.Scan(&o.step, &o.id, &o.parent, &o.name, &o.detail, &o.rows, &o.spilled, &o.total, &o.read,
			&o.vectorized); err != nil {
			s.t.Fatal(err)
		}
		p = append(p, o)
	}
	if err := rows.Err(); err != nil {
		s.t.Fatal(err)
	}
	return p
}

func (p profile) named(name string) profile {
	return slices.DeleteFunc(slices.Clone(p), func(o operator) bool { return o.name != name })
}

func (p profile) partitionsRead() (read int) {
	for _, o := range p.named("TableScan") {
		read += o.read
	}
	return read
}

func (p profile) spilled() (bytes int64) {
	for _, o := range p {
		bytes += o.spilled
	}
	return bytes
}

// shape returns the operators' names as nested lists, a step after each semicolon. It leaves out projections.
func (p profile) shape() string {
	var describe func(o operator) string
	describe = func(o operator) string {
		var inputs []string
		for _, input := range p {
			if input.parent.Valid && int(input.parent.Int64) == o.id {
				inputs = append(inputs, describe(input))
			}
		}
		if o.name == "Projection" || o.name == "Result" {
			return strings.Join(inputs, " ")
		}
		if len(inputs) == 0 {
			return o.name
		}
		return o.name + "(" + strings.Join(inputs, " ") + ")"
	}
	var steps []string
	for _, o := range p.named("Result") {
		steps = append(steps, describe(o))
	}
	return strings.Join(steps, "; ")
}
