package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// indexExtremes finds the MIN or MAX of a column at one end of a run of an index, if the filter fixes the columns
// before it.
//
//	MAX(created) ← Filter team = ? ← TableScan t   →   MAX(created) ← SortWithLimit created DESC LIMIT 1 ← the same
//
// NULL sorts first, but is no minimum, so it must be filtered out. Any other function beside it needs all the rows.
func (o *optimizer) indexExtremes(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Aggregate, _ *plan.Node) {
		s, order, ok := extremeOf(n)
		if !ok {
			return
		}
		if column := order.Keys[0]; !neverNull(n.Input, column) {
			s.filter.Conds = append(s.filter.Conds, expr.NewNot(expr.NewIsNull(column)))
		}
		n.Input = &plan.Sort{Input: n.Input, Order: order, Count: expr.NewInt(1)}
	})
}

// extremeOf returns the order whose first row is all that an aggregate needs, if an index has it.
func extremeOf(n *plan.Aggregate) (s filteredScan, order plan.Order, ok bool) {
	s, ok = filteredScanOf(n.Input)
	if !ok || len(n.Keys) > 0 || len(n.Calls) != 1 || n.Calls[0].Func != plan.Min && n.Calls[0].Func != plan.Max {
		return s, order, false
	}
	column := n.Calls[0].Args[0]
	if !s.Has(column) || !equalMeansIdentical(column.Type) || slices.ContainsFunc(s.conds, (*expr.Expr).Volatile) {
		return s, order, false
	}
	order.Add(column, n.Calls[0].Func == plan.Max)
	return s, order, slices.ContainsFunc(s.Table.Indexes(), func(index plan.Index) bool {
		return s.fixedColumns(index) > 0 && s.orderIn(index, order).Keys > 0
	})
}
