package rules

import "github.com/firndb/firn/internal/plan"

// rangeJoins lets a join sort its build side for its inequalities, so that a row meets only those within its bounds.
//
//	Join ON t.at BETWEEN s.first AND s.last   →   Join ON t.at BETWEEN s.first AND s.last; searches ranges
//
// The comparison of ANY or ALL is no bound: a pair for which it is NULL changes the answer.
func (o *optimizer) rangeJoins(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Join, _ *plan.Node) {
		n.Split()
		n.Ranged = len(n.Bounds(n.Residual)) > 0
	})
}
