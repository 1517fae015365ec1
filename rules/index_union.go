package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// indexUnion lets a scan seek each branch of an OR, in the same index or in several, and unite the rows. Comparisons
// of tuples are such ORs.
//
//	Filter id = ? OR mail = ? ← TableScan t   →   the same, through a union of the indexes PRIMARY and mail
//
// If one branch has no index, the partitions are read. A row that two branches find must be given once.
func (o *optimizer) indexUnion(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Filter, _ *plan.Node) {
		scan, ok := n.Input.(*plan.Scan)
		if !ok || !scan.Seeks {
			return
		}
		ors := keep(n.Conds, func(cond *expr.Expr) bool { return cond.Op == expr.Or && cond.SoleColumn() == nil })
		columns := expr.AppendColumns(nil, ors...)
		scan.Unites = indexNames(scan, func(index plan.Index) bool {
			return slices.ContainsFunc(columns, func(column *expr.Expr) bool {
				return slices.Contains(index.Columns, scan.Position(column))
			})
		})
	})
}
