package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// inequalitySubqueries joins a subquery for the total of the rows before an outer value, or for the nearest of them.
// A window gives each inner row its running total and its neighbour, and an outer value lies between just one pair.
//
//	Projection (SUM(v) ← Filter b.k = a.k AND b.t < a.t ← b) ← a
//	→   Join left outer ON b.k = a.k AND b.t < a.t AND (next IS NULL OR next >= a.t)
//	    (a, SUM(v), next: LEAD(t) OVER (PARTITION BY k ORDER BY t) ← b)
//
// With a second inequality the rows would begin elsewhere for each outer row, and no running total would be right.
func (o *optimizer) inequalitySubqueries() {
	o.joinSubqueries(subqueryJoiner{optimizer: o, nearest: true})
}

// nearestJoin is a subquery's rows, and how they depend on the outer row.
type nearestJoin struct {
	*subqueryBody
	window *plan.Window
	bound  *expr.Expr // the inequality, with the inner value first
	others []*expr.Expr
}

// joinNearest is joinRow for such a subquery. found is true where it has a row.
func (a *subqueryJoiner) joinNearest(sub *plan.Subquery, args []*expr.Expr) (values []*expr.Expr, found *expr.Expr) {
	b, ok := a.open(sub, args, sub.Results)
	mustStay := func(e *expr.Expr) bool { return !movable(e) }
	if !ok || slices.ContainsFunc(args, mayFail) || plan.HasExpr(b.root, mustStay) {
		return nil, nil
	}
	var j *nearestJoin
	switch n := b.root.(type) {
	case *plan.Aggregate:
		j, found = a.runningTotals(b, n), expr.True
	case *plan.Limit:
		j, found = a.nearestRow(b, n)
	}
	if j == nil {
		return nil, nil
	}
	key, outer := j.bound.Args[0], j.bound.Args[1]
	neighbour := j.window.Calls[len(j.window.Calls)-1].Col
	isLast := expr.NewIsNull(neighbour)
	right := plan.Where(j.window, expr.NewOr(isLast, expr.Compared(expr.NotEqual, neighbour, key)))
	isNearest := expr.NewOr(isLast, expr.Compared(j.bound.Cmp.Negate(), neighbour, outer))
	conds := slices.Concat(j.others, []*expr.Expr{j.bound, isNearest})
	a.input = &plan.Join{Kind: plan.LeftJoin, Left: a.input, Right: right, Conds: substituteAll(conds, b.args)}
	return substituteAll(b.values, b.args), found
}

// liftBound frees some rows of the outer row, if they depend on it by equalities and by one inequality.
func (a *subqueryJoiner) liftBound(b *subqueryBody, rows plan.Node) *nearestJoin {
	if !b.lift(&rows) {
		return nil
	}
	j := &nearestJoin{subqueryBody: b, window: &plan.Window{}}
	for _, cond := range conjuncts(b.conds) {
		if !hasOuter(cond) {
			rows = plan.Where(rows, cond)
			continue
		}
		if !cond.HasOp(expr.Column) {
			j.others = append(j.others, cond)
			continue
		}
		if cond.Op != expr.Compare {
			return nil
		}
		inner, outer := outerLast(cond)
		if hasOuter(inner) || outer.HasOp(expr.Column) {
			return nil
		}
		switch cmp := cond.Cmp; {
		case cond.IsEquality():
			j.window.Partition = append(j.window.Partition, inner)
			j.others = append(j.others, cond)
		case cond.IsInequality() && j.bound == nil && inner.Type.Class() != types.Bytes:
			if inner != cond.Args[0] {
				cmp = cmp.Flip()
			}
			j.bound = expr.Compared(cmp, inner, outer)
		default:
			return nil
		}
	}
	if j.bound == nil || !a.windowPays(rows, j.window.Partition) {
		return nil
	}
	j.window.Input = plan.Where(rows, expr.NewNot(expr.NewIsNull(j.bound.Args[0])))
	return j
}

// windowPays compares a window over all inner rows with a run for each outer row, which reads those of its key.
func (a *subqueryJoiner) windowPays(rows plan.Node, keys []*expr.Expr) bool {
	const runCost = 20 * operatorCost
	outer, inner := a.stats.reestimate(a.input).rows, a.stats.of(rows).rows
	ofKey := inner
	for _, key := range keys {
		ofKey /= max(a.stats.distinct(key), 1)
	}
	return outer*(runCost+ofKey) > inner*2*sortCost
}

// isBelow reports whether the rows that count lie below the outer value.
func (j *nearestJoin) isBelow() bool { return j.bound.Cmp&expr.Less != 0 }

// addNeighbour adds the key of the next row towards the outer value.
func (j *nearestJoin) addNeighbour(f plan.Func) {
	key := j.bound.Args[0]
	args := []*expr.Expr{key, expr.NewInt(1), expr.NewConst(types.Value{}, key.Type)}
	j.window.Calls = append(j.window.Calls, plan.Call{Func: f, Args: args, Col: j.q.ColumnFor("neighbour", key)})
}

func (a *subqueryJoiner) runningTotals(b *subqueryBody, n *plan.Aggregate) *nearestJoin {
	if len(n.Keys) > 0 || slices.ContainsFunc(valuesAt(n.Exprs()), hasOuter) {
		return nil
	}
	j := a.liftBound(b, n.Input)
	if j == nil || slices.ContainsFunc(n.Calls, func(c plan.Call) bool { return !a.takesAnyOrder(c, j.window.Input) }) {
		return nil
	}
	j.window.Order.Add(j.bound.Args[0], !j.isBelow())
	for _, call := range n.Calls {
		call.Frame = plan.Frame{Start: plan.FrameBound{Side: -1}}
		j.window.Calls = append(j.window.Calls, call)
		b.args[call.Col.ID] = orOverNothing(call, call.Col)
	}
	j.addNeighbour(plan.Lead)
	return j
}

func (a *subqueryJoiner) nearestRow(b *subqueryBody, n *plan.Limit) (_ *nearestJoin, found *expr.Expr) {
	sort, ok := n.Input.(*plan.Sort)
	if !ok || !isOne(n.Count) || n.Offset != nil {
		return nil, nil
	}
	j := a.liftBound(b, sort.Input)
	if j == nil || !sort.Keys[0].Equal(j.bound.Args[0]) || sort.Descending[0] != j.isBelow() {
		return nil, nil
	}
	j.window.Order = sort.Order
	j.addNeighbour(plan.Lag)
	found = expr.NewNot(expr.NewIsNull(sort.Keys[0]))
	for i, value := range b.values {
		if value.Op != expr.Column {
			null := expr.NewConst(types.Value{}, value.Type)
			b.values[i] = &expr.Expr{Op: expr.Case, Type: value.Type, Args: []*expr.Expr{found, value, null}}
		}
	}
	return j, found
}

// joinNearestLateral is joinLateral for such a subquery.
func (a *subqueryJoiner) joinNearestLateral(n *plan.Lateral) plan.Node {
	if n.Outer && len(conjuncts(n.Conds)) > 0 {
		return n
	}
	a.input = n.Left
	values, found := a.joinNearest(n.Query, n.Args)
	if values == nil {
		return n
	}
	if !n.Outer {
		a.input = plan.Where(a.input, conjuncts([]*expr.Expr{found})...)
	}
	return plan.Where(project(a.input, n.Cols, values), n.Conds...)
}
