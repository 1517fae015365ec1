package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// A seek for one outer row costs about as much as so many of the inner table's rows do in the join that could replace
// it.
const (
	seekPerRanked = 8   // which are sorted and numbered
	seekPerHashed = 256 // which are only grouped or matched
)

// subquerySeeks keeps decorrelate from a subquery that an index answers from its first entries, if the outer rows are
// few beside the inner table's. A join would read all rows of each key, however few are wanted.
//
//	Projection (Limit 1 ← Sort created DESC ← Filter team = outer t.id ← TableScan items) ← TableScan teams
//	→   the same, with one seek in the index (team, created) for each team
//
// It changes no answer. A COUNT needs all its rows, so it is left to the join, whose keys seek just as well.
func (o *optimizer) subquerySeeks() {
	trees, subqueries := o.q.Trees()
	for _, t := range trees {
		isCorrelated := func(s *plan.Subquery) bool { return &s.Tree == t && len(s.Params) > 0 }
		if len(subqueries) == 0 || slices.ContainsFunc(subqueries, isCorrelated) {
			continue
		}
		plan.Walk(&t.Root, func(ref *plan.Node) {
			plan.Uses(*ref, func(sub *plan.Subquery) {
				if table, rowsPerSeek := firstEntriesOf(sub); table != nil && len((*ref).Inputs()) == 1 {
					sub.Seeks = o.outerRows(*ref)*rowsPerSeek <= o.stats.table(table).rows
				}
			})
		})
	}
}

// outerRows estimates for how many rows an operator runs its subqueries.
func (o *optimizer) outerRows(n plan.Node) float64 {
	input := *n.Inputs()[0]
	if filter, ok := n.(*plan.Filter); ok {
		input = plan.Where(input, keep(conjuncts(filter.Conds), func(e *expr.Expr) bool { return !correlated(e) })...)
	}
	return o.stats.reestimate(input).rows
}

// firstEntriesOf returns the table of a subquery that needs only the first entries for the outer row's key, or nil.
func firstEntriesOf(sub *plan.Subquery) (_ plan.Table, rowsPerSeek float64) {
	var order plan.Order
	n := plan.BelowProjections(sub.Root)
	rowsPerSeek = seekPerHashed
	switch top := n.(type) {
	case *plan.Limit:
		n = plan.BelowProjections(top.Input)
		rowsPerSeek = seekPerRanked
		if sort, ok := n.(*plan.Sort); ok {
			n, order = plan.BelowProjections(sort.Input), sort.Order
		}
	case *plan.Aggregate:
		var ok bool
		if _, order, ok = extremeOf(top); !ok {
			return nil, 0
		}
		n = top.Input
	default:
		if !isExists(sub) {
			return nil, 0
		}
	}
	s, ok := filteredScanOf(n)
	isKeyed := func(index plan.Index) bool {
		key := index.Columns[:s.fixedColumns(index)]
		usesOuter := slices.ContainsFunc(key, s.comparesWithOuter)
		return usesOuter && (len(order.Keys) == 0 || s.orderIn(index, order).Keys > 0)
	}
	if !ok || !slices.ContainsFunc(s.Table.Indexes(), isKeyed) {
		return nil, 0
	}
	return s.Table, rowsPerSeek
}

func isExists(sub *plan.Subquery) bool { return sub.Test != nil && len(sub.Results) == 0 }

func (s filteredScan) comparesWithOuter(position int) bool {
	return slices.ContainsFunc(s.conds, func(cond *expr.Expr) bool {
		value, _ := s.comparison(position, cond)
		return value != nil && hasOuter(value)
	})
}
