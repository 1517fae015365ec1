package rules

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// hashLookups serves the subqueries that still run for each outer row. A scan that they filter by an equality with
// that row may put its table in a hash table, once it has run often enough for that to pay.
//
//	Filter b.k = outer a.k AND b.at < outer a.at ← TableScan b   →   the same, with rows looked up by b.k
//
// A value that may fail cannot be a key: the hash table computes it for rows that no run would have reached.
func (o *optimizer) hashLookups() {
	_, subqueries := o.q.Trees()
	for _, s := range subqueries {
		if len(s.Params) == 0 || s.IsVolatile {
			continue
		}
		visit(&s.Root, func(n *plan.Filter, _ *plan.Node) {
			if scan, ok := n.Input.(*plan.Scan); ok {
				scan.Lookups = lookupKeys(n.Conds)
			}
		})
	}
}

func lookupKeys(conds []*expr.Expr) (keys []plan.JoinKey) {
	for _, cond := range conds {
		if !cond.IsEquality() || cond.HasOp(expr.Subquery) {
			continue
		}
		inner, outer := outerLast(cond)
		isKey := inner.HasOp(expr.Column) && !hasOuter(inner) && movable(inner)
		if isKey && hasOuter(outer) && outer.Invariant() {
			keys = append(keys, plan.JoinKey{Left: inner, Right: outer, NullSafe: cond.Cmp == expr.Same})
		}
	}
	return keys
}
