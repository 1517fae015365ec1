package rules

import "github.com/firndb/firn/internal/plan"

// partitionPruning lets each scan ask the zone maps, bitmaps and Bloom filters about the filter above it. It skips the
// partitions in which no row can pass, and does not test the rows of those in which all do.
//
//	Filter c1 < 5 ← TableScan t   →   the same, reading 1 partition of 16
//
// The test is made at each run, with that run's arguments and snapshot, so a cached plan stays right.
func (o *optimizer) partitionPruning(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Scan, _ *plan.Node) { n.Prunes = true })
	visit(&t.Root, offerFilters)
}
