package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// splitDistinct finds the different arguments of DISTINCT aggregates by a GROUP BY of their own, which can spill. Over
// many rows, other aggregates beside them are computed there in parts.
//
//	COUNT(DISTINCT u), MAX(v) GROUP BY k ← t   →   COUNT(u), MAX(m) GROUP BY k ← m: MAX(v) GROUP BY k, u ← t
//
// The DISTINCT calls must have the same arguments: each needs the rows that the other's grouping would drop.
func (o *optimizer) splitDistinct(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Aggregate, ref *plan.Node) {
		distinct := keep(n.Calls, func(c plan.Call) bool { return c.Distinct })
		needsAllRows := func(c plan.Call) bool {
			if !c.Distinct {
				return !o.takesAnyOrder(c, n.Input) || !o.hasManyRows(n.Input)
			}
			return c.Func > plan.Avg || !slices.EqualFunc(c.Args, distinct[0].Args, (*expr.Expr).Equal)
		}
		if len(distinct) == 0 || slices.ContainsFunc(n.Calls, needsAllRows) {
			return
		}
		others := keep(n.Calls, func(c plan.Call) bool { return !c.Distinct })
		inner := &plan.Aggregate{Input: n.Input}
		n.Input, n.Calls = inner, distinct
		for _, e := range n.Exprs() {
			*e = inner.AddKey(o.q, *e)
		}
		for i := range n.Calls {
			n.Calls[i].Distinct = false
		}
		var columns, values []*expr.Expr
		for _, call := range others {
			var totals []*expr.Expr
			for _, i := range o.addParts(inner, call) {
				n.Calls = append(n.Calls, o.totalOf(inner.Calls[i].Func, inner.Calls[i].Col))
				totals = append(totals, n.Calls[len(n.Calls)-1].Col)
			}
			columns, values = append(columns, call.Col), append(values, fromParts(call, totals, len(n.Keys) == 0))
		}
		*ref = project(n, columns, values)
	})
}
