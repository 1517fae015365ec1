package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// topKPruning hands a Top-K's bound to the scans that its first key comes from. They read the best partitions first,
// and skip those that cannot beat the k-th value so far.
//
//	SortWithLimit d LIMIT 100 ← TableScan orders   →   the same, reading 1 partition of 23
//
// Skipping rows of the side that an outer join fills with NULLs would make new rows, so the bound stops there.
// Below GROUP BY it holds only for a grouping key, and only if no filter drops groups.
func (o *optimizer) topKPruning(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Sort, _ *plan.Node) {
		if n.Count != nil {
			pushBound(n.Input, plan.TopBound{Sort: n, Key: n.Keys[0], Direct: true})
		}
	})
}

// pushBound takes a bound down a tree, to the scans that can use it.
func pushBound(n plan.Node, b plan.TopBound) {
	if scan := plan.ScanUnder(n); scan != nil {
		column, direction := b.Key.Trend()
		b.Direct = b.Direct && !is[*plan.JoinFilter](n)
		// Under GROUP BY only the scan itself can count the groups.
		if column != nil && (b.Direct || !b.Grouped) {
			b.Column = column
			b.Descending = b.Sort.Descending[0] == (direction > 0)
			scan.Bound = &b
		}
		if column == nil && !b.Grouped && b.Key.HasOp(expr.Column) {
			b.Descending = b.Sort.Descending[0]
			scan.Bound = &b
		}
		return
	}
	if slices.ContainsFunc(valuesAt(n.Exprs()), dependsOnOrder) {
		return
	}
	below := func(input plan.Node, columns, values []*expr.Expr) {
		next := b
		next.Key = expand(b.Key, plan.Definitions(columns, values))
		if next.Key != nil {
			pushBound(input, next)
		}
	}
	switch n := n.(type) {
	case *plan.Project:
		below(n.Input, n.Cols, n.Values)
	case *plan.Union:
		for i, arm := range n.Arms {
			below(arm, n.Cols, n.Values[i])
		}
	case *plan.Aggregate:
		if b.Direct && !b.Grouped && b.Key.Op == expr.Column && expr.Position(n.Cols, b.Key.ID) >= 0 {
			b.Grouped = true
			below(n.Input, n.Cols, n.Keys)
		}
	case *plan.Filter, *plan.JoinFilter:
		b.Direct = false
		pushBound(*n.Inputs()[0], b)
	case *plan.Join:
		_, probe := n.Sides()
		followsProbe := n.Kind == plan.InnerJoin || !n.BuildLeft && n.Kind != plan.FullJoin
		if followsProbe && plan.ColumnSet(*probe).Covers(b.Key) {
			b.Direct = b.Direct && (n.Kind == plan.LeftJoin || n.Kind == plan.MarkJoin)
			pushBound(*probe, b)
		}
	}
}
