package bind

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// groupingKeys returns the items of GROUP BY. If they have a ROLLUP, it gives block its level.
func (b *binder) groupingKeys(list ast.GroupBy, block *queryBlock) ast.GroupBy {
	if len(list) != 1 {
		return list
	}
	rollup, ok := list[0].(*dialect.RollupExpr)
	if !ok {
		return list
	}
	block.rollupLevel = b.q.NewColumn("rollup level", types.BigInt)
	return ast.GroupBy(rollup.Keys)
}

func (b *binder) groupBy(list ast.GroupBy, s *scope) {
	block := s.block
	if groupsByAll(list) {
		b.groupByAll(block)
		return
	}
	for _, item := range list {
		key := b.ordinal(item, s)
		if key == nil {
			key = b.scalar(item, s)
		}
		whole := key.Substitute(plan.Definitions(block.shared.Cols, block.shared.Values))
		if expr.SetOf(block.callColumns()...).Touches(whole) {
			fail(sqlerr.ErrWrongGroupField, "Can't group on '%s'", key.Label())
		}
		block.agg.AddKey(b.q, key)
	}
}

// callColumns returns the columns of the aggregate and window functions bound so far.
func (block *queryBlock) callColumns() (columns []*expr.Expr) {
	for _, c := range block.agg.Calls {
		columns = append(columns, c.Col)
	}
	for _, w := range block.windows {
		columns = append(columns, valuesAt(w.Makes())...)
	}
	return columns
}

// regroup returns e as computed from agg's output. An input column that is no key takes the value of the group's
// first row.
func (b *binder) regroup(e *expr.Expr, agg *plan.Aggregate, isInput func(*expr.Expr) bool) *expr.Expr {
	return e.Replace(func(x *expr.Expr) *expr.Expr {
		if x.Op == expr.Call && x.Fn == grouping {
			return b.grouping(x, agg)
		}
		if i := expr.Index(agg.Keys, x); i >= 0 && x.Op != expr.Const {
			return agg.Cols[i]
		}
		if x.Op == expr.Column && isInput(x) {
			return agg.AddCall(b.q, plan.Call{Func: plan.AnyValue, Args: []*expr.Expr{x}}, x.Type)
		}
		return nil
	})
}

// group puts the Aggregate on n, and rewrites the expressions above it in place.
func (b *binder) group(
	block *queryBlock, n plan.Node, results, having []*expr.Expr, order *plan.Order, from []field,
) plan.Node {
	agg := block.agg
	agg.Input = block.projectShared(n, valuesAt(agg.Exprs())...)
	input := plan.ColumnSet(agg.Input)
	var determined *expr.Set
	rewrite := func(part string, list []*expr.Expr) {
		for i, e := range list {
			list[i] = b.regroup(e, agg, func(column *expr.Expr) bool {
				if !input.Has(column) || !b.FullGroupBy || block.inAnyValue.Has(column) {
					return input.Has(column)
				}
				if determined == nil {
					determined = functionallyDependent(agg)
				}
				if !determined.Has(column) {
					failUngrouped(agg, i+1, part, column, from)
				}
				return true
			})
		}
	}
	if len(agg.Keys) == 0 {
		*order = plan.Order{} // there is one row
	}
	rewrite("SELECT list", results)
	rewrite("SELECT list", block.shared.Values)
	rewrite("HAVING clause", having)
	rewrite("QUALIFY clause", block.qualify)
	rewrite("ORDER BY clause", order.Keys)
	for _, w := range block.windows {
		slots := w.Exprs()
		values := valuesAt(slots)
		rewrite("SELECT list", values)
		for i, slot := range slots {
			*slot = values[i]
		}
	}
	if block.rollupLevel == nil {
		return agg
	}
	if len(order.Keys) == 0 {
		for i, key := range agg.Cols {
			order.Add(rolledUp(block.rollupLevel, i), false)
			order.Add(key, false)
		}
	}
	return b.rollup(agg, block.rollupLevel)
}

func failUngrouped(agg *plan.Aggregate, number int, part string, column *expr.Expr, from []field) {
	name := name{column: column.Name}
	if i := slices.IndexFunc(from, func(f field) bool { return f.e == column && f.table != "" }); i >= 0 {
		name.database = from[i].database
		name.table = from[i].table
		name.column = from[i].name
	}
	const mode = "this is incompatible with sql_mode=only_full_group_by"
	if len(agg.Keys) == 0 {
		fail(sqlerr.ErrAggregateWithoutGroupBy,
			"In aggregated query without GROUP BY, expression #%d of %s contains nonaggregated column '%s'; %s", number,
			part, name, mode)
	}
	fail(sqlerr.ErrWrongFieldWithGroup,
		"Expression #%d of %s is not in GROUP BY clause and contains nonaggregated column '%s' which is not "+
			"functionally dependent on columns in GROUP BY clause; %s", number, part, name, mode)
}

// groupedFields returns the select list's fields, as grouping leaves them.
func groupedFields(items []field, block *queryBlock) []field {
	if len(block.agg.Keys) > 0 && block.rollupLevel == nil {
		return items
	}
	items = slices.Clone(items)
	counts := expr.SetOf(block.callColumns()...)
	for i, item := range items {
		items[i].notNull = item.notNull && counts.Covers(item.e)
	}
	return items
}

// grouping marks GROUPING(keys…) until the keys are known. Its first argument is the level.
var grouping = &expr.Function{Name: "grouping", Volatility: expr.Volatile}

func rolledUp(level *expr.Expr, key int) *expr.Expr {
	return expr.Compared(expr.LessOrEqual, level, expr.NewInt(int64(key)))
}

func (b *binder) grouping(call *expr.Expr, agg *plan.Aggregate) *expr.Expr {
	bits := expr.NewInt(0)
	for n, arg := range call.Args[1:] {
		i := expr.Index(agg.Keys, arg)
		if i < 0 {
			fail(sqlerr.ErrFieldInGroupingNotGroupBy, "Argument #%d of GROUPING function is not in GROUP BY", n+1)
		}
		bits = expr.NewArithmetic("+", expr.NewArithmetic("*", bits, expr.NewInt(2)), rolledUp(call.Args[0], i))
	}
	return bits
}

// rollup returns the union of agg by each of its keys' prefixes, over one shared input.
func (b *binder) rollup(agg *plan.Aggregate, level *expr.Expr) plan.Node {
	union := &plan.Union{Cols: append(valuesAt(agg.Makes()), level)}
	input := agg.Input
	if !plan.HasExpr(input, func(e *expr.Expr) bool { return e.HasOp(expr.Outer) }) {
		columns := expr.AppendColumns(nil, valuesAt(agg.Exprs())...)
		ref := b.newReference(b.newCTE("rollup", input, columns), columns)
		for _, slot := range agg.Exprs() {
			*slot = (*slot).Substitute(plan.Definitions(columns, ref.Cols))
		}
		agg.Input = ref
	}
	for keys := len(agg.Keys); keys >= 0; keys-- {
		arm := b.q.Clone(agg, map[expr.ID]*expr.Expr{}).(*plan.Aggregate)
		values := append(valuesAt(arm.Makes()), expr.NewInt(int64(keys)))
		for i := keys; i < len(agg.Keys); i++ {
			values[i] = expr.As(expr.Null, values[i].Type)
		}
		arm.Keys, arm.Cols = arm.Keys[:keys], arm.Cols[:keys]
		union.Arms = append(union.Arms, arm)
		union.Values = append(union.Values, values)
	}
	return union
}
