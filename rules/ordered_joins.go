package rules

import (
	"math"
	"slices"

	"github.com/firndb/firn/internal/plan"
)

// maxSpare is the most rows of the driving table that may be expected for each row that joins give.
const maxSpare = 16

// orderedJoins passes an index's order through the joins below a Top-K. It joins only the first rows of the table that
// has the sort keys, and more of them only if those give too few. Their keys then seek the other tables.
//
//	SortWithLimit i.id LIMIT 20 ← Join (items, teams)
//	→   SortWithLimit i.id LIMIT 20 ← Join (SortWithLimit i.id LIMIT 20 or more ← items, teams)
//
// It would be wrong for ORDER BY i.team, t.name: a row that ties with the last may have a better partner. And the side
// that an outer join fills with NULLs cannot be cut, as that would make new rows.
func (o *optimizer) orderedJoins(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Sort, _ *plan.Node) {
		if n.Count == nil || !has[*plan.Join](n.Input) || !mayRunAgain(n.Input) {
			return
		}
		ref := plan.Driver(&n.Input, func(scan *plan.Scan) bool { return scan.Has(n.Keys[0]) })
		if ref == nil {
			return
		}
		s, _ := filteredScanOf(*ref)
		keys := leadingColumns(s.Scan, n.Keys)
		if !slices.ContainsFunc(s.Table.Indexes(), func(index plan.Index) bool {
			order := s.orderIn(index, n.Order)
			return order.Keys > 0 && (order.Total || len(keys) == len(n.Keys))
		}) {
			return
		}
		count := limitPlusOffset(n.Count, n.Offset)
		joined := o.stats.reestimate(n.Input).rows
		rows := o.stats.of(*ref).rows
		spare := 1.0
		if joined < 0.9*rows {
			spare = math.Ceil(2 * rows / joined)
		}
		if spare > maxSpare || 2*spare*o.stats.number(count) > rows {
			return
		}
		order := plan.Order{Keys: slices.Clone(keys), Descending: n.Descending[:len(keys)]}
		n.Widens = &plan.Sort{Input: *ref, Order: order, Count: count, Spare: int64(spare)}
		*ref = n.Widens
	})
}

// mayRunAgain reports whether a tree only joins stored tables, locks nothing, and has no effect.
func mayRunAgain(root plan.Node) bool {
	may := !plan.Volatile(root) && !plan.HasExpr(root, dependsOnOrder)
	plan.Walk(&root, func(ref *plan.Node) {
		switch n := (*ref).(type) {
		case *plan.Scan:
			may = may && n.Lock.Mode == plan.Unlocked
		case *plan.Filter, *plan.Project, *plan.Join:
		default:
			may = false
		}
	})
	return may
}
