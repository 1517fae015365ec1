package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// pushFilters moves each condition as near to the scans as it goes, and merges the filters that meet.
//
//	Filter a.x > 1 AND a.k = b.k ← Join (a, b)   →   Join ON a.k = b.k (Filter x > 1 ← a, b)
//
// A condition that may fail must not see rows that a join would have dropped, so a guarded copy goes down and the
// condition itself stays. Nothing passes a LIMIT, and only conditions on whole groups pass GROUP BY or a window.
func (o *optimizer) pushFilters(t *plan.Tree) { t.Root = o.push(t.Root, nil) }

// push returns n under the conditions.
func (o *optimizer) push(n plan.Node, conds []*expr.Expr) plan.Node {
	if plan.IsEmpty(n) || slices.ContainsFunc(conds, (*expr.Expr).IsNever) {
		return emptyLike(n)
	}
	if len(conds) > 0 && slices.ContainsFunc(valuesAt(n.Exprs()), dependsOnOrder) {
		return plan.Where(o.push(n, nil), conds...)
	}
	switch n := n.(type) {
	case *plan.Filter:
		return o.push(n.Input, appendNew(conjuncts(n.Conds), conds...))
	case *plan.Join:
		return o.pushJoin(n, conds)
	case *plan.Union:
		return o.pushUnion(n, conds)
	}
	below, above := o.divide(conds, false, moverThrough(n))
	for _, input := range n.Inputs() {
		*input = o.push(*input, below)
	}
	if passed := plan.Passed(n); len(passed) == 1 && plan.IsEmpty(*passed[0]) {
		return emptyLike(n)
	}
	return plan.Where(n, above...)
}

func conjuncts(conds []*expr.Expr) (all []*expr.Expr) {
	for _, cond := range conds {
		all = expr.Conjuncts(all, cond)
	}
	return all
}

// A mover returns an expression as it reads below an operator, or nil if it cannot pass.
type mover func(*expr.Expr) *expr.Expr

func within(columns expr.Set) mover {
	return func(e *expr.Expr) *expr.Expr {
		if columns.Covers(e) {
			return e
		}
		return nil
	}
}

// moverThrough returns how conditions pass an operator of one input.
func moverThrough(n plan.Node) mover {
	switch n := n.(type) {
	case *plan.Project:
		with := plan.Definitions(n.Cols, n.Values)
		return func(e *expr.Expr) *expr.Expr { return expand(e, with) }
	case *plan.Sort:
		if n.Count == nil {
			return func(e *expr.Expr) *expr.Expr { return e }
		}
	case *plan.Aggregate:
		with := plan.Definitions(n.Cols, n.Keys)
		return func(e *expr.Expr) *expr.Expr {
			if len(n.Keys) == 0 || !sameForGroup(e, n.Cols) {
				return nil
			}
			return expand(e, with)
		}
	case *plan.Window:
		columns := keep(n.Partition, func(e *expr.Expr) bool { return e.Op == expr.Column })
		return func(e *expr.Expr) *expr.Expr {
			if !sameForGroup(e, columns) {
				return nil
			}
			return e
		}
	case *plan.Lateral:
		move := within(plan.ColumnSet(n.Left))
		return func(e *expr.Expr) *expr.Expr {
			if mayFail(e) {
				return nil
			}
			return move(e)
		}
	}
	return func(*expr.Expr) *expr.Expr { return nil }
}

// divide returns the conditions that go below an operator, and those that stay above it. drops says that the
// operator may drop rows of its input.
func (o *optimizer) divide(conds []*expr.Expr, drops bool, move mover) (below, above []*expr.Expr) {
	for _, cond := range conds {
		var moved *expr.Expr
		if !cond.Volatile() {
			moved = o.fold(move(cond))
		}
		switch {
		case moved == nil:
			above = append(above, cond)
		case !mayFail(cond) || !drops && len(above) == 0:
			below = expr.Conjuncts(below, moved)
		case correlated(cond):
			above = append(above, cond)
		default:
			below = append(below, expr.NewGuard(moved))
			above = append(above, cond)
		}
	}
	return below, above
}

func (o *optimizer) pushUnion(n *plan.Union, conds []*expr.Expr) plan.Node {
	with := make([]definitions, len(n.Arms))
	for i, values := range n.Values {
		with[i] = plan.Definitions(n.Cols, values)
	}
	below, above := o.divide(conds, false, func(cond *expr.Expr) *expr.Expr {
		if slices.ContainsFunc(with, func(arm definitions) bool { return expand(cond, arm) == nil }) {
			return nil
		}
		return cond
	})
	arms, values := n.Arms[:0], n.Values[:0]
	for i, arm := range n.Arms {
		var own []*expr.Expr
		for _, cond := range below {
			own = expr.Conjuncts(own, o.fold(cond.Substitute(with[i])))
		}
		arm = o.push(arm, own)
		if !plan.IsEmpty(arm) {
			arms = append(arms, arm)
			values = append(values, n.Values[i])
		}
	}
	n.Arms, n.Values = arms, values
	switch len(arms) {
	case 0:
		return emptyLike(n)
	case 1:
		return plan.Where(project(arms[0], n.Cols, values[0]), above...)
	}
	return plan.Where(n, above...)
}

func (o *optimizer) pushJoin(n *plan.Join, conds []*expr.Expr) plan.Node {
	left, right := plan.ColumnSet(n.Left), plan.ColumnSet(n.Right)
	simplifyOuterJoin(n, conds, left, right)
	if rest, ok := asAntiJoin(n, conds); ok {
		absent, renamed := emptyLike(n.Right), definitions{}
		n.Right = o.q.Clone(n.Right, renamed) // so that the old ids stand for the NULLs alone
		n.Conds = substituteAll(n.Conds, renamed)
		return o.push(withNulls(n, absent), rest)
	}
	var toLeft, toRight, more []*expr.Expr
	n.Conds = conjuncts(n.Conds)
	switch n.Kind {
	case plan.InnerJoin:
		n.Conds = appendNew(n.Conds, conds...)
		conds = nil
		if slices.ContainsFunc(n.Conds, (*expr.Expr).Volatile) {
			conds = keep(n.Conds, func(e *expr.Expr) bool { return !movable(e) })
			n.Conds = keep(n.Conds, movable)
		}
		toRight = keep(n.Conds, func(e *expr.Expr) bool { return e.Invariant() && movable(e) })
		fallthrough
	case plan.SemiJoin:
		toLeft, n.Conds = o.divide(n.Conds, true, within(left))
		for _, cond := range n.Conds {
			simplifyOuterJoinsIn(n.Left, cond)
			simplifyOuterJoinsIn(n.Right, cond)
		}
	}
	if n.Kind != plan.FullJoin {
		more, conds = o.divide(conds, n.Kind != plan.LeftJoin && n.Kind != plan.MarkJoin, within(left))
		toLeft = append(toLeft, more...)
		more, n.Conds = o.divide(n.Conds, true, within(right))
		toRight = append(toRight, more...)
	}
	n.Left, n.Right = o.push(n.Left, toLeft), o.push(n.Right, toRight)
	return plan.Where(withoutEmptySide(n), conds...)
}

// simplifyOuterJoin turns a full join into a left one, or either into an inner one, where the conditions above it
// reject the rows that it would fill with NULLs.
func simplifyOuterJoin(n *plan.Join, conds []*expr.Expr, left, right expr.Set) {
	rejects := func(side expr.Set) bool {
		return slices.ContainsFunc(conds, func(cond *expr.Expr) bool { return cond.RejectsNulls(side) })
	}
	switch {
	case n.Kind == plan.LeftJoin && rejects(right), n.Kind == plan.FullJoin && rejects(left) && rejects(right):
		n.Kind = plan.InnerJoin
	case n.Kind == plan.FullJoin && rejects(left):
		n.Kind = plan.LeftJoin
	}
}

// simplifyOuterJoinsIn simplifies the outer joins in n by the condition of a join above, which cannot itself go down.
func simplifyOuterJoinsIn(n plan.Node, cond *expr.Expr) {
	if join, ok := n.(*plan.Join); ok && join.Kind != plan.FullJoin {
		if join.Kind == plan.LeftJoin && cond.RejectsNulls(plan.ColumnSet(join.Right)) {
			join.Kind = plan.InnerJoin
		}
		simplifyOuterJoinsIn(join.Left, cond)
		if join.Kind == plan.InnerJoin {
			simplifyOuterJoinsIn(join.Right, cond)
		}
	}
}

// asAntiJoin turns LEFT JOIN … WHERE key IS NULL into an anti join, and returns the other conditions.
func asAntiJoin(n *plan.Join, conds []*expr.Expr) ([]*expr.Expr, bool) {
	for i, cond := range conds {
		if n.Kind != plan.LeftJoin || cond.Op != expr.IsNull || cond.Args[0].Op != expr.Column {
			continue
		}
		column := cond.Args[0]
		isKey := func(k plan.JoinKey) bool { return !k.NullSafe && k.Right.Equal(column) }
		if neverNull(n.Right, column) || slices.ContainsFunc(keysOf(n), isKey) {
			n.Kind = plan.AntiJoin
			return slices.Delete(slices.Clone(conds), i, i+1), true
		}
	}
	return nil, false
}

func withoutEmptySide(n *plan.Join) plan.Node {
	switch {
	case n.Kind == plan.FullJoin:
	case plan.IsEmpty(n.Left):
		return emptyLike(n)
	case !plan.IsEmpty(n.Right):
	case n.Kind == plan.LeftJoin:
		return withNulls(n.Left, n.Right)
	case n.Kind == plan.AntiJoin:
		return n.Left
	case n.Kind == plan.MarkJoin:
		return project(n.Left, []*expr.Expr{n.Mark}, []*expr.Expr{expr.False})
	default:
		return emptyLike(n)
	}
	return n
}
