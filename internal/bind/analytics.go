package bind

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// havingAndQualify returns the conditions of both clauses. Either may be nil.
func havingAndQualify(s *ast.Select) (having, qualify ast.Expr) {
	if s.Having == nil {
		return nil, nil
	}
	if both, ok := s.Having.Expr.(*dialect.QualifyExpr); ok {
		return both.Having, both.Condition
	}
	return s.Having.Expr, nil
}

func (b *binder) qualify(e ast.Expr, s *scope) {
	s.block.qualify = b.condition(e, s)
	if len(s.block.windows) == 0 {
		fail(sqlerr.ErrSyntax, "You have an error in your SQL syntax: QUALIFY needs a window function")
	}
}

func groupsByAll(list ast.GroupBy) bool {
	if len(list) != 1 {
		return false
	}
	_, ok := list[0].(*dialect.AllKeysExpr)
	return ok
}

// groupByAll groups by the items of the select list that have no aggregate or window function.
func (b *binder) groupByAll(block *queryBlock) {
	calls := expr.SetOf(block.callColumns()...)
	for i, item := range block.items {
		if !calls.Touches(item.e.Substitute(plan.Definitions(block.shared.Cols, block.shared.Values))) {
			block.agg.AddKey(b.q, b.itemValue(block, i))
		}
	}
}

// addOrderKey adds an item of ORDER BY. Where it wants NULL to be the greatest value, a key before it says which are.
func (b *binder) addOrderKey(order *plan.Order, key *expr.Expr, item *ast.Order, s *scope) {
	descending, nulls := dialect.DirectionOf(item)
	isGreatest := nulls == dialect.NullsLast && !descending || nulls == dialect.NullsFirst && descending
	if isGreatest {
		key = b.shared(s.block, "", key)
		order.Add(expr.NewIsNull(key), descending)
	}
	order.Add(key, descending)
}

// yieldsToRoutine reports whether a call of a name that Firn has added means a stored function or a user's.
func (b *binder) yieldsToRoutine(e *ast.FuncExpr) bool {
	isPlain := e.Over == nil && !dialect.IsWithinGroup(e)
	return !e.Qualifier.IsEmpty() || isPlain && b.HasFunction != nil && b.HasFunction(e.Name.Lowered())
}

// callOf binds the arguments of an aggregate or window function.
func (b *binder) callOf(f function.Entry, e *ast.FuncExpr, s *scope) plan.Call {
	if !f.Added {
		return plan.Call{Func: f.Func, Args: b.arguments(f.Func, e.Exprs, s), Distinct: e.Distinct}
	}
	list, call := arguments(e.Exprs), plan.Call{Func: f.Func}
	checkCount(f, len(list))
	within, isWithin := list[len(list)-1].(*dialect.WithinGroupExpr)
	if isWithin != (f.Func.IsPercentile() && f.Name != "median") || e.Distinct && f.Func != plan.ApproxCountDistinct {
		failSyntax(e.Name.String())
	}
	if isWithin {
		list[len(list)-1] = within.Value
	}
	for _, arg := range b.scalars(list, s) {
		call.Args = append(call.Args, rowByRow(arg))
	}
	switch {
	case f.Name == "count_if":
		call.Args[0] = check(expr.NewCase(call.Args[0], expr.True, expr.Null))
	case f.Name == "median":
		call.Order.Add(call.Args[0], false)
		call.Args[0] = expr.NewConst(types.IntValue(5), types.DecimalOf(1, 1))
	case isWithin:
		call.Order.Add(call.Args[1], within.Descending)
		call.Args = call.Args[:1]
	}
	return call
}

// typeAddedCall is typeCall for the aggregates that MySQL lacks.
func (b *binder) typeAddedCall(c *plan.Call) types.Type {
	switch c.Func {
	case plan.ApproxCountDistinct:
		return types.BigInt
	case plan.MaxBy, plan.MinBy:
		if c.Args[1].Type.IsLabelled() { // as for MAX
			c.Args[1] = expr.AsString(c.Args[1])
		}
		return c.Args[0].Type.Plain()
	case plan.Corr:
		c.Args[0], c.Args[1] = expr.AsDouble(c.Args[0]), expr.AsDouble(c.Args[1])
		return types.Double
	case plan.ApproxPercentile:
		c.Args[0], c.Args[1] = expr.AsDouble(c.Args[0]), expr.AsDouble(b.fraction(c.Func, c.Args[1]))
		return types.Double
	}
	c.Args[0] = b.fraction(c.Func, c.Args[0])
	key := c.Order.Keys[0]
	if c.Func == plan.PercentileDisc {
		return key.Type.Plain()
	}
	if key.Type.IsTemporal() {
		unsupported("MEDIAN or PERCENTILE_CONT of dates or times; PERCENTILE_DISC takes them")
	}
	key = expr.AsNumber(key)
	c.Order.Keys[0] = key
	if key.Type.Class() == types.Float {
		return types.Double
	}
	const moreDecimals = 3
	whole, fraction := key.Type.Digits()
	return types.DecimalOf(whole+fraction+moreDecimals, fraction+moreDecimals)
}

func (b *binder) fraction(f plan.Func, e *expr.Expr) *expr.Expr {
	if !e.Invariant() {
		fail(sqlerr.ErrWrongArguments, "Incorrect arguments to %s: the percentile must be a constant",
			plan.FuncNames[f])
	}
	return function.NewFraction(plan.FuncNames[f], b.asDouble(e))
}

// withUnitQuoted returns the arguments of DATE_TRUNC, whose unit may be a bare word.
func withUnitQuoted(list ast.Exprs) ast.Exprs {
	if len(list) == 0 {
		return list
	}
	if word, ok := list[0].(*ast.ColName); ok && word.Qualifier.IsEmpty() {
		return slices.Concat(ast.Exprs{ast.NewStrVal([]byte(word.Name.String()))}, list[1:])
	}
	return list
}
