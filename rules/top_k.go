package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// topK merges a LIMIT with the sort below it, which then keeps only the best rows. If the keys come from the kept
// side of an outer join, that side is cut to as many rows first.
//
//	Limit 10 ← Sort d ← t   →   SortWithLimit d LIMIT 10 ← t
//
// The side of an inner join cannot be cut: its best rows may have no match.
func (o *optimizer) topK(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Limit, ref *plan.Node) {
		below := n.Input
		for is[*plan.Project](below) && !slices.ContainsFunc(valuesAt(below.Exprs()), dependsOnOrder) {
			below = *below.Inputs()[0]
		}
		if sort, ok := below.(*plan.Sort); ok && sort.Count == nil {
			sort.Count = n.Count
			sort.Offset = n.Offset
			*ref = n.Input
			o.cutKeptSide(sort)
		}
	})
}

func (o *optimizer) cutKeptSide(sort *plan.Sort) {
	var kept *plan.Node
	for ref := &sort.Input; ; {
		join, ok := (*ref).(*plan.Join)
		if !ok || join.Kind != plan.LeftJoin && join.Kind != plan.MarkJoin {
			break
		}
		columns := plan.ColumnSet(join.Left)
		if slices.ContainsFunc(sort.Keys, func(key *expr.Expr) bool { return !columns.Has(key) }) {
			break
		}
		ref, kept = &join.Left, &join.Left
	}
	if kept != nil {
		order := plan.Order{Keys: slices.Clone(sort.Keys), Descending: sort.Descending}
		*kept = &plan.Sort{Input: *kept, Order: order, Count: limitPlusOffset(sort.Count, sort.Offset)}
	}
}
