package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// chooseCTEs decides, for each reference to a CTE that is used several times, between a copy of the body and the
// shared rows. It plans the body under each reference's filters and columns, and under their OR, and compares costs.
//
//	c = TableScan t, used twice              →   two scans, which prune on their own
//	c = Aggregate ← TableScan t, used twice  →   one WithClause and two WithReferences
//
// A body with a volatile function is never copied: all references must see the same rows.
func (o *optimizer) chooseCTEs() {
	if !o.enabled(inlineCTEsName) {
		return
	}
	all := o.usage()
	if len(all.ctes) == 0 {
		return
	}
	written := map[*plan.CTE]int{}
	for _, t := range o.trees() {
		visit(&t.Root, func(r *plan.Reference, _ *plan.Node) { written[r.CTE]++ })
	}
	o.stats.freeze(all.ctes) // a body changes only when its own turn comes
	defer clear(o.stats.frozen)
	for _, c := range all.ctes {
		delete(o.stats.frozen, c)
		if o.ctx.Err() != nil {
			return
		}
		if o.enabled(sinkAggregatesName) && o.mode(c) != plan.CTEInline {
			o.sinkAggregates(c, all.of(c))
		}
		uses := all.of(c)
		if len(uses) == 0 {
			all.forget(c)
			continue
		}
		var inlined []use
		inlined, c.Reason = o.choose(c, uses, written[c])
		changed := map[*plan.Tree]bool{}
		for _, u := range inlined {
			renamed := definitions{}
			*u.ref = project(o.q.Clone(c.Root, renamed), u.Cols, substituteAll(u.Of, renamed))
			all.note(u.tree, *u.ref)
			o.copied += size(c.Root)
			changed[u.tree] = true
		}
		for _, t := range all.readers[c] {
			if changed[t] {
				o.repushFilters(t)
			}
		}
		c.Inlined = len(inlined) == len(uses)
		if c.Inlined {
			all.forget(c)
		} else if o.enabled(sinkFiltersName) {
			o.sinkFilters(c, all.of(c)) // the CTEs that it reads are costed under these filters
		}
	}
}

func (o *optimizer) mode(c *plan.CTE) plan.CTEMode {
	if o.implicit[c] {
		return plan.CTEAuto
	}
	return cmp.Or(c.Hint, o.settings.CTE)
}

// maxCopied is the most operators that copies may add to a query. CTEs that each use the last twice would
// otherwise double it at every step.
const maxCopied = 2000

// maxMultiplied is how often a reference may have been copied for it to be inlined in turn. With it such a chain costs
// in proportion to its length, and not all of maxCopied as soon as it has ten links.
const maxMultiplied = 8

// choose returns the uses to inline, and the reason. written is how many there were before any CTE was copied.
func (o *optimizer) choose(c *plan.CTE, uses []use, written int) ([]use, string) {
	cause := "firn_cte"
	if c.Hint != plan.CTEAuto {
		cause = "a hint"
	}
	repeated := slices.ContainsFunc(uses, func(u use) bool { return u.repeated })
	switch mode := o.mode(c); {
	case c.Hint == plan.CTEMaterialize:
		return nil, "a hint asks for it"
	case len(uses) == 1 && !repeated:
		return uses, "it is used once"
	case plan.Volatile(c.Root):
		return nil, "it has a volatile function, and all references must see the same rows"
	case mode == plan.CTEMaterialize:
		return nil, "firn_cte asks for it"
	case o.copied+len(uses)*size(c.Root) > maxCopied, len(uses) > maxMultiplied*written:
		return nil, "copies would make the plan too large"
	case mode == plan.CTEInline:
		return uses, cause + " asks for it"
	case repeated && plan.ScanUnder(plan.BelowProjections(c.Root)) == nil:
		return nil, "it is read for each outer row or round"
	}
	return o.cheapest(c, uses)
}

// maxSplits is how many ways of dividing the references between copies and shared rows are costed.
const maxSplits = 8

func (o *optimizer) cheapest(c *plan.CTE, uses []use) ([]use, string) {
	alone := map[*plan.Reference]float64{}
	copies := 0.0
	for _, u := range uses {
		alone[u.Reference] = o.estimateCopy(c, append(u.conds(), o.joinedKeys(u)...), u.Of).cost
		copies += alone[u.Reference]
	}
	slices.SortStableFunc(uses, func(a, b use) int { return cmp.Compare(alone[a.Reference], alone[b.Reference]) })
	best, split := copies, len(uses)
	var spent, shared float64
	for i := range min(max(len(uses)-1, 1), maxSplits) {
		cost := spent + o.sharedCost(c, uses[i:])
		if i == 0 {
			shared = cost
		}
		if cost < best {
			best, split = cost, i
		}
		spent += alone[uses[i].Reference]
	}
	costs := fmt.Sprintf("%d copies would cost %.0f, and sharing %.0f", len(uses), copies, shared)
	if split > 0 && split < len(uses) {
		costs += fmt.Sprintf("; %d of the references are inlined, for %.0f in all", split, best)
	}
	return uses[:split], costs
}

func (o *optimizer) sharedCost(c *plan.CTE, uses []use) float64 {
	var columns []*expr.Expr
	for _, u := range uses {
		columns = expr.AppendColumns(columns, u.Of...)
	}
	body := o.estimateCopy(c, sunkFilter(c, uses), columns)
	cost := body.cost + sharingCost + body.rows*storeCost*width(columns)
	for _, u := range uses {
		cost += body.rows * (rereadCost*width(u.Of) + exprsCost(u.conds()))
	}
	return cost
}

// estimateCopy plans a copy of a CTE's body under some conditions, for some of its columns.
func (o *optimizer) estimateCopy(c *plan.CTE, conds, columns []*expr.Expr) estimate {
	renamed := definitions{}
	t := &plan.Tree{Root: o.q.Clone(c.Root, renamed)}
	t.Root, t.Results = plan.Where(t.Root, substituteAll(conds, renamed)...), substituteAll(columns, renamed)
	o.repushFilters(t)
	used := expr.SetOf(t.Results...)
	pruneUnused(&t.Root, &used)
	o.orderJoins(t)
	e := o.stats.reestimate(t.Root)
	e.cost += operatorCost * float64(size(t.Root))
	return e
}

// joinedKeys returns stand-ins for the join filters that a copy at u would get from much smaller tables.
func (o *optimizer) joinedKeys(u use) (conds []*expr.Expr) {
	o.stats.reestimate(u.tree.Root)
	add := func(key, other *expr.Expr, otherSide plan.Node) {
		i := expr.Position(u.Cols, key.ID)
		if key.Op != expr.Column || i < 0 {
			return
		}
		// Another reference to a CTE may be as small only because it is guessed to be.
		keys := min(o.stats.distinct(other), o.stats.of(otherSide).rows)
		if !has[*plan.Reference](otherSide) && 4*keys < o.stats.distinct(key) {
			conds = append(conds, expr.Compared(expr.Equal, u.Of[i], someKeys(key.Type, keys)))
		}
	}
	visit(&u.tree.Root, func(n *plan.Join, _ *plan.Node) {
		for _, key := range keysOf(n) {
			add(key.Right, key.Left, n.Left)
			if n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin {
				add(key.Left, key.Right, n.Right)
			}
		}
	})
	return conds
}

// someKeys stands for that many unknown values, in a plan that is only costed.
func someKeys(t types.Type, count float64) *expr.Expr {
	return &expr.Expr{Op: expr.Outer, Type: t, Value: types.FloatValue(count)}
}
