package rules

import (
	"slices"

	"github.com/firndb/firn/internal/plan"
)

// needlessSorts drops a sort of many rows whose order nothing above it can tell, such as that of a ROLLUP in a derived
// table.
//
//	Aggregate SUM(v) ← Sort k ← t   →   Aggregate SUM(v) ← t
//
// GROUP_CONCAT and ROW_NUMBER would show the order, and a LIMIT between would keep other rows.
func (o *optimizer) needlessSorts(t *plan.Tree) {
	visit(&t.Root, func(n plan.Node, _ *plan.Node) {
		var calls []plan.Call
		switch n := n.(type) {
		case *plan.Aggregate:
			if len(n.Keys) > 0 { // the groups come in the order of their first rows
				return
			}
			calls = n.Calls
		case *plan.Window:
			if len(n.Order.Keys) == 0 {
				return
			}
			calls = n.Calls
		default:
			return
		}
		ref := n.Inputs()[0]
		for is[*plan.Project](*ref) || is[*plan.Filter](*ref) {
			ref = (*ref).Inputs()[0]
		}
		sort, ok := (*ref).(*plan.Sort)
		if !ok || sort.Count != nil || plan.HasExpr(n, dependsOnOrder) || !o.hasManyRows(sort.Input) {
			return
		}
		showsOrder := func(c plan.Call) bool {
			isRank := c.Func >= plan.Rank && c.Func <= plan.CumeDist
			return !isRank && (is[*plan.Window](n) || !o.takesAnyOrder(c, sort.Input))
		}
		if !slices.ContainsFunc(calls, showsOrder) {
			*ref = sort.Input
		}
	})
}
