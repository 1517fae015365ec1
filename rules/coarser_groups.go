package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// coarserGroups groups a shared CTE once, where each reference groups it by some of the keys of another, as the levels
// of a ROLLUP do. Each coarser grouping is then made from the groups of a finer one.
//
//	AVG(v) GROUP BY a, b ← WithReference c,  AVG(v) GROUP BY a ← WithReference c
//	→   c = s: SUM(v), n: COUNT(v) GROUP BY a, b ← …,  and s / n of c and of SUM(s), SUM(n) GROUP BY a ← c
//
// COUNT(DISTINCT v) cannot be added up: two finer groups may have the same value.
func (o *optimizer) coarserGroups() {
	all := o.usage()
	for _, c := range all.ctes {
		if uses := all.of(c); len(uses) > 1 && c.Hint == plan.CTEAuto {
			o.groupOnce(c, uses)
		}
	}
}

// level is a CTE that holds the groups of some keys. Its keys and calls are also kept in terms of the first body.
type level struct {
	cte  *plan.CTE
	agg  *plan.Aggregate
	keys []*expr.Expr
}

type groupedUse struct {
	grouping
	above *plan.Node
}

func (o *optimizer) groupOnce(c *plan.CTE, uses []use) {
	all := make([]groupedUse, len(uses))
	for i, u := range uses {
		g, ok := groupingOf(u)
		isWhole := func(call plan.Call) bool { return !o.takesAnyOrder(call, c.Root) && call.Func != plan.AnyValue }
		if !ok || len(g.onRows) > 0 || slices.ContainsFunc(g.calls, isWhole) ||
			slices.ContainsFunc(valuesAt(g.Exprs()), mayFail) {
			return
		}
		all[i] = groupedUse{g, u.above}
	}
	slices.SortStableFunc(all, func(a, b groupedUse) int { return cmp.Compare(len(b.keys), len(a.keys)) })
	finest := all[0].keys
	hasOtherKey := func(g groupedUse) bool { return !includes(finest, g.keys) }
	if slices.ContainsFunc(all, hasOtherKey) || includes(all[len(all)-1].keys, finest) {
		return
	}
	first := &plan.Aggregate{Input: c.Root}
	for _, key := range finest {
		first.AddKey(o.q, key)
	}
	for _, g := range all {
		for _, call := range g.calls {
			o.addParts(first, call)
		}
	}
	c.Root, c.Results = first, valuesAt(first.Makes())
	levels := []level{{c, first, first.Keys}}
	for _, g := range all {
		i := len(levels) - 1
		for !includes(levels[i].keys, g.keys) {
			i--
		}
		own := levels[i]
		if !includes(g.keys, own.keys) {
			own = o.coarser(own, g.keys, fmt.Sprintf("%s, level %d", c.Name, len(levels)))
			levels = append(levels, own)
		}
		*g.above = o.readLevel(own, first, g.grouping)
	}
}

func includes(list, some []*expr.Expr) bool {
	return !slices.ContainsFunc(some, func(e *expr.Expr) bool { return expr.Index(list, e) < 0 })
}

// addParts makes an aggregate compute what a call can be added up from, and returns the positions of those calls.
func (o *optimizer) addParts(n *plan.Aggregate, call plan.Call) (positions []int) {
	add := func(f plan.Func, t types.Type) {
		column := n.AddCall(o.q, plan.Call{Func: f, Args: slices.Clone(call.Args)}, t)
		positions = append(positions, slices.IndexFunc(n.Calls, func(c plan.Call) bool { return c.Col == column }))
	}
	if call.Func == plan.Avg {
		add(plan.Sum, expr.SumType(call.Args[0].Type))
		add(plan.Count, types.BigInt)
	} else {
		add(call.Func, call.Col.Type)
	}
	return positions
}

// totalOf returns the call that adds up such parts.
func (o *optimizer) totalOf(f plan.Func, part *expr.Expr) plan.Call {
	if f == plan.Count {
		f = plan.Sum
	}
	return plan.Call{Func: f, Args: []*expr.Expr{part}, Col: o.q.ColumnFor("", part)}
}

// fromParts returns a call's result from the totals of its parts.
func fromParts(call plan.Call, totals []*expr.Expr, mayHaveNoRows bool) *expr.Expr {
	switch {
	case call.Func == plan.Avg:
		return expr.NewMean(totals[0], totals[1], call.Col.Type)
	case mayHaveNoRows:
		return orOverNothing(call, totals[0])
	}
	return totals[0]
}

// referTo returns a reference to all columns of a CTE.
func (o *optimizer) referTo(c *plan.CTE) *plan.Reference {
	r := &plan.Reference{CTE: c, Of: slices.Clone(c.Results)}
	for _, column := range c.Results {
		r.Cols = append(r.Cols, o.q.ColumnFor("", column))
	}
	return r
}

// share makes a CTE that the query does not name.
func (o *optimizer) share(name string, root plan.Node, results []*expr.Expr) *plan.CTE {
	c := &plan.CTE{Name: name, Tree: plan.Tree{Root: root, Results: results}}
	o.q.CTEs = append(o.q.CTEs, c)
	o.implicit = adding(o.implicit, c)
	return c
}

func (o *optimizer) coarser(finer level, keys []*expr.Expr, name string) level {
	groups := o.referTo(finer.cte)
	l := level{agg: &plan.Aggregate{Input: groups}}
	for _, key := range keys {
		if expr.Index(l.keys, key) < 0 {
			l.keys = append(l.keys, key)
			l.agg.AddKey(o.q, groups.Cols[expr.Index(finer.keys, key)])
		}
	}
	for i, call := range finer.agg.Calls {
		l.agg.Calls = append(l.agg.Calls, o.totalOf(call.Func, groups.Cols[len(finer.keys)+i]))
	}
	l.cte = o.share(name, l.agg, valuesAt(l.agg.Makes()))
	return l
}

// readLevel returns what takes the place of a reference's aggregate.
func (o *optimizer) readLevel(l level, first *plan.Aggregate, g grouping) plan.Node {
	groups, grouped := o.referTo(l.cte), definitions{}
	var values []*expr.Expr
	for _, key := range g.keys {
		values = append(values, groups.Cols[expr.Index(l.keys, key)])
		if key.Op == expr.Column {
			grouped[key.ID] = values[len(values)-1]
		}
	}
	for _, call := range g.calls {
		var totals []*expr.Expr
		for _, i := range o.addParts(first, call) {
			totals = append(totals, groups.Cols[len(l.keys)+i])
		}
		values = append(values, fromParts(call, totals, len(l.keys) == 0))
	}
	return project(plan.Where(groups, substituteAll(g.onKey, grouped)...), valuesAt(g.Makes()), values)
}
