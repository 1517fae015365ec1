package rules

import (
	"math"
	"math/bits"

	"github.com/firndb/firn/internal/plan"
)

// orderJoins arranges each group of inner joins so that the results between them are small: by trying every tree for
// a few tables, and greedily for many.
//
//	Join (Join (lineitem, orders), Filter ← customer)   →   Join (lineitem, Join (orders, Filter ← customer))
//
// No table moves into or out of a side of an outer join.
func (o *optimizer) orderJoins(t *plan.Tree) {
	if has[*plan.Join](t.Root) {
		o.stats.clearCache()
		o.reorder(&t.Root)
	}
}

func (o *optimizer) orderAllJoins() {
	o.stats.freeze(o.usage().ctes) // each is in order before any that reads it
	defer clear(o.stats.frozen)
	eachTree((*optimizer).orderJoins)(o)
}

// maxExhaustive is the most tables for which every tree is costed.
const maxExhaustive = 10

func (o *optimizer) reorder(ref *plan.Node) {
	if n, ok := (*ref).(*plan.Join); !ok || !joinsFreely(n) {
		for _, input := range (*ref).Inputs() {
			o.reorder(input)
		}
		return
	}
	g := o.newJoinGraph(*ref)
	if len(g.relations) <= maxExhaustive {
		*ref = g.finish(g.exhaustive())
	} else {
		*ref = g.finish(g.greedy())
	}
}

// joinTree is a way to join some relations.
type joinTree struct {
	members     relationSet
	rows, cost  float64
	left, right *joinTree // nil for one relation
}

// crossPenalty keeps products of unrelated tables for when nothing else will do: a wrong guess costs most there.
const crossPenalty = 1000

func (g *joinGraph) leaf(i int) *joinTree {
	return &joinTree{members: 1 << i, rows: g.relations[i].rows}
}

func (g *joinGraph) cost(a, b *joinTree, rows float64) float64 {
	if !g.connected(a.members, b.members) {
		return a.cost + b.cost + a.rows*b.rows*pairCost*crossPenalty
	}
	return a.cost + b.cost + joinCost(a.rows, b.rows, rows)
}

func (g *joinGraph) exhaustive() *joinTree {
	best := make([]joinTree, 1<<len(g.relations))
	for set := relationSet(1); set < relationSet(len(best)); set++ {
		first := set & -set
		if set == first {
			best[set] = *g.leaf(bits.TrailingZeros64(uint64(set)))
			continue
		}
		t := &best[set]
		t.members, t.rows = set, g.rows(set)
		for part := (set - 1) & set; part > 0; part = (part - 1) & set {
			if part&first == 0 {
				continue
			}
			if cost := g.cost(&best[part], &best[set&^part], t.rows); t.left == nil || cost < t.cost {
				t.cost = cost
				t.left = &best[part]
				t.right = &best[set&^part]
			}
		}
	}
	return &best[len(best)-1]
}

// greedy keeps joining the two parts whose result is smallest beside the larger of them.
func (g *joinGraph) greedy() *joinTree {
	parts := make([]*joinTree, len(g.relations))
	for i := range parts {
		parts[i] = g.leaf(i)
	}
	var scores [maxRelations][maxRelations]float64 // by each part's first relation; 0 where one has changed
	first := func(t *joinTree) int { return bits.TrailingZeros64(uint64(t.members)) }
	for len(parts) > 1 {
		bestI, bestJ, least := 0, 1, math.Inf(1)
		for i, a := range parts {
			for j := i + 1; j < len(parts); j++ {
				b := parts[j]
				score := &scores[first(a)][first(b)]
				if *score == 0 && g.connected(a.members, b.members) {
					*score = g.rows(a.members|b.members) / max(a.rows, b.rows)
				} else if *score == 0 {
					*score = crossPenalty * crossPenalty * a.rows * b.rows
				}
				if *score < least {
					bestI, bestJ, least = i, j, *score
				}
			}
		}
		set := parts[bestI].members | parts[bestJ].members
		parts[bestI] = &joinTree{members: set, rows: g.rows(set), left: parts[bestI], right: parts[bestJ]}
		for k, joined := 0, first(parts[bestI]); k < len(scores); k++ {
			scores[k][joined], scores[joined][k] = 0, 0
		}
		parts = append(parts[:bestJ], parts[bestJ+1:]...)
	}
	return parts[0]
}
