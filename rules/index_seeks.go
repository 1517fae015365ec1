package rules

import "github.com/firndb/firn/internal/plan"

// indexSeeks lets a scan read through an index when its filter or a join's keys leave few rows to read.
//
//	Filter id = ? ← TableScan t   →   the same, through the index PRIMARY
//
// The scan decides at each run, and goes back to the partitions if the index gives many rows.
func (o *optimizer) indexSeeks(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Scan, _ *plan.Node) { n.Seeks = len(n.Table.Indexes()) > 0 })
}
