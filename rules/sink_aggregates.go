package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// sinkAllAggregates moves GROUP BY into a shared CTE when every reference groups its rows by the same keys.
//
//	SUM(v) GROUP BY k ← WithReference c,  MAX(v) GROUP BY k ← WithReference c   →   c = SUM(v), MAX(v) GROUP BY k ← …
//
// The references may filter differently only by those keys: any other filter changes what a group holds.
func (o *optimizer) sinkAllAggregates() {
	all := o.usage()
	for _, c := range all.ctes {
		o.sinkAggregates(c, all.of(c))
	}
}

// grouping is a reference's aggregate, in terms of the CTE's columns.
type grouping struct {
	*plan.Aggregate
	keys          []*expr.Expr
	calls         []plan.Call
	onRows, onKey []*expr.Expr
}

func groupingOf(u use) (g grouping, ok bool) {
	if u.above == nil {
		return g, false
	}
	g.Aggregate, ok = (*u.above).(*plan.Aggregate)
	if !ok {
		return g, false
	}
	var conds []*expr.Expr
	if u.filter != nil {
		conds = u.filter.Conds
	}
	moving := slices.Concat(conds, valuesAt(g.Exprs()))
	mustStay := func(e *expr.Expr) bool { return e.Volatile() || hasOuter(e) || e.HasOp(expr.Subquery) }
	if slices.ContainsFunc(moving, mustStay) {
		return g, false
	}
	inBody := u.inBody()
	g.keys = substituteAll(g.Keys, inBody)
	for _, call := range g.Calls {
		call = call.Clone()
		for _, e := range call.Exprs() {
			*e = (*e).Substitute(inBody)
		}
		g.calls = append(g.calls, call)
	}
	columns := keep(g.keys, func(e *expr.Expr) bool { return e.Op == expr.Column })
	safe := !slices.ContainsFunc(moving, mayFail)
	for _, cond := range substituteAll(conds, inBody) {
		if safe && len(columns) > 0 && sameForGroup(cond, columns) {
			g.onKey = append(g.onKey, cond)
		} else {
			g.onRows = append(g.onRows, cond)
		}
	}
	return g, true
}

func sameSet(a, b []*expr.Expr) bool { return includes(a, b) && includes(b, a) }

func (o *optimizer) sinkAggregates(c *plan.CTE, uses []use) {
	if len(uses) < 2 {
		return
	}
	groupings := make([]grouping, len(uses))
	for i, u := range uses {
		g, ok := groupingOf(u)
		groupings[i] = g
		if !ok || !sameSet(g.keys, groupings[0].keys) || !sameSet(g.onRows, groupings[0].onRows) {
			return
		}
	}
	agg := &plan.Aggregate{Input: plan.Where(c.Root, groupings[0].onRows...)}
	for i, g := range groupings {
		reference := &plan.Reference{CTE: c, Cols: valuesAt(g.Makes())}
		grouped := definitions{}
		for k, key := range g.keys {
			reference.Of = append(reference.Of, agg.AddKey(o.q, key))
			if key.Op == expr.Column {
				grouped[key.ID] = g.Cols[k]
			}
		}
		for _, call := range g.calls {
			reference.Of = append(reference.Of, agg.AddCall(o.q, call, call.Col.Type))
		}
		*uses[i].above = plan.Where(reference, substituteAll(g.onKey, grouped)...)
	}
	c.Root = agg
	c.Results = valuesAt(agg.Makes())
	o.repushFilters(&c.Tree)
	for _, u := range uses {
		o.repushFilters(u.tree)
	}
}
