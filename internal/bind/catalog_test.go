package bind

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
)

// fakeTable has columns and keys, and no rows.
type fakeTable struct {
	name      string
	columns   []plan.Column
	indexes   []plan.Index
	invisible []bool
}

func (t *fakeTable) Name() string           { return t.name }
func (t *fakeTable) Columns() []plan.Column { return t.columns }
func (t *fakeTable) Indexes() []plan.Index  { return t.indexes }

const fakeDatabase = "db"

// fakeCatalog is one database of tables and views.
type fakeCatalog struct {
	t      *testing.T
	tables []*fakeTable
	views  map[string]string
}

func (c *fakeCatalog) Lookup(database, name string, _ *ast.AsOf) (Relation, error) {
	if database != "" && database != fakeDatabase {
		return Relation{}, sqlerr.ErrUnknownDB.New("Unknown database '%s'", database)
	}
	for _, table := range c.tables {
		if table.name == name {
			return Relation{Database: fakeDatabase, Stored: table, Invisible: table.invisible}, nil
		}
	}
	if text, ok := c.views[name]; ok {
		return Relation{Database: fakeDatabase, View: c.parse(text)}, nil
	}
	return Relation{}, sqlerr.ErrNoSuchTable.New("Table '%s' doesn't exist", name)
}

func (c *fakeCatalog) Stock(ast.TableExpr) (Relation, error) { return Relation{}, ErrUnsupported }

func (c *fakeCatalog) parse(text string) ast.SelectStatement {
	c.t.Helper()
	q, err := dialect.ParseQuery(text, dialect.Mode{})
	if err != nil {
		c.t.Fatalf("%s: %v", text, err)
	}
	tree, err := q.Select(c.t.Context())
	if err != nil {
		c.t.Fatalf("%s: %v", text, err)
	}
	return tree
}

// bind binds a query in MySQL's default mode.
func (c *fakeCatalog) bind(text string) (*plan.Query, error) {
	c.t.Helper()
	return Query(sql.NewContext(c.t.Context()), c.parse(text), Options{Catalog: c, FullGroupBy: true})
}

// outcome returns a query's error number, or what describe says of each of its columns.
func (c *fakeCatalog) outcome(text string, describe func(plan.Output) string) string {
	c.t.Helper()
	q, err := c.bind(text)
	if err != nil {
		return fmt.Sprint("error ", uint16(sqlerr.CodeOf(err)))
	}
	columns := make([]string, len(q.Columns))
	for i, column := range q.Columns {
		columns[i] = describe(column)
	}
	return strings.Join(columns, ", ")
}
