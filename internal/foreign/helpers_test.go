package foreign_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/foreign"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/rules"
)

// observed is what a table, with its filtered and projected copies, has been asked.
type observed struct {
	rows, open int      // rows given, and iterators not yet closed
	filters    []string // of each scan
	projected  []string

	before   func(method string) error // called first by each method
	inside   atomic.Int32
	overlaps atomic.Bool // two calls ran at once
}

// enter is called by each method, which defers the result.
func (o *observed) enter() (leave func()) {
	if o.inside.Add(1) > 1 {
		o.overlaps.Store(true)
	}
	return func() { o.inside.Add(-1) }
}

func (o *observed) hook(method string) error {
	if o.before == nil {
		return nil
	}
	return o.before(method)
}

// plainTable has no optional interface. Its rows come in partitions of partitionRows.
type plainTable struct {
	*observed
	name   string
	schema sql.Schema
	count  int
	row    func(i int) sql.Row

	applied    []sql.Expression
	projection []int // nil for all columns
}

const partitionRows = 700

func (t plainTable) Name() string               { return t.name }
func (t plainTable) String() string             { return t.name }
func (t plainTable) Collation() sql.CollationID { return sql.Collation_Default }

func (t plainTable) Schema(*sql.Context) sql.Schema {
	_ = t.hook("Schema") // it can only panic
	return project(t.schema, t.projection)
}

func project[S ~[]E, E any](all S, positions []int) S {
	if positions == nil {
		return all
	}
	some := S{}
	for _, i := range positions {
		some = append(some, all[i])
	}
	return some
}

type firstRow int

func (p firstRow) Key() []byte { return fmt.Append(nil, int(p)) }

func (t plainTable) Partitions(*sql.Context) (sql.PartitionIter, error) {
	defer t.enter()()
	if err := t.hook("Partitions"); err != nil {
		return nil, err
	}
	t.open++
	t.filters = append(t.filters, fmt.Sprint(t.applied))
	return &partitionIter{plainTable: t}, nil
}

type partitionIter struct {
	plainTable
	at int
}

func (p *partitionIter) Next(*sql.Context) (sql.Partition, error) {
	if err := p.hook("PartitionIter.Next"); err != nil {
		return nil, err
	}
	if p.at >= p.count {
		return nil, io.EOF
	}
	p.at += partitionRows
	return firstRow(p.at - partitionRows), nil
}

func (p *partitionIter) Close(*sql.Context) error {
	p.open--
	return p.hook("PartitionIter.Close")
}

func (t plainTable) PartitionRows(_ *sql.Context, p sql.Partition) (sql.RowIter, error) {
	if err := t.hook("PartitionRows"); err != nil {
		return nil, err
	}
	t.open++
	first := int(p.(firstRow))
	return &rowIter{plainTable: t, at: first, end: min(first+partitionRows, t.count)}, nil
}

type rowIter struct {
	plainTable
	at, end int
}

func (r *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	defer r.enter()()
	if err := r.hook("RowIter.Next"); err != nil {
		return nil, err
	}
	for r.at < r.end {
		row := r.row(r.at)
		r.at++
		passes, err := passesAll(ctx, r.applied, row)
		if err != nil {
			return nil, err
		}
		if passes {
			r.rows++
			return project(row, r.projection), nil
		}
	}
	return nil, io.EOF
}

func passesAll(ctx *sql.Context, filters []sql.Expression, row sql.Row) (bool, error) {
	for _, filter := range filters {
		result, err := sql.EvaluateCondition(ctx, filter, row)
		if err != nil || !sql.IsTrue(result) {
			return false, err
		}
	}
	return true, nil
}

func (r *rowIter) Close(*sql.Context) error {
	defer r.enter()()
	r.open--
	return r.hook("RowIter.Close")
}

// smartTable takes every filter and projection, and knows its size.
type smartTable struct{ plainTable }

func (t smartTable) Filters() []sql.Expression { return t.applied }

func (t smartTable) HandledFilters(_ *sql.Context, filters []sql.Expression) []sql.Expression {
	_ = t.hook("HandledFilters")
	return filters
}

func (t smartTable) WithFilters(_ *sql.Context, filters []sql.Expression) sql.Table {
	_ = t.hook("WithFilters")
	t.applied = filters
	return t
}

func (t smartTable) Projections() []string { return t.projected }

// WithProjections keeps the schema's order, whatever that of the names.
func (t smartTable) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	t.projection, t.projected = []int{}, slices.Sorted(slices.Values(names))
	for i, c := range t.schema {
		if slices.Contains(names, c.Name) {
			t.projection = append(t.projection, i)
		}
	}
	return t, t.hook("WithProjections")
}

func (t smartTable) DataLength(*sql.Context) (uint64, error) { return 0, nil }

func (t smartTable) RowCount(*sql.Context) (uint64, bool, error) {
	return uint64(t.count), true, t.hook("RowCount")
}

func tableOf(name string, schema sql.Schema, rows ...sql.Row) smartTable {
	row := func(i int) sql.Row { return rows[i] }
	return smartTable{plainTable{observed: &observed{}, name: name, schema: schema, count: len(rows), row: row}}
}

// numbers has the rows (i, i % 10, 'n' and i).
func numbers(name string, count int) smartTable {
	t := tableOf(name, sql.Schema{
		{Name: "id", Type: gms.Int64}, {Name: "digit", Type: gms.Int8}, {Name: "name", Type: gms.Text, Nullable: true},
	})
	t.count, t.row = count, func(i int) sql.Row { return sql.Row{i, i % 10, fmt.Sprint("n", i)} }
	return t
}

// database runs queries on users' tables and functions through the binder, the rules and the executor.
type database struct {
	bind.Catalog
	ctx       *sql.Context
	tables    []sql.Table
	functions []sql.Function
	settings  plan.Settings
	memory    *exec.Memory
	stored    func(column *expr.Expr) *expr.Expr // as in bind.Options
	profile   []plan.Measured                    // of the last query
}

func newDatabase(ctx context.Context, tables ...sql.Table) *database {
	return &database{ctx: sql.NewContext(ctx), tables: tables}
}

func (d *database) Lookup(_, name string, _ *ast.AsOf) (bind.Relation, error) {
	i := slices.IndexFunc(d.tables, func(t sql.Table) bool { return t.Name() == name })
	table, err := foreign.Table(d.ctx, d.tables[i])
	return bind.Relation{Foreign: table}, err
}

func (d *database) call(_, name string, args []*expr.Expr) (*expr.Expr, error) {
	i := slices.IndexFunc(d.functions, func(f sql.Function) bool { return f.FunctionName() == name })
	if i < 0 {
		return nil, nil
	}
	return foreign.Function(d.ctx, d.functions[i], types.Default, args)
}

var optimizer = func() *analyzer.Analyzer {
	a := &analyzer.Analyzer{}
	rules.Install(a)
	return a
}()

// compile plans a query whose parameters are BIGINTs.
func (d *database) compile(query string) (*plan.Query, error) {
	statement, err := ast.Parse(query)
	if err != nil {
		return nil, err
	}
	params := slices.Repeat([]types.Type{types.BigInt}, strings.Count(query, "?"))
	options := bind.Options{Catalog: d, Call: d.call, Params: params, Stored: d.stored}
	q, err := bind.Query(d.ctx, statement.(ast.SelectStatement), options)
	if err != nil {
		return nil, err
	}
	node := plan.NewQueryNode(q, nil, d.settings)
	_, err = optimizer.Analyze(d.ctx, node, nil, nil)
	node.Finish()
	return q, err
}

func (d *database) start(q *plan.Query, params ...types.Value) (*exec.Result, error) {
	return exec.Start(q, exec.Env{Ctx: d.ctx, Params: params, Threads: 4, Memory: d.memory, MaxRecursion: 100})
}

// run returns a query's rows, as in "1|a 2|b".
func (d *database) run(q *plan.Query, params ...types.Value) (string, error) {
	result, err := d.start(q, params...)
	if err != nil {
		return "", err
	}
	defer result.Close()
	var rows []string
	for {
		b, err := result.Next()
		if b == nil || err != nil {
			d.profile = result.Profile()
			return strings.Join(rows, " "), err
		}
		for r := range b.Len {
			values := make([]string, len(q.Columns))
			for i, c := range q.Columns {
				values[i] = types.ToText(c.Type, b.Cols[i].Value(r))
			}
			rows = append(rows, strings.Join(values, "|"))
		}
	}
}

func (d *database) query(query string) (string, error) {
	q, err := d.compile(query)
	if err != nil {
		return "", err
	}
	return d.run(q)
}

func (d *database) expect(t *testing.T, query, want string) {
	t.Helper()
	got, err := d.query(query)
	if err != nil || got != want {
		t.Errorf("%s\n got %.200q, %v\nwant %q", query, got, err, want)
	}
}

// expectError checks that a query fails with a message that has each of some parts.
func (d *database) expectError(t *testing.T, query string, parts ...string) {
	t.Helper()
	_ = d.failure(t, query, parts...)
}

// failure is expectError for a caller that looks further into the error.
func (d *database) failure(t *testing.T, query string, parts ...string) error {
	t.Helper()
	_, err := d.query(query)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got %v, want an error with %q", query, err, part)
		}
	}
	return err
}
