package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// maxKeptOfPartition is the most rows of each partition whose keys are worth keeping in order as they come.
const maxKeptOfPartition = 32

// partitionLimit lets a window drop, before it sorts, the rows that cannot be among the first of their partition.
//
//	Filter n <= 2 ← n: ROW_NUMBER() OVER (PARTITION BY k ORDER BY d) ← t   →   the same; keeps the first 2 of each
//
// DENSE_RANK counts values and not rows, and any other function may need the rows that would be dropped.
func (o *optimizer) partitionLimit(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Filter, _ *plan.Node) {
		w, ok := n.Input.(*plan.Window)
		needsAllRows := func(c plan.Call) bool { return c.Func != plan.RowNumber && c.Func != plan.Rank }
		if !ok || len(w.Partition) == 0 || len(w.Order.Keys) == 0 || slices.ContainsFunc(w.Calls, needsAllRows) {
			return
		}
		for _, cond := range n.Conds {
			for _, call := range w.Calls {
				count := greatestOf(cond, call.Col)
				isKnown := count != nil && count.Op == expr.Const && count.Type.IsInteger()
				if isKnown && count.Value.Uint() <= maxKeptOfPartition {
					w.Keeps = int(count.Value.Int())
				}
			}
		}
	})
}
