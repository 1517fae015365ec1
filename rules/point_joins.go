package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// lookupChain is a way to run a tree of joins: each row of one table looks up at most one row in each of the others.
type lookupChain struct {
	scan  filteredScan
	top   plan.Node // the last operator above scan that is below the joins
	joins []plan.PointJoin
}

// lookupChains returns every chain that gives the rows of a tree. keptWhole says that no join above it drops a row.
func (p *pointQuery) lookupChains(n plan.Node, keptWhole bool) (chains []lookupChain) {
	top := n
	for isJoinFilter(n) || p.isSpareSort(n, keptWhole) {
		n = *n.Inputs()[0]
	}
	join, isJoin := n.(*plan.Join)
	if !isJoin {
		if s, ok := filteredScanOf(n); ok && s.Seeks {
			chains = append(chains, lookupChain{scan: s, top: top})
		}
		return chains
	}
	extend := func(outer, inner plan.Node) {
		lookup, ok := lookupOf(join, outer, inner)
		if !ok {
			return
		}
		for _, chain := range p.lookupChains(outer, keptWhole && join.Kind == plan.LeftJoin) {
			if len(chain.joins) < plan.MaxPointJoins {
				chain.joins = append(slices.Clip(chain.joins), lookup)
				chains = append(chains, chain)
			}
		}
	}
	if join.Kind == plan.InnerJoin || join.Kind == plan.LeftJoin {
		extend(join.Left, join.Right)
	}
	if join.Kind == plan.InnerJoin {
		extend(join.Right, join.Left)
	}
	return chains
}

func isJoinFilter(n plan.Node) bool {
	_, is := n.(*plan.JoinFilter)
	return is
}

// isSpareSort reports whether n is a Top-K that only saves the operators work: a tentative one, or one that takes just
// the rows that p will.
func (p *pointQuery) isSpareSort(n plan.Node, keptWhole bool) bool {
	sort, isSort := n.(*plan.Sort)
	if !isSort || sort.Count == nil || sort.Offset != nil || p.Count == nil {
		return false
	}
	isSameOrder := slices.EqualFunc(sort.Keys, p.Order.Keys, (*expr.Expr).Equal) &&
		slices.Equal(sort.Descending, p.Order.Descending)
	return sort.Spare > 0 || keptWhole && isSameOrder && sort.Count.Equal(limitPlusOffset(p.Count, p.Offset))
}

// lookupOf reports whether each outer row gives a whole unique key of the inner side of a join.
func lookupOf(join *plan.Join, outer, inner plan.Node) (lookup plan.PointJoin, ok bool) {
	top := inner
	for isJoinFilter(inner) {
		inner = *inner.Inputs()[0]
	}
	s, ok := filteredScanOf(inner)
	if !ok || !s.Seeks || s.Lock.Mode != plan.Unlocked {
		return lookup, false
	}
	s.conds = slices.Concat(conjuncts(join.Conds), s.conds)
	s.known = plan.ColumnSet(outer)
	for i, index := range s.Table.Indexes() {
		if index.Unique && len(index.Columns) > 0 && s.fixedColumns(index) == len(index.Columns) {
			return plan.PointJoin{Join: join, Probe: s.probe(i, top)}, true
		}
	}
	return lookup, false
}

// isRead reports whether e is a column of one of the tables.
func (p *pointQuery) isRead(e *expr.Expr) bool {
	return p.scan.Has(e) || slices.ContainsFunc(p.Joins, func(j plan.PointJoin) bool { return j.Scan.Has(e) })
}
