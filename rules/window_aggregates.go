package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// windowAggregates computes aggregates over whole partitions by GROUP BY and a join, which need no sort.
//
//	WindowFunction SUM(v) OVER (PARTITION BY k) ← t   →   Join left outer ON k <=> k (t, SUM(v) GROUP BY k ← t)
//
// With an ORDER BY or a frame, the rows of a partition have different results. Few rows are still sorted: that is as
// quick, and they come in the order that MySQL happens to give.
func (o *optimizer) windowAggregates(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Window, ref *plan.Node) {
		isFramed := func(c plan.Call) bool {
			endsAtLast := c.Frame.End.Unbounded() || c.Frame.Range && len(n.Order.Keys) == 0
			return c.Func >= plan.GroupConcat || !c.Frame.Start.Unbounded() || !endsAtLast
		}
		if slices.ContainsFunc(n.Calls, isFramed) || !canBeShared(n) || !o.hasManyRows(n.Input) {
			return
		}
		input, keys := o.q.Compute(n.Input, n.Partition)
		columns, renamed := plan.Columns(input), definitions{}
		body := o.q.Clone(input, renamed)
		c := o.share("window input", body, substituteAll(columns, renamed))
		grouped := o.referTo(c)
		with := plan.Definitions(columns, grouped.Cols)
		agg := &plan.Aggregate{Input: grouped}
		for _, call := range n.Calls {
			call.Frame = plan.Frame{}
			for _, e := range call.Exprs() {
				*e = (*e).Substitute(with)
			}
			agg.Calls = append(agg.Calls, call)
		}
		rows := &plan.Reference{CTE: c, Cols: columns, Of: slices.Clone(c.Results)}
		join := &plan.Join{Kind: plan.LeftJoin, Left: rows, Right: agg}
		for _, key := range keys {
			join.Conds = append(join.Conds, expr.Compared(expr.Same, key, agg.AddKey(o.q, key.Substitute(with))))
		}
		*ref = join
	})
}

// canBeShared reports whether a tree may become a CTE, which runs once and apart from what is around it.
func canBeShared(n plan.Node) bool {
	return !has[*plan.WorkScan](n) && !plan.HasExpr(n, hasOuter) && !plan.HasExpr(n, dependsOnOrder)
}
