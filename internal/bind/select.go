package bind

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
)

// queryBlock is a SELECT being bound. Its clauses are first bound over the columns of FROM, with a column standing for
// each aggregate and window function. Then its operators are stacked, and grouping rewrites what lies above it.
type queryBlock struct {
	selectList   ast.SelectExprs
	items        []field
	agg          *plan.Aggregate
	windows      []*plan.Window
	namedWindows ast.Window
	qualify      []*expr.Expr
	rollupLevel  *expr.Expr   // WITH ROLLUP: how many of the keys a row is grouped by
	inAnyValue   expr.Set     // columns that stand in ANY_VALUE()
	shared       plan.Project // items that other clauses use too: each is computed once, before its first use
}

// itemValue returns the value of an item of the select list, for another clause.
func (b *binder) itemValue(block *queryBlock, i int) *expr.Expr {
	item := &block.items[i]
	item.e = b.shared(block, item.name, item.e)
	return item.e
}

// shared returns e for use in several places. What is dear, or may differ each time, is computed once.
func (b *binder) shared(block *queryBlock, name string, e *expr.Expr) *expr.Expr {
	if block == nil || !e.Volatile() && (!e.HasOp(expr.Subquery) || e.Invariant()) {
		return e
	}
	column := b.q.ColumnFor(name, e)
	block.shared.Cols = append(block.shared.Cols, column)
	block.shared.Values = append(block.shared.Values, e)
	return column
}

// projectShared computes the shared items that list needs.
func (block *queryBlock) projectShared(n plan.Node, list ...*expr.Expr) plan.Node {
	for i := 0; i < len(block.shared.Cols); i++ {
		column, value := block.shared.Cols[i], block.shared.Values[i]
		if expr.SetOf(list...).Has(column) {
			block.shared.Cols = slices.Delete(block.shared.Cols, i, i+1)
			block.shared.Values = slices.Delete(block.shared.Values, i, i+1)
			input := block.projectShared(n, value)
			n = &plan.Project{Input: input, Cols: []*expr.Expr{column}, Values: []*expr.Expr{value}}
			i = -1 // the call above may have taken others
		}
	}
	return n
}

func valuesAt(slots []**expr.Expr) []*expr.Expr {
	values := make([]*expr.Expr, len(slots))
	for i, slot := range slots {
		values[i] = *slot
	}
	return values
}

func (b *binder) queryBlock(s *ast.Select, outer *scope) relation {
	tables := len(b.baseTables)
	lock := dialect.LockOf(b.clauseOf(s))
	givesRowIDs := s == b.rowIDSource
	locksAhead := b.locksAhead(s, lock)
	from := b.from(s.From, fromContext{outer: outer, rowIDs: givesRowIDs || locksAhead, lock: lock})
	if lock != nil {
		checkLockedNames(lock, from)
	}
	block := &queryBlock{selectList: s.SelectExprs, agg: &plan.Aggregate{}, namedWindows: s.Window}
	in := func(c clause) *scope {
		at := b.newScope(outer, from.fields, c)
		at.rowNumber = from.rowNumber
		if c != whereClause {
			at.block = block
		}
		return at
	}
	var where []*expr.Expr
	if s.Where != nil {
		where = b.condition(s.Where.Expr, in(whereClause))
	}
	keys := b.groupingKeys(s.GroupBy, block)
	b.selectList(s.SelectExprs, in(fieldList), len(from.tables))
	state := b.fuseStateful(block)
	b.groupBy(keys, in(groupClause))
	var having []*expr.Expr
	writtenHaving, writtenQualify := havingAndQualify(s)
	if writtenHaving != nil {
		having = b.condition(writtenHaving, in(havingClause))
	}
	if writtenQualify != nil {
		b.qualify(writtenQualify, in(qualifyClause))
	}
	aggregated := len(block.agg.Keys)+len(block.agg.Calls) > 0
	if readsUnnamedTable(s) {
		checkGlobalOrder(s.OrderBy, outer)
	}
	order := b.orderBy(s.OrderBy, in(orderClause))
	if !aggregated && len(block.agg.Calls) > 0 {
		fail(sqlerr.ErrAggregateOrderNonAggQuery,
			"Expression of ORDER BY contains aggregate function and applies to the result of a non-aggregated query")
	}
	keepsRows := !aggregated && !s.QueryOpts.Distinct && s.Having == nil && len(block.windows) == 0
	if locksAhead {
		where = b.lockAhead(s, from, where, keepsRows)
	}
	node := plan.Where(from.node, where...)
	r := relation{fields: block.items}
	results := r.columns()
	if aggregated {
		node = b.group(block, node, results, having, &order, from.fields)
		r.fields = groupedFields(r.fields, block)
	} else if givesRowIDs {
		r.rowIDs = from.rowIDs
	}
	keepsTableRows := !aggregated && !s.QueryOpts.Distinct && len(from.tables) == 1
	if len(order.Keys) == 0 && keepsTableRows {
		order = byRelevance(where)
	}
	r.mergeable = keepsRows && s.Limit == nil
	if b.blocks != nil {
		b.blocks[s] = blockInfo{from, keepsRows}
	}
	node = plan.Where(block.projectShared(node, having...), having...)
	for _, w := range block.windows {
		w.Input = block.projectShared(node, valuesAt(w.Exprs())...)
		node = w
	}
	node = plan.Where(block.projectShared(node, block.qualify...), block.qualify...)
	node = block.projectShared(node, order.Keys...)
	if s.QueryOpts.Distinct {
		node = b.selectDistinct(block.projectShared(node, results...), results, order.Keys)
		r.rowIDs = nil
	}
	node, results = b.sort(node, order, results)
	r.node = block.projectShared(b.applyLimit(node, s.Limit), results...)
	if state != nil && !s.QueryOpts.Distinct { // so that the variables are set even if nothing reads the items
		r.node = plan.Where(r.node, expr.NewNot(expr.NewIsNull(state)))
	}
	if s.Limit != nil || s.Having != nil || len(block.windows) > 0 {
		b.forgetTables(tables)
		if len(b.views) > 0 {
			r.rowIDs = nil
		}
	}
	return b.project(r, results)
}

func readsUnnamedTable(s *ast.Select) bool {
	if len(s.From) != 1 {
		return false
	}
	_, ok := s.From[0].(*dialect.UnnamedTable)
	return ok
}

// selectDistinct groups by the results, and rewrites them and the sort keys in place.
func (b *binder) selectDistinct(n plan.Node, results, keys []*expr.Expr) plan.Node {
	agg := &plan.Aggregate{Input: n}
	for i, result := range results {
		results[i] = agg.AddKey(b.q, result)
	}
	for i, key := range keys {
		keys[i] = b.regroup(key, agg, func(*expr.Expr) bool { return true })
		if b.FullGroupBy && len(agg.Calls) > 0 {
			fail(sqlerr.ErrFieldInOrderNotSelect,
				"Expression #%d of ORDER BY clause is not in SELECT list, references column '%s' which is not in "+
					"SELECT list; this is incompatible with DISTINCT", i+1, agg.Calls[0].Args[0].Name)
		}
	}
	return agg
}
