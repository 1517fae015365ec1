package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// splitDistinct finds the different arguments of DISTINCT aggregates by a GROUP BY of their own, which can spill.
//
//	COUNT(DISTINCT u) GROUP BY k ← t   →   COUNT(u) GROUP BY k ← GROUP BY k, u ← t
//
// Every call must be DISTINCT, with the same arguments: any other needs the rows that this drops.
func (o *optimizer) splitDistinct(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Aggregate, _ *plan.Node) {
		needsAllRows := func(c plan.Call) bool {
			return !c.Distinct || c.Func > plan.Avg || !slices.EqualFunc(c.Args, n.Calls[0].Args, (*expr.Expr).Equal)
		}
		if len(n.Calls) == 0 || slices.ContainsFunc(n.Calls, needsAllRows) {
			return
		}
		inner := &plan.Aggregate{Input: n.Input}
		for _, e := range n.Exprs() {
			*e = inner.AddKey(o.q, *e)
		}
		for i := range n.Calls {
			n.Calls[i].Distinct = false
		}
		n.Input = inner
	})
}
