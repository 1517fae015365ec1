package outside

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, o backend.Options) *backend.Provider {
	t.Helper()
	p, err := backend.Open(o)
	check(t, err)
	t.Cleanup(func() { check(t, p.Close()) })
	return p
}

// client is a session on an engine.
type client struct {
	t       testing.TB
	engine  *sqle.Engine
	session *backend.Session
}

func connect(t testing.TB, p *backend.Provider, e *sqle.Engine) client {
	t.Helper()
	s, err := p.NewSession(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return client{t, e, s}
}

// on returns the same session on another engine.
func (c client) on(e *sqle.Engine) client { return client{c.t, e, c.session} }

func (c client) context() *sql.Context {
	return sql.NewContext(c.t.Context(), sql.WithSession(c.session))
}

// lines returns a statement's rows as the case files write them. It returns none for a statement that has only counts.
func (c client) lines(query string, args ...sqlparser.Expr) (lines []string, err error) {
	ctx, bindings := c.context(), map[string]sqlparser.Expr{}
	for i, arg := range args {
		bindings[fmt.Sprint("v", i+1)] = arg
	}
	schema, rows, _, err := c.engine.QueryWithBindings(ctx, query, nil, bindings, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, rows.Close(ctx)) }()
	for {
		row, err := rows.Next(ctx)
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if err != nil {
			return nil, err
		}
		if types.IsOkResult(row) {
			continue
		}
		line, err := format(ctx, schema, row)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
}

// format prints a row as go-mysql-server's server would.
func format(ctx *sql.Context, schema sql.Schema, row sql.Row) (string, error) {
	cells := make([]string, len(row))
	for i, v := range row {
		if v == nil {
			cells[i] = "NULL"
			continue
		}
		text, err := schema[i].Type.SQL(ctx, nil, v)
		if err != nil {
			return "", err
		}
		cells[i] = cmp.Or(text.ToString(), "(empty)")
	}
	return strings.Join(cells, "|"), nil
}

func (c client) query(query string, args ...sqlparser.Expr) []string {
	c.t.Helper()
	lines, err := c.lines(query, args...)
	if err != nil {
		c.t.Fatalf("%s: %v", query, err)
	}
	return lines
}

func (c client) exec(statements ...string) {
	c.t.Helper()
	for _, s := range statements {
		c.query(s)
	}
}

func (c client) expect(query string, want ...string) {
	c.t.Helper()
	if got := c.query(query); !slices.Equal(got, want) {
		c.t.Errorf("%s\n got %.20q\nwant %.20q", query, got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

func (c client) refuse(number int, query string) {
	c.t.Helper()
	if _, err := c.lines(query); numberOf(err) != number {
		c.t.Errorf("%s gives %v, want error %d", query, err, number)
	}
}

func numberOf(err error) int {
	if e, ok := errors.AsType[*mysql.SQLError](err); ok {
		return e.Num
	}
	return 0
}

// partitionsRead returns how many the statement before read.
func (c client) partitionsRead() int {
	c.t.Helper()
	n, err := strconv.Atoi(c.query("SELECT SUM(partitions_scanned) FROM query_profile()")[0])
	check(c.t, err)
	return n
}

// countTo makes a table whose c1 counts from 0.
func countTo(table string, rows int) string {
	return fmt.Sprintf("CREATE OR REPLACE TABLE %s (c1 INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => %d))",
		table, rows)
}

func numbers(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		lines = append(lines, strconv.Itoa(n))
	}
	return lines
}
