package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// selection is a SELECT being bound. Its clauses are first bound over the columns of FROM, with a column standing for
// each aggregate and window function. Then its operators are stacked, and grouping rewrites what lies above it.
type selection struct {
	written ast.SelectExprs
	items   []field
	agg     *plan.Aggregate
	windows []*plan.Window
	named   ast.Window
	level   *expr.Expr   // WITH ROLLUP: how many of the keys a row is grouped by
	excused expr.Set     // columns that stand in ANY_VALUE()
	pinned  plan.Project // items that other clauses use, and that are computed once, just before the first that does
}

// item returns the value of an item of the select list, for another clause.
func (b *binder) item(sel *selection, i int) *expr.Expr {
	item := &sel.items[i]
	if item.e.Volatile() || item.e.HasOp(expr.Subquery) && !item.e.Invariant() {
		column := b.q.ColumnFor(item.name, item.e)
		sel.pinned.Cols = append(sel.pinned.Cols, column)
		sel.pinned.Values = append(sel.pinned.Values, item.e)
		item.e = column
	}
	return item.e
}

// provide computes the pinned items that list needs.
func (sel *selection) provide(n plan.Node, list ...*expr.Expr) plan.Node {
	for i := 0; i < len(sel.pinned.Cols); i++ {
		column, value := sel.pinned.Cols[i], sel.pinned.Values[i]
		if expr.SetOf(list...).Has(column) {
			sel.pinned.Cols, sel.pinned.Values = slices.Delete(sel.pinned.Cols, i, i+1),
				slices.Delete(sel.pinned.Values, i, i+1)
			n = &plan.Project{Input: sel.provide(n, value), Cols: []*expr.Expr{column}, Values: []*expr.Expr{value}}
			i = -1
		}
	}
	return n
}

func valuesAt(places []**expr.Expr) []*expr.Expr {
	values := make([]*expr.Expr, len(places))
	for i, place := range places {
		values[i] = *place
	}
	return values
}

func (b *binder) selection(s *ast.Select, outer *scope) relation {
	tables := len(b.stored)
	from := b.from(s.From, source{outer: outer, rowIDs: s == b.top})
	sel := &selection{written: s.SelectExprs, agg: &plan.Aggregate{}, named: s.Window}
	in := func(c clause) *scope {
		at := b.newScope(outer, from.fields, c)
		at.serial = from.serial
		if c != whereClause {
			at.sel = sel
		}
		return at
	}
	var where []*expr.Expr
	if s.Where != nil {
		where = b.condition(s.Where.Expr, in(whereClause))
	}
	node := plan.Where(from.node, where...)
	keys := b.groupingKeys(s.GroupBy, sel)
	b.selectList(s.SelectExprs, in(fieldList), len(from.tables))
	state := b.fuseStateful(sel)
	b.groupBy(keys, in(groupClause))
	var having []*expr.Expr
	if s.Having != nil {
		having = b.condition(s.Having.Expr, in(havingClause))
	}
	aggregated := len(s.GroupBy)+len(sel.agg.Calls) > 0
	if readsUnnamedTable(s) {
		checkGlobalOrder(s.OrderBy, outer)
	}
	order := b.orderBy(s.OrderBy, in(orderClause))
	if !aggregated && len(sel.agg.Calls) > 0 {
		fail(sqlerr.ErrAggregateOrderNonAggQuery,
			"Expression of ORDER BY contains aggregate function and applies to the result of a non-aggregated query")
	}
	r := relation{fields: sel.items}
	results := r.columns()
	if aggregated {
		node = b.group(sel, node, results, having, &order, from.fields)
		r.fields = groupedFields(r.fields, sel)
	} else {
		r.rowIDs = from.rowIDs
	}
	if len(order.Keys) == 0 && !aggregated && !s.QueryOpts.Distinct && len(from.tables) == 1 {
		order = byRelevance(where)
	}
	node = plan.Where(sel.provide(node, having...), having...)
	for _, w := range sel.windows {
		w.Input = sel.provide(node, valuesAt(w.Exprs())...)
		node = w
	}
	node = sel.provide(node, order.Keys...)
	if s.QueryOpts.Distinct {
		node = b.selectDistinct(sel.provide(node, results...), results, order.Keys)
		r.rowIDs = nil
	}
	node, results = b.sorted(node, order, results)
	r.node = sel.provide(b.limited(node, s.Limit), results...)
	if state != nil && !s.QueryOpts.Distinct { // so that the variables are set even if nothing reads the items
		r.node = plan.Where(r.node, expr.NewNot(expr.NewIsNull(state)))
	}
	if s.Limit != nil || s.Having != nil || len(sel.windows) > 0 {
		b.forgetTables(tables)
		if len(b.views) > 0 {
			r.rowIDs = nil
		}
	}
	return b.computed(r, results)
}

func readsUnnamedTable(s *ast.Select) bool {
	if len(s.From) != 1 {
		return false
	}
	_, ok := s.From[0].(*dialect.UnnamedTable)
	return ok
}

func (b *binder) selectList(list ast.SelectExprs, s *scope, tables int) {
	for _, item := range list {
		switch item := item.(type) {
		case *ast.StarExpr:
			b.star(item, s, tables)
		case *ast.AliasedExpr:
			f := field{name: item.As.String(), aliased: !item.As.IsEmpty(), e: b.scalar(item.Expr, s)}
			if c, ok := unparen(item.Expr).(*ast.ColName); ok {
				name := c.Name.String()
				if i := slices.IndexFunc(s.fields, func(of field) bool { return of.e == f.e }); i >= 0 {
					source := s.fields[i]
					f.table, f.computed = source.table, source.computed
					if source.keepsCase && strings.EqualFold(name, source.name) {
						name = source.name
					}
				}
				f.name = cmp.Or(f.name, name)
			} else {
				_, isVariable := unparen(item.Expr).(*dialect.VariableExpr)
				f.computed = !isVariable && !picksValue(item.Expr)
				f.name = cmp.Or(f.name, item.InputExpression)
				if f.name == "" {
					f.name = literalName(item.Expr)
				}
			}
			f.notNull, f.truth = neverNull(f.e, s), f.e.IsTruth()
			s.sel.items = append(s.sel.items, f)
		default:
			unsupported(ast.String(item))
		}
	}
}

// picksValue reports whether e is an aggregate that gives one of a column's values.
func picksValue(e ast.Expr) bool {
	f, ok := unparen(e).(*ast.FuncExpr)
	if !ok || len(f.Exprs) != 1 || !f.Name.EqualString("min") && !f.Name.EqualString("max") {
		return false
	}
	_, ok = unparen(argument(f.Exprs[0])).(*ast.ColName)
	return ok
}

func literalName(e ast.Expr) string {
	v, ok := e.(*ast.SQLVal)
	if ok && v.Type == ast.StrVal {
		return string(v.Val)
	}
	if ok && v.Type == ast.ValArg {
		return "?"
	}
	return ast.String(e)
}

func (b *binder) star(star *ast.StarExpr, s *scope, tables int) {
	database := star.TableName.DbQualifier.String()
	table := star.TableName.Name.String()
	before := len(s.sel.items)
	var names []string
	for _, f := range s.fields {
		if !f.invisible && (table == "" && !f.qualified || table != "" && f.belongsTo(database, table)) {
			s.sel.items = append(s.sel.items, field{
				table: f.table, name: f.name, e: f.e, notNull: f.notNull, computed: f.computed,
			})
			if b.Star != nil {
				names = append(names, s.spell(f))
			}
		}
	}
	if b.Star != nil {
		b.Star(star, strings.Join(names, ", "))
	}
	if table != "" && len(s.sel.items) == before {
		fail(sqlerr.ErrBadTable, "Unknown table '%s'", table)
	} else if tables == 0 || len(s.sel.items) == before {
		fail(sqlerr.ErrNoTablesUsed, "No tables used")
	}
}

// neverNull reports whether a result column can be declared NOT NULL.
func neverNull(e *expr.Expr, s *scope) bool {
	nullable := func(arg *expr.Expr) bool { return !neverNull(arg, s) }
	switch e.Op {
	case expr.Const:
		return !e.Value.IsNull()
	case expr.Column:
		return slices.ContainsFunc(s.fields, func(f field) bool { return f.e == e && f.notNull }) ||
			slices.ContainsFunc(s.sel.agg.Calls, func(c plan.Call) bool { return c.Col == e && c.Func == plan.Count })
	case expr.IsNull:
		return true
	case expr.Subquery:
		sub, ok := e.Query.(*plan.Subquery)
		return ok && sub.Test == expr.True // EXISTS
	case expr.Coalesce:
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return neverNull(arg, s) })
	case expr.And, expr.Or, expr.Not, expr.Compare, expr.In:
		return !slices.ContainsFunc(e.Args, nullable)
	case expr.Call:
		return (e.Fn.Name == "+" || e.Fn.Name == "-" || e.Fn.Name == "*") && !slices.ContainsFunc(e.Args, nullable)
	}
	return false
}

// position binds an item of GROUP BY or ORDER BY that is a number, and returns nil for any other.
func (b *binder) position(e ast.Expr, s *scope) *expr.Expr {
	v, ok := e.(*ast.SQLVal)
	if !ok || v.Type != ast.IntVal || v.Val[0] == '-' {
		return nil
	}
	n, err := strconv.Atoi(string(v.Val))
	if err != nil || n < 1 || n > len(s.sel.items) {
		fail(sqlerr.ErrUnknownColumn, "Unknown column '%s' in '%s'", v.Val, s.clause)
	}
	return b.item(s.sel, n-1)
}

func unparen(e ast.Expr) ast.Expr { return dialect.Unparen(e) }

func (b *binder) orderBy(list ast.OrderBy, s *scope) (order plan.Order) {
	for _, item := range list {
		e := unparen(item.Expr)
		key := b.position(e, s)
		if c, ok := e.(*ast.ColName); ok && c.Qualifier.IsEmpty() {
			key = b.alias(s, c.Name.String())
		}
		if key == nil {
			key = b.scalar(e, s)
		}
		if key.Op != expr.Const && key.Op != expr.Param {
			order.Add(key, item.Direction == ast.DescScr)
		}
	}
	return order
}

// sorted orders n. The results that are sort keys come back as the keys' columns.
func (b *binder) sorted(n plan.Node, order plan.Order, results []*expr.Expr) (plan.Node, []*expr.Expr) {
	if len(order.Keys) == 0 {
		return n, results
	}
	n, keys := b.q.Compute(n, order.Keys)
	for i, result := range results {
		if k := expr.Index(order.Keys, result); k >= 0 {
			results[i] = keys[k]
		}
	}
	return &plan.Sort{Input: n, Order: plan.Order{Keys: keys, Descending: order.Descending}}, results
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

func (b *binder) limit(l *ast.Limit) (count, offset *expr.Expr) {
	if l == nil {
		return nil, nil
	}
	s := b.newScope(nil, nil, fieldList)
	if l.Offset != nil {
		offset = b.scalar(l.Offset, s)
	}
	if l.Rowcount == nil {
		return expr.NewConst(types.UintValue(1<<64-1), types.BigUint), offset
	}
	return b.scalar(l.Rowcount, s), offset
}

func (b *binder) limited(n plan.Node, l *ast.Limit) plan.Node {
	if count, offset := b.limit(l); count != nil {
		return &plan.Limit{Input: n, Count: count, Offset: offset}
	}
	return n
}
