package rules

import "github.com/firndb/firn/internal/plan"

// chooseBuildSides makes each join keep its smaller side in the hash table.
//
//	Join (nation, lineitem); builds the right side   →   builds the left side
//
// NOT IN builds its subquery, since one NULL there decides every row.
func (o *optimizer) chooseBuildSides(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Join, _ *plan.Node) {
		if o.stats.known == nil {
			o.stats.clearCache()
		}
		n.Split()
		left := o.stats.of(n.Left).rows
		right := o.stats.of(n.Right).rows
		n.BuildLeft = left < right && right > fewRows && !n.NullAware
	})
}

// fewRows is a side too small to matter. Building the right side then gives rows in the left's order, as people expect.
const fewRows = 64
