package backend

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
)

// go-mysql-server's analyzer no longer hands filters to a sql.FilteredTable. It does offer them to a table that
// searches its own indexes, so a table takes them as a lookup in an index that stands for its zone maps.

// LookupForExpressions implements sql.IndexSearchableTable. The engine still applies the filters to the rows.
//
// It declines under a join. The planner takes any such lookup to give one row, and would choose a nested loop that
// scans the table again and again. There, an engine prunes only if it has rules.Install.
func (t *Table) LookupForExpressions(
	ctx *sql.Context, filters ...sql.Expression,
) (_ sql.IndexLookup, _ *sql.FuncDepSet, _ sql.Expression, ok bool, _ error) {
	pruned := t.prunedBy(ctx, filters)
	if len(pruned.pruneBy) == len(t.pruneBy) || t.joined.Load() {
		return sql.IndexLookup{}, nil, nil, false, nil
	}
	return sql.IndexLookup{Index: zoneMapIndex{pruned}, Ranges: sql.MySQLRangeCollection{}}, nil, nil, true, nil
}

// WithPruning returns the table without the partitions that the filters of a query exclude. Unlike WithFilters, it
// leaves the rows of the others as they are. It is for the analyzer.
func (t *Table) WithPruning(ctx *sql.Context, filters []sql.Expression) sql.Table {
	return t.prunedBy(ctx, filters)
}

func (t *Table) prunedBy(ctx *sql.Context, filters []sql.Expression) *Table {
	pruned := *t
	isOwn := func(field *expression.GetField) bool { return t.columns().owns(ctx, field) }
	for _, filter := range filters {
		if onlyCompares(filter, isOwn) {
			pruned.pruneBy = append(slices.Clip(pruned.pruneBy), filter)
		}
	}
	return &pruned
}

// GetIndexes implements sql.IndexAddressable. It lists none: only Firn's executor reads a table's indexes.
func (t *Table) GetIndexes(*sql.Context) ([]sql.Index, error) {
	t.joined.Store(true) // given SkipIndexCosting, only the join planner asks before LookupForExpressions
	return nil, nil
}

// SkipIndexCosting implements sql.IndexSearchable.
func (t *Table) SkipIndexCosting() bool { return true }

// PreciseMatch implements sql.IndexAddressable.
func (t *Table) PreciseMatch() bool { return false }

// IndexedAccess implements sql.IndexAddressable, for a lookup from LookupForExpressions.
func (t *Table) IndexedAccess(_ *sql.Context, lookup sql.IndexLookup) sql.IndexedTable {
	if index, ok := lookup.Index.(zoneMapIndex); ok {
		return prunedTable{index.table}
	}
	return prunedTable{t}
}

type prunedTable struct{ *Table }

func (t prunedTable) LookupPartitions(ctx *sql.Context, _ sql.IndexLookup) (sql.PartitionIter, error) {
	return t.Partitions(ctx)
}

// zoneMapIndex carries a pruned table through a sql.IndexLookup.
type zoneMapIndex struct{ table *Table }

func (zoneMapIndex) ID() string { return "zone_maps" }
func (z zoneMapIndex) Database() string {
	return z.table.definition.Database
}
func (z zoneMapIndex) Table() string                                               { return z.table.Name() }
func (zoneMapIndex) Expressions() []string                                         { return []string{"zone_maps"} }
func (zoneMapIndex) IsUnique() bool                                                { return false }
func (zoneMapIndex) IsSpatial() bool                                               { return false }
func (zoneMapIndex) IsFullText() bool                                              { return false }
func (zoneMapIndex) IsVector() bool                                                { return false }
func (zoneMapIndex) IsGenerated() bool                                             { return true }
func (zoneMapIndex) Comment() string                                               { return "" }
func (zoneMapIndex) IndexType() string                                             { return "ZONEMAP" }
func (zoneMapIndex) ColumnExpressionTypes(*sql.Context) []sql.ColumnExpressionType { return nil }
func (zoneMapIndex) CanSupport(*sql.Context, ...sql.Range) bool                    { return true }
func (zoneMapIndex) CanSupportOrderBy(sql.Expression) bool                         { return false }
func (zoneMapIndex) CoversColumns([]string) bool                                   { return false }
func (zoneMapIndex) PrefixLengths() []uint16                                       { return nil }
