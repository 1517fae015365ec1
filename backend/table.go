package backend

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/plan"
)

// Table is a stored table, as go-mysql-server's own executor reads it. To that executor it is read-only, and has no
// INVISIBLE columns.
//
// It prunes for anyone. After WithFilters, Partitions yields only the partitions that zone maps, bitmaps and Bloom
// filters cannot exclude; partitions.Set.Survivors says which filters can. A plain engine gets the same through
// LookupForExpressions. A session turns it off, as it does Firn's own, by firn_disabled_rules.
type Table struct {
	tableHandle
	provider   *Provider
	definition *schema.Table
	columns    func() *tableColumns // made when first needed, which Firn's own binder never does

	projected []string // nil for all columns
	pruneBy   []sql.Expression
	filters   []sql.Expression // those of pruneBy that PartitionRows applies too
	joined    *atomic.Bool     // the join planner has seen it
}

type tableHandle = catalog.TableHandle

var _ interface {
	sql.FilteredTable
	sql.ProjectedTable
	sql.PrimaryKeyTable
	sql.StatisticsTable
	sql.IndexSearchableTable
	sql.TemporaryTable
	plan.PruningTable
} = (*Table)(nil)

func newTable(p *Provider, definition *schema.Table) *Table {
	return &Table{
		tableHandle: catalog.NewTableHandle(definition),
		provider:    p,
		definition:  definition,
		columns:     sync.OnceValue(func() *tableColumns { return columnsOf(definition) }),
		joined:      new(atomic.Bool),
	}
}

// Name implements sql.Table.
func (t *Table) Name() string { return t.definition.Name }

// String implements sql.Table.
func (t *Table) String() string { return t.definition.Name }

// Collation implements sql.Table.
func (t *Table) Collation() sql.CollationID { return t.definition.DefaultCollation().ID }

// IsTemporary implements sql.TemporaryTable.
func (t *Table) IsTemporary() bool { return t.definition.Temporary }

// Schema implements sql.Table. It has the projected columns.
func (t *Table) Schema(*sql.Context) sql.Schema {
	all := t.columns()
	if t.projected == nil {
		return all.schema
	}
	projected := make(sql.Schema, len(t.projected))
	for i, name := range t.projected {
		projected[i] = all.schema[all.find(name)]
	}
	return projected
}

// PrimaryKeySchema implements sql.PrimaryKeyTable. It has all columns.
func (t *Table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	all := t.columns()
	var key []int
	for _, position := range t.definition.PrimaryKey() {
		if i := slices.Index(all.positions, position); i >= 0 && all.schema[i].PrimaryKey {
			key = append(key, i)
		}
	}
	return sql.NewPrimaryKeySchema(all.schema, key...)
}

// Projections implements sql.ProjectedTable.
func (t *Table) Projections() []string { return t.projected }

// WithProjections implements sql.ProjectedTable. The other columns are not read.
func (t *Table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	for _, name := range names {
		if t.columns().find(name) < 0 {
			return nil, sql.ErrTableColumnNotFound.New(t.Name(), name)
		}
	}
	projected := *t
	projected.projected = slices.Clone(names)
	return &projected, nil
}

// Filters implements sql.FilteredTable.
func (t *Table) Filters() []sql.Expression { return t.filters }

// HandledFilters implements sql.FilteredTable. It takes those that only compare its columns with literals.
func (t *Table) HandledFilters(_ *sql.Context, filters []sql.Expression) []sql.Expression {
	hasColumn := func(f *expression.GetField) bool { return t.columns().find(f.Name()) >= 0 }
	return slices.DeleteFunc(slices.Clone(filters), func(e sql.Expression) bool { return !onlyCompares(e, hasColumn) })
}

// WithFilters implements sql.FilteredTable. It ignores the filters that HandledFilters does not take. Fields are found
// by their names, whatever their indexes.
func (t *Table) WithFilters(ctx *sql.Context, filters []sql.Expression) sql.Table {
	filtered := *t
	filtered.filters = t.HandledFilters(ctx, filters)
	filtered.pruneBy = filtered.filters
	return &filtered
}

// onlyCompares reports whether a filter is made of nothing but comparisons, logic, literals and fields that pass a
// test.
func onlyCompares(e sql.Expression, isOwn func(*expression.GetField) bool) bool {
	switch e := e.(type) {
	case *expression.GetField:
		return isOwn(e)
	case *expression.Literal:
		return true
	case *expression.And, *expression.Or, *expression.Not, *expression.IsNull, *expression.Between, *expression.InTuple,
		expression.Tuple, *expression.Equals, *expression.LessThan, *expression.LessThanOrEqual,
		*expression.GreaterThan, *expression.GreaterThanOrEqual:
		return !slices.ContainsFunc(e.Children(), func(child sql.Expression) bool {
			return !onlyCompares(child, isOwn)
		})
	}
	return false
}

// RowCount implements sql.StatisticsTable. The count is that of the latest commit, and so not exact for a snapshot.
func (t *Table) RowCount(*sql.Context) (_ uint64, exact bool, _ error) {
	return uint64(t.provider.store().RowCount(t.definition.Stored)), false, nil
}

// DataLength implements sql.StatisticsTable. It returns the bytes that the encoded partitions take.
func (t *Table) DataLength(ctx *sql.Context) (bytes uint64, _ error) {
	snapshot, err := t.provider.snapshotFor(ctx)
	if err != nil {
		return 0, withNumber(err)
	}
	defer snapshot.release()
	all, err := snapshot.source.Partitions(t.definition.Stored)
	for _, p := range all {
		bytes += uint64(p.Bytes)
	}
	return bytes, withNumber(err)
}
