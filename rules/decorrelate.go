package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// decorrelate turns subqueries that would run for each row into joins.
//
//	Filter EXISTS (Filter b.k = a.k ← b) ← a   →   Join semi ON b.k = a.k (a, b)
//	Projection (COUNT(*) ← Filter b.k = a.k ← b)
//	→   Projection COALESCE(n, 0) ← Join left outer (a, n: COUNT(*) GROUP BY b.k)
//
// Volatile subqueries stay, and so do those that lift cannot free of the outer row: the executor runs them once for
// each different set of arguments.
func (o *optimizer) decorrelate() { o.joinSubqueries(subqueryJoiner{optimizer: o}) }

// joinSubqueries gives each operator that has subqueries to a copy of a joiner.
func (o *optimizer) joinSubqueries(joiner subqueryJoiner) {
	trees, subqueries := o.q.Trees()
	if len(subqueries) == 0 {
		return
	}
	for _, t := range trees {
		plan.Walk(&t.Root, func(ref *plan.Node) {
			a := joiner
			switch n := (*ref).(type) {
			case *plan.Lateral:
				if a.nearest {
					*ref = a.joinNearestLateral(n)
				} else {
					*ref = o.joinLateral(n)
				}
			case *plan.Filter:
				if slices.ContainsFunc(n.Conds, correlated) {
					*ref = inOrder(n.Input, func(input plan.Node) plan.Node {
						return a.joinConditions(input, n.Conds)
					})
				}
			case *plan.Project, *plan.Aggregate, *plan.Window:
				if refs := n.Exprs(); slices.ContainsFunc(valuesAt(refs), correlated) {
					*n.Inputs()[0] = inOrder(*n.Inputs()[0], func(input plan.Node) plan.Node {
						a.input = input
						for _, e := range refs {
							*e = a.replace(*e, false)
						}
						return a.input
					})
				}
			}
		})
	}
}

// inOrder joins something to n, and keeps the order that n has, which a join need not.
func inOrder(n plan.Node, join func(plan.Node) plan.Node) plan.Node {
	if sort, ok := n.(*plan.Sort); ok {
		sort.Input = join(sort.Input)
		return sort
	}
	for at := n; ; at = *at.Inputs()[0] {
		switch at := at.(type) {
		case *plan.Sort:
			return &plan.Sort{Input: join(n), Order: plan.Order{Keys: slices.Clone(at.Keys), Descending: at.Descending}}
		case *plan.Limit, *plan.Project, *plan.Filter:
		default:
			return join(n)
		}
	}
}

func (a *subqueryJoiner) joinConditions(input plan.Node, conds []*expr.Expr) plan.Node {
	early := func(cond *expr.Expr) bool { return !correlated(cond) && movable(cond) }
	a.input = plan.Where(input, keep(conds, early)...)
	for _, cond := range conds {
		if early(cond) {
			continue
		}
		kind, test := plan.SemiJoin, cond
		if cond.Op == expr.Not {
			kind, test = plan.AntiJoin, cond.Args[0]
		}
		var join *plan.Join
		if test.Op == expr.Subquery && len(test.Args) > 0 && plan.SubqueryOf(test).Test != nil {
			join = a.joinTest(test, kind)
		}
		if join == nil {
			cond = a.replace(cond, false)
			a.input = plan.Where(a.input, cond)
		}
	}
	return a.input
}

// subqueryJoiner joins subqueries to an operator.
type subqueryJoiner struct {
	*optimizer
	input   plan.Node
	rows    []joinedRow
	nearest bool // it joins only what inequalitySubqueries does
}

// joinedRow is the values that stand for a subquery's row.
type joinedRow struct {
	use    *expr.Expr
	values []*expr.Expr
}

// replace returns e without the subqueries that could be joined. guarded says that some rows may not reach e.
func (a *subqueryJoiner) replace(e *expr.Expr, guarded bool) *expr.Expr {
	lazy := e.Op == expr.Case || e.Op == expr.Coalesce || e.Op == expr.And || e.Op == expr.Or
	e = e.MapArgs(func(arg *expr.Expr) *expr.Expr { return a.replace(arg, guarded || lazy) })
	if e.Op != expr.Subquery || len(e.Args) == 0 {
		return e
	}
	for _, row := range a.rows {
		if row.use.Query == e.Query && slices.EqualFunc(row.use.Args, e.Args, (*expr.Expr).Equal) {
			return row.values[e.ID]
		}
	}
	sub := plan.SubqueryOf(e)
	if guarded && (slices.ContainsFunc(e.Args, mayFail) || plan.HasExpr(sub.Root, mayFail)) {
		return e
	}
	var values []*expr.Expr
	if sub.Test == nil && a.nearest {
		values, _ = a.joinNearest(sub, e.Args)
	} else if sub.Test == nil {
		values = a.joinRow(sub, e.Args)
	} else if join := a.joinTest(e, plan.MarkJoin); join != nil {
		values = []*expr.Expr{join.Mark}
	}
	if values == nil {
		return e
	}
	a.rows = append(a.rows, joinedRow{e, values})
	return values[e.ID]
}

// joinTest joins EXISTS, IN or ANY, and returns the join, or nil if it cannot.
func (a *subqueryJoiner) joinTest(use *expr.Expr, kind plan.JoinKind) *plan.Join {
	if a.nearest {
		return nil
	}
	sub := plan.SubqueryOf(use)
	b, ok := a.open(sub, use.Args, []*expr.Expr{sub.Test})
	if !ok || !b.lift(&b.root) {
		return nil
	}
	join := &plan.Join{Kind: kind, Left: a.input, Right: b.root, Conds: substituteAll(b.conds, b.args)}
	test := b.values[0].Substitute(b.args)
	if kind == plan.SemiJoin || isTwoValued(test, join) {
		join.Conds = expr.Conjuncts(join.Conds, test)
	} else {
		join.Test = test
	}
	if kind == plan.MarkJoin {
		join.Mark = a.q.NewColumn("matched", types.Bool)
	}
	a.input = join
	return join
}

func isTwoValued(test *expr.Expr, join *plan.Join) bool {
	return !slices.ContainsFunc(expr.Conjuncts(nil, test), func(cond *expr.Expr) bool {
		return cond.Op != expr.Compare || slices.ContainsFunc(cond.Args, func(e *expr.Expr) bool {
			return !neverNull(join.Left, e) && !neverNull(join.Right, e)
		})
	})
}

// joinRow joins a subquery that is to give one row, and returns that row's values, or nil if it cannot.
func (a *subqueryJoiner) joinRow(sub *plan.Subquery, args []*expr.Expr) []*expr.Expr {
	b, ok := a.open(sub, args, sub.Results)
	if !ok {
		return nil
	}
	agg, ok := b.root.(*plan.Aggregate)
	if !ok || len(agg.Keys) > 0 {
		agg = b.onlyRow()
	}
	if !b.liftAggregate(agg) {
		return nil
	}
	for _, call := range agg.Calls {
		b.args[call.Col.ID] = orOverNothing(call, call.Col)
	}
	a.input = &plan.Join{Kind: plan.LeftJoin, Left: a.input, Right: agg, Conds: substituteAll(b.conds, b.args)}
	return substituteAll(b.values, b.args)
}

// orOverNothing returns a call's result from a column that is NULL where there were no rows. COUNT and its like have a
// value then.
func orOverNothing(call plan.Call, column *expr.Expr) *expr.Expr {
	if v := call.OverNothing(); !v.IsNull() {
		args := []*expr.Expr{column, expr.NewConst(v, column.Type)}
		return &expr.Expr{Op: expr.Coalesce, Type: column.Type, Args: args}
	}
	return column
}

// onlyRow makes the body an aggregate that picks its row, and values that fail if there were several.
func (b *subqueryBody) onlyRow() *plan.Aggregate {
	agg := &plan.Aggregate{Input: b.root}
	count := agg.AddCall(b.q, plan.Call{Func: plan.Count}, types.BigInt)
	picked := definitions{}
	for _, column := range expr.AppendColumns(nil, b.values...) {
		picked[column.ID] = agg.AddCall(b.q, plan.Call{Func: plan.AnyValue, Args: []*expr.Expr{column}}, column.Type)
	}
	single := atMostOneRow(b.root)
	for i, value := range b.values {
		args := []*expr.Expr{expr.Compared(expr.Equal, count, expr.NewInt(1)), value.Substitute(picked)}
		if !single {
			tooMany := sqlerr.ErrSubqueryTooManyRows.New("Subquery returns more than 1 row")
			fail := &expr.Expr{Op: expr.Fail, Type: value.Type, Err: tooMany}
			args = append(args, expr.Compared(expr.Greater, count, expr.NewInt(1)), fail)
		}
		b.values[i] = &expr.Expr{
			Op: expr.Case, Type: value.Type, Args: append(args, expr.NewConst(types.Value{}, value.Type)),
		}
	}
	return agg
}

func (o *optimizer) joinLateral(n *plan.Lateral) plan.Node {
	a := subqueryJoiner{optimizer: o, input: n.Left}
	b, ok := o.open(n.Query, n.Args, n.Query.Results)
	if !ok {
		return n
	}
	if agg, ok := b.root.(*plan.Aggregate); ok && len(agg.Keys) == 0 && (!n.Outer || len(conjuncts(n.Conds)) == 0) {
		if values := a.joinRow(n.Query, n.Args); values != nil {
			return plan.Where(project(a.input, n.Cols, values), n.Conds...)
		}
		return n
	}
	if !b.lift(&b.root) {
		return n
	}
	join := &plan.Join{Left: n.Left, Right: b.root, Conds: substituteAll(b.conds, b.args)}
	if !n.Outer {
		return plan.Where(project(join, n.Cols, substituteAll(b.values, b.args)), n.Conds...)
	}
	if slices.ContainsFunc(b.values, func(e *expr.Expr) bool { return hasOuter(e) || mayFail(e) }) {
		return n
	}
	join.Kind = plan.LeftJoin
	join.Right = project(b.root, n.Cols, b.values)
	join.Conds = append(join.Conds, n.Conds...)
	return join
}
