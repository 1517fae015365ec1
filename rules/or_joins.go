package rules

import "github.com/firndb/firn/internal/plan"

// orJoins lets a join without keys hash its build side once for each branch of an OR, so that a row meets only those
// that some branch's keys find.
//
//	Join ON a.email = b.email OR a.phone = b.phone   →   the same; hashes each branch
//
// Every branch must have a key: one without may hold for any pair.
func (o *optimizer) orJoins(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Join, _ *plan.Node) {
		n.Split()
		n.Branched = len(n.Keys) == 0 && n.Branches() != nil
	})
}
