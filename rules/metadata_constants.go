package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// metadataConstants lets COUNT, MIN, MAX, SUM and AVG take their values from the zone maps of the partitions that
// match whole, and under GROUP BY from those that hold one group. A subquery that reads no partition this way is a
// constant to the query around it.
//
//	Filter c1 = (MAX(c1) ← TableScan t)   →   Filter c1 = 999999
//
// A partition with deleted rows is read, unless only COUNT(*) is asked: its greatest value may be among them.
func (o *optimizer) metadataConstants(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Aggregate, _ *plan.Node) { n.FromMetadata = answersFromMetadata(n) })
}

func answersFromMetadata(n *plan.Aggregate) bool {
	unknown := func(key *expr.Expr) bool {
		column, _ := key.Trend()
		return column == nil || !equalMeansIdentical(column.Type) && key != column
	}
	return plan.ScanUnder(n.Input) != nil && !slices.ContainsFunc(n.Keys, unknown) &&
		!slices.ContainsFunc(n.Calls, needsRows)
}

// needsRows reports whether an aggregate's value cannot be had from zone maps.
func needsRows(c plan.Call) bool {
	if c.Distinct || c.Func > plan.Max || len(c.Args) > 0 && c.Args[0].Op != expr.Column {
		return true
	}
	return (c.Func == plan.Sum || c.Func == plan.Avg) && c.Args[0].Type.Class() != types.Exact
}
