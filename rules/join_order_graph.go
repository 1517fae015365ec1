package rules

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// relationSet is a set of a joinGraph's relations.
type relationSet uint64

const maxRelations = 64

func (m relationSet) within(set relationSet) bool { return m&^set == 0 }
func (m relationSet) single() bool                { return bits.OnesCount64(uint64(m)) == 1 }

// joinGraph is a group of inner joins, taken apart.
type joinGraph struct {
	*optimizer
	relations []relation
	owners    map[expr.ID]relationSet
	classes   [][]term
	edges     []joinEdge
	overlaps  []joinEdge // of two relations that share several classes, whose keys are seldom independent

	conds []*expr.Expr
	later []plan.Node // projections and filtering joins to put back on top, inputs first
	last  []*expr.Expr
	defs  definitions // of the projections

	joined bool // gather has passed an inner join
}

type relation struct {
	node plan.Node
	estimate
	neighbours relationSet
}

// term is one of a class of values that are all equal.
type term struct {
	value    *expr.Expr
	of       relationSet
	distinct float64
	// A join with the relation reducer, on another key, leaves it only reducedDistinct values.
	reducer         relationSet
	reducedDistinct float64
}

func (t term) distinctIn(set relationSet) float64 {
	if t.reducer&set != 0 {
		return t.reducedDistinct
	}
	return t.distinct
}

// joinEdge is any other condition on several relations.
type joinEdge struct {
	cond  *expr.Expr
	of    relationSet
	share float64
}

// joinsFreely reports whether n is an inner join whose sides may be rearranged, or filters the rows of one.
func joinsFreely(n *plan.Join) bool {
	if slices.ContainsFunc(valuesAt(n.Exprs()), (*expr.Expr).Volatile) {
		return false
	}
	if n.Kind == plan.SemiJoin || n.Kind == plan.AntiJoin {
		left, ok := n.Left.(*plan.Join)
		return ok && joinsFreely(left)
	}
	return n.Kind == plan.InnerJoin
}

func (o *optimizer) newJoinGraph(root plan.Node) *joinGraph {
	g := &joinGraph{optimizer: o, owners: map[expr.ID]relationSet{}, defs: definitions{}}
	joinsLeft := maxRelations - 1
	g.gather(root, &joinsLeft)
	g.later = slices.DeleteFunc(g.later, g.filtersEarly)
	for _, cond := range g.conds {
		g.classify(cond)
	}
	for i := range g.relations {
		g.relations[i].estimate = o.stats.of(g.relations[i].node)
	}
	g.estimateSelectivity()
	return g
}

// gather takes n apart into relations. joinsLeft is how many more inner joins it may open.
func (g *joinGraph) gather(n plan.Node, joinsLeft *int) {
	switch n := n.(type) {
	case *plan.Join:
		if !joinsFreely(n) || *joinsLeft == 0 {
			break
		}
		if n.Kind != plan.InnerJoin {
			if g.joined {
				break // the conditions above it must not see the rows that it drops
			}
			g.gather(n.Left, joinsLeft)
			g.reorder(&n.Right)
			g.later = append(g.later, n)
			return
		}
		*joinsLeft--
		g.joined = true
		g.gather(n.Left, joinsLeft)
		g.gather(n.Right, joinsLeft)
		g.conds = append(g.conds, substituteAll(n.Conds, g.defs)...)
		return
	case *plan.Project:
		join, ok := n.Input.(*plan.Join)
		isPinned := func(e *expr.Expr) bool { return e.Volatile() || correlated(e) }
		if ok && joinsFreely(join) && !has[*plan.Project](join) && !slices.ContainsFunc(n.Values, isPinned) {
			g.gather(join, joinsLeft)
			for i, column := range n.Cols {
				g.defs[column.ID] = n.Values[i]
			}
			g.later = append(g.later, n)
			return
		}
	}
	g.reorder(&n)
	for _, column := range plan.Columns(n) {
		g.owners[column.ID] = 1 << len(g.relations)
	}
	g.relations = append(g.relations, relation{node: n})
}

func (g *joinGraph) membersOf(list ...*expr.Expr) (set relationSet) {
	for _, e := range list {
		if e.Op == expr.Column {
			set |= g.owners[e.ID]
		}
		set |= g.membersOf(e.Args...)
	}
	return set
}

// filtersEarly moves a semi join onto the one relation that it tests, if it is likely to drop most rows there.
func (g *joinGraph) filtersEarly(n plan.Node) bool {
	join, ok := n.(*plan.Join)
	if !ok || join.Kind != plan.SemiJoin || slices.ContainsFunc(join.Conds, mayFail) {
		return false
	}
	set := g.membersOf(join.Conds...)
	if !set.single() || slices.ContainsFunc(join.Conds, func(e *expr.Expr) bool { return e.Substitute(g.defs) != e }) {
		return false
	}
	r := g.relation(set)
	early := &plan.Join{Kind: plan.SemiJoin, Left: r.node, Right: join.Right, Conds: join.Conds}
	if rows := g.stats.of(r.node).rows; g.stats.of(early).rows > rows/2 || g.stats.of(join.Right).rows > rows {
		return false
	}
	r.node = early
	return true
}

func (g *joinGraph) classify(cond *expr.Expr) {
	set := g.membersOf(cond)
	if cond.IsEquality() && !correlated(cond) {
		a := term{value: cond.Args[0], of: g.membersOf(cond.Args[0])}
		b := term{value: cond.Args[1], of: g.membersOf(cond.Args[1])}
		if a.of != 0 && b.of != 0 && a.of&b.of == 0 {
			if cond.Cmp == expr.Equal && a.of.single() && b.of.single() {
				g.equate(a, b)
			} else {
				g.edges = append(g.edges, joinEdge{cond: cond, of: set})
			}
			return
		}
	}
	switch {
	case mayFail(cond) || set == 0:
		g.last = append(g.last, cond)
		if set != 0 && !set.single() && cond.IsInequality() && !cond.HasOp(expr.Subquery) {
			g.edges = append(g.edges, joinEdge{cond: expr.NewGuard(cond), of: set}) // for range_joins
		}
	case set.single():
		g.filter(set, cond)
	default:
		g.edges = append(g.edges, joinEdge{cond: cond, of: set})
	}
}

func (g *joinGraph) filter(set relationSet, cond *expr.Expr) {
	r := g.relation(set)
	if f, ok := r.node.(*plan.Filter); ok {
		r.node = plan.Where(f.Input, appendNew(slices.Clone(f.Conds), cond)...)
	} else {
		r.node = plan.Where(r.node, cond)
	}
}

// equate puts two terms in one class. A class has one term of each relation: a second becomes a filter on it.
func (g *joinGraph) equate(a, b term) {
	var merged []term
	add := func(t term) {
		i := slices.IndexFunc(merged, func(other term) bool { return other.of == t.of })
		if i < 0 {
			merged = append(merged, t)
			return
		}
		switch same := expr.Compared(expr.Equal, merged[i].value, t.value); {
		case merged[i].value.Equal(t.value):
		case mayFail(same):
			g.last = append(g.last, same)
		default:
			g.filter(t.of, same)
		}
	}
	g.classes = slices.DeleteFunc(g.classes, func(class []term) bool {
		joins := slices.ContainsFunc(class, func(t term) bool {
			return t.value.Equal(a.value) || t.value.Equal(b.value)
		})
		if joins {
			for _, t := range class {
				add(t)
			}
		}
		return joins
	})
	add(a)
	add(b)
	g.classes = append(g.classes, merged)
}

func (g *joinGraph) relation(set relationSet) *relation {
	return &g.relations[bits.TrailingZeros64(uint64(set))]
}

// estimateSelectivity finds how selective each class and edge is, and which relations have a key in common.
func (g *joinGraph) estimateSelectivity() {
	type product struct{ all, widest float64 }
	pairs := map[relationSet]product{}
	floors := make([]float64, len(g.classes))
	for c, class := range g.classes {
		// The values are taken to come from the smallest of the terms' whole sets, of which filters keep a sample.
		shared := manyValues
		for _, t := range class {
			shared = min(shared, g.stats.distinct(t.value), g.relation(t.of).base)
		}
		floors[c] = shared
		for i, t := range class {
			class[i].distinct = max(shared, min(g.stats.distinct(t.value), g.relation(t.of).rows))
			for _, other := range class[:i] {
				g.relation(t.of).neighbours |= other.of
				g.relation(other.of).neighbours |= t.of
				p := pairs[t.of|other.of]
				each := max(class[i].distinct, other.distinct)
				pairs[t.of|other.of] = product{max(p.all, 1) * each, max(p.widest, each)}
			}
		}
	}
	for set, p := range pairs {
		if most := max(p.widest, min(g.relation(set).base, g.relation(set&(set-1)).base)); p.all > most {
			g.overlaps = append(g.overlaps, joinEdge{of: set, share: p.all / most})
		}
	}
	slices.SortFunc(g.overlaps, func(a, b joinEdge) int { return cmp.Compare(a.of, b.of) })
	for i, l := range g.edges {
		g.edges[i].share = g.stats.selectivity([]*expr.Expr{l.cond}, false)
	}
	for c, class := range g.classes {
		g.findReducers(class, floors[c])
	}
}

// findReducers finds for each term the neighbour that leaves it the fewest values. As with a filter, those are taken to
// be among the ones that the class shares: the weeks of a year pick from a calendar the days on which there are sales.
func (g *joinGraph) findReducers(class []term, shared float64) {
	var all relationSet
	for _, t := range class {
		all |= t.of
	}
	for i, t := range class {
		least := t.distinct
		for rest := g.relation(t.of).neighbours &^ all; rest != 0 && least > shared; rest &= rest - 1 {
			if left := max(g.rows(t.of|rest&-rest), shared); left < least {
				class[i].reducer = rest & -rest
				class[i].reducedDistinct = left
				least = left
			}
		}
	}
}

// connected reports whether two sets have a key to be joined by.
func (g *joinGraph) connected(a, b relationSet) bool {
	for rest := a; rest != 0; rest &= rest - 1 {
		if g.relation(rest).neighbours&b != 0 {
			return true
		}
	}
	return slices.ContainsFunc(g.edges, func(l joinEdge) bool {
		return l.cond.IsEquality() && l.of.within(a|b) && l.of&a != 0 && l.of&b != 0
	})
}

// rows estimates the join of a set of relations.
func (g *joinGraph) rows(set relationSet) float64 {
	rows := 1.0
	for rest := set; rest != 0; rest &= rest - 1 {
		rows = min(rows*g.relation(rest).rows, 1e300)
	}
	for _, class := range g.classes {
		least := 0.0
		for _, t := range class {
			if t.of&set == 0 {
				continue
			}
			values := t.distinctIn(set)
			if least == 0 {
				least = values
			} else {
				rows /= max(least, values)
				least = min(least, values)
			}
		}
	}
	var corrected relationSet // among three relations on the same keys, two of the pairs say all there is
	for _, l := range g.overlaps {
		if l.of.within(set) && !l.of.within(corrected) {
			rows *= l.share
			corrected |= l.of
		}
	}
	for _, l := range g.edges {
		if l.of.within(set) {
			rows *= l.share
		}
	}
	return min(max(rows, 1), 1e100)
}

func (g *joinGraph) build(t *joinTree) plan.Node {
	if t.left == nil {
		return g.relation(t.members).node
	}
	join := &plan.Join{Left: g.build(t.left), Right: g.build(t.right)}
	for _, class := range g.classes {
		in := func(side *joinTree) int {
			return slices.IndexFunc(class, func(each term) bool { return each.of&side.members != 0 })
		}
		a, b := in(t.left), in(t.right)
		if a >= 0 && b >= 0 {
			join.Conds = append(join.Conds, expr.Compared(expr.Equal, class[a].value, class[b].value))
		}
	}
	for _, l := range g.edges {
		if l.of.within(t.members) && !l.of.within(t.left.members) && !l.of.within(t.right.members) {
			join.Conds = append(join.Conds, l.cond)
		}
	}
	e := g.stats.of(join)
	e.rows = t.rows
	g.stats.known[join] = e
	return join
}

// finish returns the operators for a tree of all relations.
func (g *joinGraph) finish(t *joinTree) plan.Node {
	n := plan.Where(g.build(t), g.last...)
	for _, op := range g.later {
		*op.Inputs()[0] = n
		n = op
		delete(g.stats.known, op)
	}
	return n
}
