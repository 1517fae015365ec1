package rules

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// carryBounds applies what is known of a column to the values that it is equal to.
//
//	Join ON a.k = b.k (Filter k > 10 ← a, Filter k < 99 ← b)   →   both sides: Filter k > 10 AND k < 99
//
// Nothing goes into the side that an outer or anti join keeps. Under a collation, a.k = b.k and LENGTH(a.k) = 2 say
// nothing of LENGTH(b.k), so only comparisons cross there.
func (o *optimizer) carryBounds(t *plan.Tree) {
	c := boundsCarrier{optimizer: o, known: map[plan.Node][]*expr.Expr{}}
	c.carry(&t.Root)
}

// maxFacts is the most conditions that are remembered of one operator's rows.
const maxFacts = 64

// maxFactDepth is through how many CTEs facts are sought, so that each link of a long chain costs alike.
const maxFactDepth = 8

type boundsCarrier struct {
	*optimizer
	known map[plan.Node][]*expr.Expr
	depth int // of the CTEs that facts is in
}

func (c *boundsCarrier) carry(ref *plan.Node) {
	switch n := (*ref).(type) {
	case *plan.Join:
		keys := keysOf(n)
		if len(keys) == 0 || n.Kind == plan.FullJoin {
			break
		}
		left, right := c.facts(n.Left), c.facts(n.Right)
		for _, key := range keys {
			c.add(&n.Right, right, restated(left, key.Left, key.Right))
			if n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin {
				c.add(&n.Left, left, restated(right, key.Right, key.Left))
			}
		}
	case *plan.Filter:
		n.Conds = appendNew(n.Conds, across(keep(n.Conds, isFact), n.Conds)...)
	}
	for _, input := range (*ref).Inputs() {
		c.carry(input)
	}
}

// add filters a side by the facts that it is not known to have.
func (c *boundsCarrier) add(side *plan.Node, known, facts []*expr.Expr) {
	facts = keep(facts, func(fact *expr.Expr) bool { return expr.Index(known, fact) < 0 })
	if len(facts) == 0 {
		return
	}
	clear(c.known)
	*side = plan.Where(*side, facts...)
	if c.enabled(pushFiltersName) {
		*side = c.push(*side, nil)
	}
}

// isFact reports whether a condition is on one column, and cheap enough to test again.
func isFact(cond *expr.Expr) bool {
	return cond.SoleColumn() != nil && movable(cond) && !correlated(cond) &&
		!cond.Has(func(x *expr.Expr) bool { return x.Op == expr.Call && x.Fn.External && x.HasOp(expr.Column) })
}

// facts returns conditions, each on one column, that hold for all of n's rows.
func (c *boundsCarrier) facts(n plan.Node) (facts []*expr.Expr) {
	if known, ok := c.known[n]; ok {
		return known
	}
	renamed := func(input plan.Node, from, to []*expr.Expr) {
		for i, value := range from {
			facts = appendNew(facts, restated(c.facts(input), value, to[i])...)
		}
	}
	switch n := n.(type) {
	case *plan.Filter:
		facts = appendNew(keep(n.Conds, isFact), c.facts(n.Input)...)
	case *plan.Project:
		renamed(n.Input, n.Values, n.Cols)
		facts = append(facts, c.facts(n.Input)...)
	case *plan.Aggregate:
		renamed(n.Input, n.Keys, n.Cols)
	case *plan.Reference:
		c.depth++
		if c.depth <= maxFactDepth {
			renamed(n.CTE.Root, n.Of, n.Cols)
		}
		c.depth--
	case *plan.Join:
		if n.Kind != plan.FullJoin {
			facts = append(facts, c.facts(n.Left)...)
		}
		if n.Kind == plan.InnerJoin {
			facts = append(facts, c.facts(n.Right)...)
			facts = appendNew(facts, across(facts, n.Conds)...)
		}
	case *plan.Sort, *plan.Limit, *plan.Window, *plan.Lateral:
		facts = c.facts(*n.Inputs()[0])
	}
	facts = facts[:min(len(facts), maxFacts)]
	c.known[n] = facts
	return facts
}

// across returns what the facts say of other columns, given the equalities among conds.
func across(facts, conds []*expr.Expr) (more []*expr.Expr) {
	facts = facts[:min(len(facts), maxFacts)]
	for _, cond := range conds[:min(len(conds), maxFacts)] {
		if cond.IsEquality() && cond.Args[0].Op == expr.Column && cond.Args[1].Op == expr.Column {
			more = append(more, restated(facts, cond.Args[0], cond.Args[1])...)
			more = append(more, restated(facts, cond.Args[1], cond.Args[0])...)
		}
	}
	return more
}

// restated returns the facts about a column, as facts about a value that is equal to it.
func restated(facts []*expr.Expr, column, value *expr.Expr) (more []*expr.Expr) {
	if column.Op != expr.Column || !movable(value) || correlated(value) {
		return nil
	}
	same := column.Type == value.Type && equalMeansIdentical(column.Type)
	for _, fact := range facts {
		if fact.SoleColumn().ID == column.ID && (same || onlyCompares(fact, column)) {
			more = append(more, fact.Substitute(definitions{column.ID: value}))
		}
	}
	return more
}
