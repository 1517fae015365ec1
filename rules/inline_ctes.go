package rules

import (
	"slices"

	"github.com/firndb/firn/internal/plan"
)

// inlineCTEs puts the body of a CTE that is used once in the place of its reference, where filters can enter it.
//
//	Filter c1 < 100 ← WithReference c, with c = Filter c1 > 10 ← t   →   Filter c1 < 100 ← Filter c1 > 10 ← t
//
// One reference within a correlated subquery or a recursion is read many times, and is left to chooseCTEs.
func (o *optimizer) inlineCTEs() {
	all := o.usage()
	if len(all.ctes) == 0 {
		return
	}
	uses := map[*plan.CTE][]use{}
	for _, t := range o.trees() {
		walkUses(t, all.repeated[t], func(u use) { uses[u.CTE] = append(uses[u.CTE], u) })
	}
	// A body takes in those that it reads before it moves, so each ref is written once.
	for _, c := range slices.Backward(all.ctes) {
		if own := uses[c]; len(own) == 1 && !own[0].repeated && c.Hint != plan.CTEMaterialize {
			*own[0].ref = project(c.Root, own[0].Cols, own[0].Of)
			c.Inlined, c.Reason = true, "it is used once"
		}
	}
}
