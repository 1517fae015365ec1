package rules

import "github.com/firndb/firn/internal/plan"

// chooseBuildSides makes each join keep its smaller side in the hash table.
//
//	Join (nation, lineitem); builds the right side   →   builds the left side
//
// NOT IN builds its subquery, since one NULL there decides every row.
func (o *optimizer) chooseBuildSides(t *plan.Tree) {
	locks := false
	visit(&t.Root, func(n *plan.Scan, _ *plan.Node) { locks = locks || n.Lock.Mode != plan.Unlocked })
	visit(&t.Root, func(n *plan.Join, _ *plan.Node) {
		if o.stats.known == nil {
			o.stats.clearCache()
		}
		n.Split()
		left := o.stats.of(n.Left).rows
		right := o.stats.of(n.Right).rows
		n.BuildLeft = left < right && right > fewRows && !n.NullAware
		if locks && left <= fewKeys && !n.NullAware {
			n.BuildLeft = n.BuildLeft || leftDrives(n)
		}
	})
}

// leftDrives reports whether InnoDB would look up a join's right side by the keys of its left. In a query that locks,
// building the left side does as much: only the rows that those keys lead to are then locked on the right.
func leftDrives(n *plan.Join) bool {
	if n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin {
		return hasOwnFilter(n.Left) && !hasOwnFilter(n.Right)
	}
	return n.Kind != plan.FullJoin
}

func hasOwnFilter(n plan.Node) (found bool) {
	visit(&n, func(*plan.Filter, *plan.Node) { found = true })
	return found
}

// fewKeys is the most keys of a join that a lock can list.
const fewKeys = 4096

// fewRows is a side too small to matter. Building the right side then gives rows in the left's order, as people expect.
const fewRows = 64
