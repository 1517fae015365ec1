package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// rowNumberLimit numbers only the best rows, when a filter keeps only the first numbers.
//
//	Filter n <= 10 ← n: ROW_NUMBER() OVER (ORDER BY d) ← t   →   the same, over SortWithLimit d LIMIT 10 ← t
//
// Any other function of the window may need the rows that would be cut.
func (o *optimizer) rowNumberLimit(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Filter, _ *plan.Node) {
		w, ok := n.Input.(*plan.Window)
		isOtherFunction := func(c plan.Call) bool { return c.Func != plan.RowNumber }
		if !ok || len(w.Partition) > 0 || len(w.Order.Keys) == 0 || slices.ContainsFunc(w.Calls, isOtherFunction) {
			return
		}
		for _, cond := range n.Conds {
			if count := greatestOf(cond, w.Calls[0].Col); count != nil {
				sort := &plan.Sort{Order: plan.Order{Descending: w.Order.Descending}, Count: count}
				sort.Input, sort.Keys = o.q.Compute(w.Input, w.Order.Keys)
				w.Input = sort
				w.Order.Keys = slices.Clone(sort.Keys)
				return
			}
		}
	})
}

// greatestOf returns a count that a condition lets no value of the column exceed, or nil.
func greatestOf(cond, column *expr.Expr) *expr.Expr {
	if cond.Op != expr.Compare {
		return nil
	}
	subject, bound, cmp := cond.Args[0], cond.Args[1], cond.Cmp
	if bound.Equal(column) {
		subject, bound, cmp = bound, subject, cmp.Flip()
	}
	if !subject.Equal(column) || cmp&expr.Greater != 0 || !bound.Invariant() || mayFail(bound) {
		return nil
	}
	zero := expr.NewConst(expr.False.Value, bound.Type)
	return expr.Fold(&expr.Expr{
		Op: expr.Case, Type: bound.Type, Args: []*expr.Expr{expr.Compared(expr.Greater, bound, zero), bound, zero},
	}, nil)
}
