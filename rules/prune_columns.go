package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// pruneColumns drops the columns and computations that nothing reads. A shared CTE keeps the union of its
// references' columns.
//
//	Result a ← WithReference c (a, b), with c = a, SUM(x) AS b GROUP BY a ← t   →   c = GROUP BY a ← t (a)
//
// Keys of GROUP BY stay, read or not, and so does a function that may have an effect.
func (o *optimizer) pruneColumns() {
	bodies := map[*plan.Tree]bool{}
	for _, c := range o.q.CTEs {
		bodies[&c.Tree] = true
	}
	var used expr.Set
	for _, t := range slices.Backward(o.trees()) {
		if bodies[t] {
			t.Results = expr.AppendColumns(nil, keep(t.Results, used.Has)...)
		}
		used.Add(t.Results...)
		pruneUnused(&t.Root, &used)
	}
}

// only returns the elements of list at the positions where wanted is set.
func only[T any](list []T, wanted []bool) []T {
	kept := make([]T, 0, len(list))
	for i, each := range list {
		if wanted[i] {
			kept = append(kept, each)
		}
	}
	return kept
}

func among(columns []*expr.Expr, used *expr.Set) []bool {
	wanted := make([]bool, len(columns))
	for i, column := range columns {
		wanted[i] = used.Has(column)
	}
	return wanted
}

func pruneUnused(ref *plan.Node, used *expr.Set) {
	needed := func(c plan.Call) bool { return used.Has(c.Col) }
	narrow := func(columns *[]*expr.Expr, rows [][]*expr.Expr) {
		wanted := among(*columns, used)
		for i := range rows {
			rows[i] = only(rows[i], wanted)
		}
		*columns = only(*columns, wanted)
	}
	idle := false
	switch n := (*ref).(type) {
	case *plan.Scan:
		wanted := among(n.Cols, used)
		n.Cols, n.Positions = only(n.Cols, wanted), only(n.Positions, wanted)
	case *plan.ForeignScan:
		wanted := among(n.Cols, used)
		n.Cols, n.Positions = only(n.Cols, wanted), only(n.PositionsOf(n.Cols), wanted)
	case *plan.Reference:
		wanted := among(n.Cols, used)
		n.Cols, n.Of = only(n.Cols, wanted), only(n.Of, wanted)
		used.Add(n.Of...)
	case *plan.Values:
		narrow(&n.Cols, n.Rows)
	case *plan.Union:
		narrow(&n.Cols, n.Values)
	case *plan.Project:
		wanted := among(n.Cols, used)
		for i, value := range n.Values {
			wanted[i] = wanted[i] || dependsOnOrder(value)
		}
		n.Cols, n.Values = only(n.Cols, wanted), only(n.Values, wanted)
		idle = len(n.Cols) == 0
	case *plan.Aggregate:
		n.Calls = keep(n.Calls, needed)
	case *plan.Window:
		n.Calls = keep(n.Calls, needed)
		idle = len(n.Calls) == 0
	case *plan.Join:
		idle = n.Kind == plan.MarkJoin && !used.Has(n.Mark)
	}
	if idle {
		*ref = *(*ref).Inputs()[0]
		pruneUnused(ref, used)
		return
	}
	used.Add(valuesAt((*ref).Exprs())...)
	for _, input := range (*ref).Inputs() {
		pruneUnused(input, used)
	}
}
