package rules

import "github.com/firndb/firn/internal/plan"

// limitPruning makes the scans under a LIMIT begin with the partitions in which all rows pass their filter, so that
// they seldom need another.
//
//	Limit 100 ← Filter c1 > 65000 ← TableScan t   →   the same, reading the second partition alone
//
// It stops at operators that read all their input, such as a sort. A DISTINCT right below the LIMIT reads until it has
// rows enough; one with aggregate functions must read on.
func (o *optimizer) limitPruning(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Limit, _ *plan.Node) {
		markLimited(n.Input)
		if distinct, ok := plan.BelowProjections(n.Input).(*plan.Aggregate); ok && len(distinct.Calls) == 0 {
			distinct.Limit = n
		}
	})
}

func markLimited(n plan.Node) {
	switch n := n.(type) {
	case *plan.Scan:
		n.Limited = true
	case *plan.Join:
		_, probe := n.Sides()
		markLimited(*probe)
	case *plan.Project, *plan.Filter, *plan.JoinFilter, *plan.Union:
		for _, input := range n.Inputs() {
			markLimited(*input)
		}
	}
}
