package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// joinFilters hands the keys that a join has built to the scans on its other side, which skip the partitions and rows
// that hold none of them. A filter goes through projections, groups, unions and other joins, and into a shared CTE if
// it reaches every reference.
//
//	Join ON a.k = b.k (b, Filter ← a)   →   Join (JoinFilter k ← TableScan b, Filter ← a)
//
// The side whose unmatched rows an outer or anti join keeps gets none.
func (o *optimizer) joinFilters() {
	all := o.usage()
	trees := o.trees()
	reaching := map[*plan.Reference][]plan.KeyFilter{}
	bodies := map[*plan.Tree]*plan.CTE{}
	for _, c := range all.ctes {
		bodies[&c.Tree] = c
	}
	for _, t := range slices.Backward(trees) {
		var common []plan.KeyFilter
		if c := bodies[t]; c != nil {
			common = commonFilters(all.of(c), reaching)
		}
		joinFilterPusher{reaching}.pushDown(&t.Root, common)
	}
}

// commonFilters returns the filters that reach all the uses of a CTE, in terms of its columns.
func commonFilters(uses []use, reaching map[*plan.Reference][]plan.KeyFilter) (common []plan.KeyFilter) {
	for i, u := range uses {
		if u.repeated || u.tree != uses[0].tree {
			return nil
		}
		own := restate(reaching[u.Reference], func(e *expr.Expr) *expr.Expr { return e.Substitute(u.inBody()) })
		if i == 0 {
			common = own
		}
		common = keep(common, func(f plan.KeyFilter) bool { return hasFilter(own, f) })
	}
	return common
}

func hasFilter(list []plan.KeyFilter, f plan.KeyFilter) bool {
	return slices.ContainsFunc(list, func(g plan.KeyFilter) bool {
		return f.Join == g.Join && f.Key == g.Key && f.Value.Equal(g.Value)
	})
}

// restate returns the filters whose values can move, as they read afterwards.
func restate(filters []plan.KeyFilter, move mover) (moved []plan.KeyFilter) {
	for _, f := range filters {
		f.Value = move(f.Value)
		if f.Value != nil && f.Value.HasOp(expr.Column) && !f.Value.Volatile() && !correlated(f.Value) {
			moved = append(moved, f)
		}
	}
	return moved
}

type joinFilterPusher struct {
	reaching map[*plan.Reference][]plan.KeyFilter
}

// maxKeyFilters is the most filters that go down one path. Those of the nearest joins are kept.
const maxKeyFilters = 16

// pushDown takes filters down a tree, adding those of the joins on the way.
func (p joinFilterPusher) pushDown(ref *plan.Node, filters []plan.KeyFilter) {
	n := *ref
	filters = filters[max(len(filters)-maxKeyFilters, 0):]
	if slices.ContainsFunc(valuesAt(n.Exprs()), dependsOnOrder) {
		filters = nil
	}
	leaf := n
	if f, ok := n.(*plan.Filter); ok {
		leaf = f.Input
	}
	if reference, ok := leaf.(*plan.Reference); ok || is[*plan.Scan](leaf) {
		if len(filters) > 0 {
			*ref = &plan.JoinFilter{Input: n, Filters: filters}
		}
		if ok {
			p.reaching[reference] = filters
		}
		return
	}
	switch n := n.(type) {
	case *plan.Join:
		p.pushIntoJoin(n, filters)
	case *plan.Union:
		for i := range n.Arms {
			with := plan.Definitions(n.Cols, n.Values[i])
			p.pushDown(&n.Arms[i], restate(filters, func(e *expr.Expr) *expr.Expr { return expand(e, with) }))
		}
	case *plan.Filter:
		p.pushDown(&n.Input, filters)
	default:
		move := moverThrough(n)
		for _, input := range n.Inputs() {
			p.pushDown(input, restate(filters, func(e *expr.Expr) *expr.Expr {
				// A filter compares its value, as IS NULL does, so it passes wherever that would.
				if moved := move(expr.NewIsNull(e)); moved != nil {
					return moved.Args[0]
				}
				return nil
			}))
		}
	}
}

func (p joinFilterPusher) pushIntoJoin(n *plan.Join, filters []plan.KeyFilter) {
	keys := keysOf(n)
	var left, right []plan.KeyFilter
	if n.Kind != plan.FullJoin {
		left = restate(filters, within(plan.ColumnSet(n.Left)))
	}
	if n.Kind == plan.InnerJoin {
		right = restate(filters, within(plan.ColumnSet(n.Right)))
	}
	fromLeft, fromRight := left, right
	for _, key := range keys {
		right = appendEqual(right, fromLeft, key.Left, key.Right)
		left = appendEqual(left, fromRight, key.Right, key.Left)
	}
	dropsProbe := n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin || n.BuildLeft && n.Kind != plan.FullJoin
	for i, key := range keys {
		_, value := n.Key(i)
		f := plan.KeyFilter{Join: n, Key: i, Value: value}
		if !dropsProbe || key.NullSafe || correlated(value) {
			continue
		}
		if n.BuildLeft {
			right = append(right, f)
		} else {
			left = append(left, f)
		}
	}
	p.pushDown(&n.Left, left)
	p.pushDown(&n.Right, right)
}

// appendEqual adds the filters on one value as filters on another, which a join equates with it.
func appendEqual(dst, filters []plan.KeyFilter, from, to *expr.Expr) []plan.KeyFilter {
	for _, f := range filters {
		if f.Value.Equal(from) && !correlated(to) {
			f.Value = to
			if !hasFilter(dst, f) {
				dst = append(slices.Clip(dst), f)
			}
		}
	}
	return dst
}
