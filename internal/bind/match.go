package bind

import (
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
)

// match binds MATCH (columns) AGAINST (search).
func (b *binder) match(columns []*expr.Expr, search *expr.Expr, mode dialect.SearchMode) *expr.Expr {
	if !search.Invariant() || search.HasOp(expr.Outer) {
		fail(sqlerr.ErrWrongArguments, "Incorrect arguments to AGAINST: the search must be the same for all rows")
	}
	table := b.origin(columns[0])
	var positions []int
	for _, column := range columns {
		if column.Op != expr.Column || b.origin(column) != table {
			fail(sqlerr.ErrWrongArguments, "Incorrect arguments to MATCH: it takes columns of one table")
		}
		if table == nil || b.Match == nil {
			fail(sqlerr.ErrTableCannotHandleFT,
				"The used table type doesn't support FULLTEXT indexes: put MATCH in the query that reads the table")
		}
		positions = append(positions, table.position(column))
	}
	return check(b.Match(table.scan.Table, positions, mode, b.rowIDColumn(table), expr.AsString(search)))
}

// byRelevance returns the order that InnoDB gives unasked to the rows that a MATCH has chosen: the best first.
func byRelevance(where []*expr.Expr) (order plan.Order) {
	for _, cond := range where {
		if cond.Op != expr.Compare || cond.Cmp&expr.Greater == 0 || !cond.Args[1].Invariant() {
			continue
		}
		if e := cond.Args[0]; e.Op == expr.Call && strings.HasPrefix(e.Fn.Name, "match ") {
			order.Add(e, true)
			order.Add(e.Args[0], false)
			break
		}
	}
	return order
}
