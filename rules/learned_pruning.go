package rules

import "github.com/firndb/firn/internal/plan"

const learnedPruningName = "learned_pruning"

// learnedPruning lets a scan that reads partitions in vain keep summaries of its expressions, and prune by those that
// earlier runs have kept. A Top-K on an expression that follows no column does so too.
//
//	Filter LOWER(email) = ? ← TableScan t   →   the same, reading 1 partition of 100 from its third run on
//
// It would be wrong for RAND(), a variable or a stored function, whose value a partition's rows do not settle. The scan
// tests for those when it runs, as only then are the arguments constants.
func (o *optimizer) learnedPruning(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Scan, _ *plan.Node) { n.Learns = n.Prunes })
}
