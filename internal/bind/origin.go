package bind

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// baseTable is one use of a stored table, through which columns of views and derived tables can be traced back.
type baseTable struct {
	scan    *plan.Scan
	columns []*expr.Expr
	copies  map[*expr.Expr]int // further columns that hold one of those
	ids     *expr.Expr         // once something needs them
	joined  bool
}

// position returns which of t's columns e is, or -1.
func (t *baseTable) position(e *expr.Expr) int {
	if i, ok := t.copies[e]; ok {
		return i
	}
	return slices.Index(t.columns, e)
}

// origin returns the table of which e is a column, or nil.
func (b *binder) origin(e *expr.Expr) *baseTable {
	if i := slices.IndexFunc(b.baseTables, func(t *baseTable) bool { return t.position(e) >= 0 }); i >= 0 {
		return b.baseTables[i]
	}
	return nil
}

func (b *binder) recordCopy(duplicate, of *expr.Expr) {
	if t := b.origin(of); t != nil {
		if t.copies == nil {
			t.copies = map[*expr.Expr]int{}
		}
		t.copies[duplicate] = t.position(of)
	}
}

// forgetTables ends the tracing of all but the first n tables, as the rows that have come from them are no longer
// theirs.
func (b *binder) forgetTables(n int) { b.baseTables = b.baseTables[:n] }

func (b *binder) rowIDColumn(t *baseTable) *expr.Expr {
	if t.ids == nil {
		t.ids = b.q.NewColumn("row id", types.BigInt)
		t.scan.Cols = append(t.scan.Cols, t.ids)
		t.scan.Positions = append(t.scan.Positions, plan.RowID)
	}
	return t.ids
}

// derivedQuery binds the query of a view or derived table, with the row ids of its tables if they are wanted.
func (b *binder) derivedQuery(s ast.SelectStatement, outer *scope, rowIDs bool) relation {
	if rowIDs {
		defer func(top *ast.Select) { b.rowIDSource = top }(b.rowIDSource)
		b.rowIDSource, _ = unwrap(s).(*ast.Select)
	}
	return b.query(s, outer)
}

// withRowsOf gives a view or derived table the row ids of its query. Of several tables, each is called view.table.
func (r relation) withRowsOf(query relation) relation {
	r.rowIDs = slices.Clone(query.rowIDs)
	for i := range r.rowIDs {
		ids := &r.rowIDs[i]
		if len(r.rowIDs) == 1 {
			ids.Alias = r.tables[0].table
		} else {
			ids.Alias = r.tables[0].table + "." + ids.Alias
		}
	}
	return r
}
